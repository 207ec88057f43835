id: mstff_iq_window
label: I/Q Window
category: '[MSTFF]'
flags: [python]

parameters:
  - id: window_len
    label: Window length
    dtype: int
    default: '128'
  - id: hop
    label: Step
    dtype: int
    default: '128'

inputs:
  - domain: stream
    dtype: complex

outputs:
  - domain: stream
    dtype: complex
    vlen: ${ window_len }

asserts:
  - ${ window_len >= 2 }
  - ${ hop >= 1 }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.iq_window(window_len=${window_len}, hop=${hop})

documentation: |-
  Cuts a stream into vectors of unit power, so that nothing downstream depends on gain.

  Input:
    Complex samples.
  Output:
    Whole windows. One that is silent, or holds a NaN, is all zeros. A tag moves to the first
      window that holds its sample.
  Parameters:
    Window length: samples in a window. The shipped window model takes 128.
    Step: samples from the start of one window to the start of the next.

file_format: 1
