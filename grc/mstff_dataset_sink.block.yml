id: mstff_dataset_sink
label: Data Set Sink
category: '[MSTFF]'
flags: [python]

parameters:
  - id: path
    label: File
    dtype: file_save
    default: radioml.h5
  - id: runs
    label: Runs
    dtype: int
    default: '1100'
  - id: window_len
    label: Window length
    dtype: int
    default: '128'
  - id: overwrite
    label: If the file exists
    dtype: bool
    default: 'False'
    options: ['False', 'True']
    option_labels: [Refuse, Replace it]

inputs:
  - domain: stream
    dtype: complex

asserts:
  - ${ runs > 0 }
  - ${ window_len >= 128 }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.dataset_sink(path=${path}, runs=${runs}, window_len=${window_len}, overwrite=${overwrite})

documentation: |-
  Cuts the RadioML Channel's runs into labelled windows, for mstff train --data. After the last
  run it writes the file and ends the flowgraph. If it is stopped earlier, it writes nothing.

  Input:
    The RadioML Channel's output. The first and last 32 samples of a run are left out.
  Parameters:
    File: .h5, or .pkl for RadioML's own layout.
    Runs: in all. Give each class and SNR a multiple of 5, since whole runs are split 6:2:2.
    Window length: in samples.

file_format: 1
