id: mstff_scanner
label: Signal Scanner
category: '[MSTFF]'
flags: [python]

parameters:
  - id: sample_rate
    label: Sample rate
    dtype: real
    default: samp_rate
  - id: center_freq
    label: Centre frequency
    dtype: real
    default: '0'
  - id: model
    label: Model
    dtype: string
    default: air-batok
    options: [air-batok, air, air-batok+air, own]
    option_labels: ['air-batok: whole signals', 'air: windows of 128', Both vote, My own file]
  - id: model_file
    label: Model file
    dtype: file_open
    default: ''
    hide: ${ 'none' if model == 'own' else 'all' }
  - id: strongest
    label: Report
    dtype: bool
    default: 'False'
    options: ['False', 'True']
    option_labels: [Every signal, The strongest]
  - id: device
    label: Run on
    dtype: enum
    default: onnx
    options: [onnx, cpu, torch, cuda]
    option_labels: [Default, CPU, Torch on the CPU (slow), Torch on CUDA]
    hide: part
  - id: live
    label: If it falls behind
    dtype: bool
    default: 'False'
    options: ['False', 'True']
    option_labels: [Wait, Skip]
  - id: keep_samples
    label: Keep samples
    dtype: bool
    default: 'False'
    hide: part
  - id: threshold_db
    label: Threshold (dB)
    category: Detector
    dtype: real
    default: '-2'
    hide: part
  - id: min_duration_s
    label: Shortest burst (s)
    category: Detector
    dtype: real
    default: '0'
    hide: part
  - id: min_bandwidth_hz
    label: Narrowest signal (Hz)
    category: Detector
    dtype: real
    default: '0'
    hide: part
  - id: hang_s
    label: Hang time (s)
    category: Detector
    dtype: raw
    default: None
    hide: part

inputs:
  - domain: stream
    dtype: complex

outputs:
  - domain: message
    id: records
    optional: true

asserts:
  - ${ len(model_file if model == 'own' else model) > 0 }
  - ${ sample_rate >= 0 }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.scanner(sample_rate=${sample_rate}, center_freq=${center_freq}, model=${model_file if model() == 'own' else model}, device='${device}', strongest=${strongest}, live=${live}, keep_samples=${keep_samples},
        threshold_db=${threshold_db}, min_duration_s=${min_duration_s},
        min_bandwidth_hz=${min_bandwidth_hz}, hang_s=${hang_s})
  callbacks:
    - set_sample_rate(${sample_rate})
    - set_center_freq(${center_freq})

documentation: |-
  Finds and names every signal in a wide band: the Signal Detector and the Burst Classifier in
  one.

  Input:
    Complex samples.
  Output:
    PDUs whose metadata is a record: id, final, start_s, duration_s, center_hz, bandwidth_hz,
      snr_db, label, family and confidence.
  Parameters:
    Sample rate: in Hz. 0 follows rx_rate tags.
    Centre frequency: in Hz. rx_freq tags replace it. A change of either, or an rx_time tag,
      ends every open signal.
    Model: a shipped one, or a file from mstff teach or mstff train.
    Report: every signal, as mstff scan does, or the strongest and else noise, as mstff classify
      does.
    Keep samples: each PDU also carries its signal's I/Q. A Clip Sink turns this on by itself.
    If it falls behind: wait, which loses nothing from a file. For a radio, skip: what is skipped
      is counted and reported on the console.
    Threshold: the least SNR within a signal's own width.
    Shortest burst, Narrowest signal: smaller ones are not reported.
    Hang time: the longest pause within one signal. None suits it to each.

file_format: 1
