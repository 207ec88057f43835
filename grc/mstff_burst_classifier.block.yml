id: mstff_burst_classifier
label: Burst Classifier
category: '[MSTFF]'
flags: [python]

parameters:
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

inputs:
  - domain: message
    id: bursts

outputs:
  - domain: message
    id: records
    optional: true

asserts:
  - ${ len(model_file if model == 'own' else model) > 0 }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.burst_classifier(model=${model_file if model() == 'own' else model}, device='${device}', live=${live})

documentation: |-
  Names bursts, and drops those that are noise.

  Input:
    PDUs of complex samples. One from another source than the Signal Detector is searched for
      its strongest signal first, using its sample_rate and frequency keys.
  Output:
    PDUs whose metadata is a record: id, final, start_s, duration_s, center_hz, bandwidth_hz,
      snr_db, label, family and confidence.
  Parameters:
    Model: a shipped one, or a file from mstff teach or mstff train.
    If it falls behind: wait, which loses nothing from a file. For a radio, skip: what is skipped
      is counted and reported on the console.

file_format: 1
