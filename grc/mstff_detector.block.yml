id: mstff_detector
label: Signal Detector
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
  - id: live
    label: If it falls behind
    dtype: bool
    default: 'False'
    options: ['False', 'True']
    option_labels: [Wait, Skip]

inputs:
  - domain: stream
    dtype: complex

outputs:
  - domain: message
    id: bursts

asserts:
  - ${ sample_rate >= 0 }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.detector(sample_rate=${sample_rate}, center_freq=${center_freq}, live=${live})
  callbacks:
    - set_sample_rate(${sample_rate})
    - set_center_freq(${center_freq})

documentation: |-
  Finds every burst and steady signal in a wide band. It needs no threshold.

  Input:
    Complex samples.
  Output:
    PDUs of each signal's centred, resampled samples, with its time, band, SNR and new
      sample_rate. Once a second it also sends the whole band, marked background, in case a
      signal fills it.
  Parameters:
    Sample rate: in Hz. 0 follows rx_rate tags.
    Centre frequency: in Hz. rx_freq tags replace it. A change of either, or an rx_time tag,
      ends every open signal.
    If it falls behind: wait, which loses nothing from a file. For a radio, skip: what is skipped
      is counted and reported on the console.

file_format: 1
