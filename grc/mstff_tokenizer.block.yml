id: mstff_tokenizer
label: BATok Tokenizer
category: '[MSTFF]'
flags: [python]

parameters:
  - id: signal_len
    label: Vector length
    dtype: int
    default: '1024'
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
  - id: width
    label: Token width
    dtype: int
    default: '64'
    hide: part
  - id: device
    label: Run on
    dtype: enum
    default: onnx
    options: [onnx, cpu, torch, cuda]
    option_labels: [Default, CPU, Torch on the CPU (slow), Torch on CUDA]
    hide: part

inputs:
  - domain: stream
    dtype: complex
    vlen: ${ signal_len }

outputs:
  - domain: stream
    dtype: float
    vlen: ${ width * (16 + 16 * ((signal_len >= 1024) + (signal_len >= 8192) + (signal_len >= 65536))) }

asserts:
  - ${ len(model_file if model == 'own' else model) > 0 }
  - ${ 128 <= signal_len <= 262144 }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.tokenizer(signal_len=${signal_len}, model=${model_file if model() == 'own' else model}, device='${device}')

documentation: |-
  Turns vectors of samples into BATok's tokens. For longer signals, use the Burst Tokenizer.

  Input:
    Vectors of complex samples, at any gain.
  Output:
    Tokens, one after another in one vector: 16 of them below 1,024 samples, 32 below 8,192, 48
      below 65,536, and then 64.
  Parameters:
    Vector length: samples in a vector.
    Model: a shipped one, or a file from mstff train.
    Token width: the model's; 64 for air-batok.

file_format: 1
