# The first release's blocks: each parameter, with its choices if it takes no others.
mstff_annotation_sink:
  recording: []
  sample_rate: []
  center_freq: []
mstff_ask:
  sample_rate: []
  center_freq: []
  seconds: []
  way: [measured, direct]
  adapter: []
  model: []
  device: [onnx, cpu, cuda]
mstff_burst_classifier:
  model: []
  device: [onnx, cpu, cuda]
  live: []
mstff_burst_tokenizer:
  model: []
  device: [onnx, cpu, cuda]
mstff_channel:
  snrs_db: []
  run_len: []
  profile: [correct, 2016.10a, 2016.10b]
  seed: []
mstff_classifier:
  model: []
  pool: []
  sample_rate: []
  center_freq: []
  classes: []
  device: [onnx, cpu, cuda]
mstff_clip_sink:
  folder: []
  quota_bytes: []
mstff_dataset_sink:
  path: []
  runs: []
  window_len: []
  overwrite: []
mstff_detector:
  sample_rate: []
  center_freq: []
  live: []
mstff_front_end:
  sample_rate: []
  center_freq: []
mstff_iq_window:
  window_len: []
  hop: []
mstff_json_publisher:
  address: []
  sensor: []
mstff_log_sink:
  path: []
mstff_scanner:
  sample_rate: []
  center_freq: []
  model: []
  strongest: []
  device: [onnx, cpu, cuda]
  live: []
  keep_samples: []
mstff_tokenizer:
  signal_len: []
  model: []
  width: []
  device: [onnx, cpu, cuda]
mstff_transmitter:
  modulations: []
  width: []
  burst_len: []
  gap_len: []
  repeat: []
  seed: []
  profile: [air, correct, 2016.10a, 2016.10b]
  audio: []
mstff_waterfall:
  sample_rate: []
  center_freq: []
  seconds: []
  gui_hint: []
