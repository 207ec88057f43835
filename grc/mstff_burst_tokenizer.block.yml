id: mstff_burst_tokenizer
label: BATok Burst Tokenizer
category: '[MSTFF]'
flags: [python]

parameters:
  - id: model
    label: Model
    dtype: string
    default: air-batok
    options: [air-batok, own]
    option_labels: [air-batok, My own file]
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

inputs:
  - domain: message
    id: bursts

outputs:
  - domain: message
    id: tokens
    optional: true

asserts:
  - ${ len(model_file if model == 'own' else model) > 0 }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.burst_tokenizer(model=${model_file if model() == 'own' else model}, device='${device}')

documentation: |-
  Turns bursts of any length into BATok's tokens.

  Input:
    PDUs of 128 to 15,000,000 complex samples. Others are reported and skipped.
  Output:
    PDUs of floats, with the burst's metadata and the keys tokens and width.
  Parameters:
    Model: a shipped one, or a file from mstff train.

file_format: 1
