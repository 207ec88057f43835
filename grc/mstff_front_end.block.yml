id: mstff_front_end
label: Strongest Signal Front End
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

inputs:
  - domain: stream
    dtype: complex

outputs:
  - domain: stream
    dtype: complex
    vlen: 128

asserts:
  - ${ sample_rate >= 0 }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.front_end(sample_rate=${sample_rate}, center_freq=${center_freq})
  callbacks:
    - set_sample_rate(${sample_rate})
    - set_center_freq(${center_freq})

documentation: |-
  Finds, centres and resamples the strongest signal in a channel, for the Window Classifier.
  Where there is none, it passes on the whole band once a second.

  Input:
    Complex samples.
  Output:
    Up to 128 windows of each signal. The first has an mstff_signal tag with the signal's source
      offset, centre, width and new rate.
  Parameters:
    Sample rate: in Hz. 0 follows rx_rate tags.
    Centre frequency: in Hz. rx_freq tags replace it. A change of either, or an rx_time tag,
      ends every open signal.

file_format: 1
