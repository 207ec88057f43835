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
    id: bursts

asserts:
  - ${ sample_rate >= 0 }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.detector(sample_rate=${sample_rate}, center_freq=${center_freq}, live=${live},
        threshold_db=${threshold_db}, min_duration_s=${min_duration_s},
        min_bandwidth_hz=${min_bandwidth_hz}, hang_s=${hang_s})
  callbacks:
    - set_sample_rate(${sample_rate})
    - set_center_freq(${center_freq})

documentation: |-
  Finds every burst and steady signal in a wide band.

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
    Threshold: the least SNR within a signal's own width.
    Shortest burst, Narrowest signal: smaller ones are not reported.
    Hang time: the longest pause within one signal. None suits it to each.

file_format: 1
