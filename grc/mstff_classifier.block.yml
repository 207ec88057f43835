id: mstff_classifier
label: Window Classifier
category: '[MSTFF]'
flags: [python]

parameters:
  - id: model
    label: Model
    dtype: string
    default: air
    options: [air, radioml, radioml-fast, own]
    option_labels: ['air: 24 classes', 'radioml: 11 classes', 'radioml-fast: 11 classes', My own file]
  - id: model_file
    label: Model file
    dtype: file_open
    default: ''
    hide: ${ 'none' if model == 'own' else 'all' }
  - id: pool
    label: Windows to pool
    dtype: int
    default: '64'
  - id: sample_rate
    label: Sample rate
    dtype: real
    default: samp_rate
  - id: center_freq
    label: Centre frequency
    dtype: real
    default: '0'
  - id: classes
    label: Classes in the model
    dtype: int
    default: '24'
    hide: ${ 'all' if model in ('air', 'radioml', 'radioml-fast') else 'part' }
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
    vlen: 128

outputs:
  - domain: stream
    label: probs
    dtype: float
    vlen: ${ 24 if model == 'air' else 11 if model in ('radioml', 'radioml-fast') else classes }
    optional: true
  - domain: stream
    label: snr
    dtype: float
    optional: true
  - domain: message
    id: records
    optional: true

asserts:
  - ${ len(model_file if model == 'own' else model) > 0 }
  - ${ pool >= 1 }
  - ${ sample_rate >= 0 }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.classifier(model=${model_file if model() == 'own' else model}, pool=${pool}, sample_rate=${sample_rate}, center_freq=${center_freq}, device='${device}')
  callbacks:
    - set_pool(${pool})
    - set_sample_rate(${sample_rate})
    - set_center_freq(${center_freq})

documentation: |-
  Names the modulation of each window with MSTFFNet, and pools the evidence into verdicts.

  Input:
    Windows, from the Strongest Signal Front End or from I/Q Window.
  Output:
    probs: each window's class probabilities. All are zero for a silent window.
    snr: each window's estimated SNR in dB. To use it, connect probs too.
    records: PDUs whose metadata is a record: id, final, start_s, duration_s, center_hz,
      bandwidth_hz, snr_db, label, family and confidence. They also hold classes and
      probabilities, which the QT GUI Verdict shows.
  Parameters:
    Model: a shipped one, or a file from mstff teach or mstff train.
    Windows to pool: for one verdict. Not used behind the front end, which marks each signal. A
      retune always starts a new pool.
    Sample rate, Centre frequency: of the stream before I/Q Window, for the records' times and
      frequencies. With 0 and no rx_rate tag, times count samples. Not used behind the front
      end.
    Classes in the model: the width of probs, for a model of your own.

file_format: 1
