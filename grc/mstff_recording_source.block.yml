id: mstff_recording_source
label: Recording Source
category: '[MSTFF]'
flags: [python, throttle]

parameters:
  - id: path
    label: File
    dtype: file_open
    default: ''
  - id: sample_rate
    label: Sample rate
    dtype: real
    default: '0'
    hide: ${ 'none' if sample_rate else 'part' }
  - id: center_freq
    label: Centre frequency
    dtype: real
    default: '0'
    hide: ${ 'none' if center_freq else 'part' }
  - id: format
    label: Format
    dtype: string
    default: auto
    options: [auto, cf32, cs16, cs8, cu8, wav, sigmf]
    option_labels: [From the file's name, cf32 (File Sink), cs16, cs8 (hackrf_transfer), cu8 (rtl_sdr), WAV, SigMF]
    hide: part
  - id: repeat
    label: Repeat
    dtype: bool
    default: 'False'
  - id: real_time
    label: Speed
    dtype: bool
    default: 'True'
    options: ['True', 'False']
    option_labels: [Real time, As fast as possible]

outputs:
  - domain: stream
    dtype: complex

asserts:
  - ${ len(path) > 0 }
  - ${ sample_rate >= 0 }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.recording_source(path=${path}, sample_rate=${sample_rate}, center_freq=${center_freq}, format=${"''" if format() == 'auto' else format}, repeat=${repeat}, real_time=${real_time})

documentation: |-
  Plays any recording that mstff scan opens: raw I/Q, WAV, SigMF, sound and the rest.

  Output:
    Complex samples, at a full scale of 1. rx_rate and rx_freq tags give the tuning, at the start
      and at each change. Set the sample rate of our other blocks to 0, to follow them.
  Parameters:
    File: the recording. The word example plays 2 s of a simulated band.
    Sample rate, Centre frequency: in Hz. 0 takes the file's own, from its header or its name.
    Format: for a file whose name does not tell.
    Repeat: start again at the end.
    Speed: real time needs no Throttle.

file_format: 1
