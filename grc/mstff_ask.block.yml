id: mstff_ask
label: Ask the Spectrum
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
  - id: seconds
    label: Look back (s)
    dtype: real
    default: '2'
  - id: way
    label: Answer by
    dtype: enum
    default: measured
    options: [measured, direct]
    option_labels: [Searching a scan, Letting the model draw boxes]
  - id: adapter
    label: Language adapter
    dtype: string
    default: ask-smolvlm
    hide: part
  - id: model
    label: Model
    dtype: string
    default: air-batok
    options: [air-batok, air, air-batok+air, own]
    option_labels: ['air-batok: whole signals', 'air: windows of 128', Both vote, My own file]
    hide: part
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
  - domain: stream
    dtype: complex
  - domain: message
    id: questions

outputs:
  - domain: message
    id: answers
    optional: true

asserts:
  - ${ len(model_file if model == 'own' else model) > 0 }
  - ${ sample_rate >= 0 }
  - ${ seconds > 0 }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.ask(sample_rate=${sample_rate}, center_freq=${center_freq}, seconds=${seconds}, way='${way}', adapter=${adapter}, model=${model_file if model() == 'own' else model}, device='${device}')
  callbacks:
    - set_sample_rate(${sample_rate})
    - set_center_freq(${center_freq})

documentation: |-
  Answers questions in words about the latest samples, as mstff ask does. It answers in a thread
  of its own, so the stream does not wait. Only the language model needs the ask extra.

  Input:
    Complex samples.
    Questions: strings, as from a QT GUI Message Edit Box, or PDUs of UTF-8. Up to 8 can wait.
  Output:
    A PDU for each question. Its metadata has question and answer, in words. Unless the answer is
      "cannot answer", it also has query, and signals: a record for each.
  Parameters:
    Sample rate: in Hz. 0 follows rx_rate tags.
    Centre frequency: in Hz. rx_freq tags replace it. A change of either empties the memory.
    Look back: how much of the past an answer is about; at most 15,000,000 samples. Times count from
      the start of the stream.
    Answer by: turn the question into a query and run it on a scan, or let the model write the boxes, as
      in the paper. The shipped adapter can only name a lone signal, and refuses the rest.
    Language adapter: a shipped name, or a file's path, for the model's own answers.
    Model: the one that scans.

file_format: 1
