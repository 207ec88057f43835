id: mstff_clip_sink
label: Clip Sink
category: '[MSTFF]/Outputs'
flags: [python]

parameters:
  - id: folder
    label: Folder
    dtype: dir_select
    default: clips
  - id: quota_bytes
    label: Quota (bytes)
    dtype: real
    default: 1e9
  - id: format
    label: Format
    dtype: enum
    default: sigmf
    options: [sigmf, cu8, cs8, cs16, cf32, wav, fm.s16, am.s16]
    option_labels: [SigMF, cu8, cs8, cs16, cf32, I/Q WAV, FM-demodulated s16, AM-demodulated s16]
  - id: clip_rate
    label: Clip rate
    dtype: real
    default: 0

inputs:
  - domain: message
    id: records

outputs:
  - domain: message
    id: out
    optional: true

asserts:
  - ${ len(folder) > 0 }
  - ${ quota_bytes > 0 }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.clip_sink(folder=${folder}, quota_bytes=${quota_bytes}, format="${format}", clip_rate=${clip_rate})

documentation: |-
  Keeps each signal's samples as a file of its own.

  Input:
    Records, from the Signal Scanner, directly or through our other outputs. If a block of another
      module lies between, set the scanner to keep samples.
  Output:
    The same PDUs, once they are written.
  Parameters:
    Folder: it is made if it is missing.
    Quota: all that is in the folder counts. Nothing is deleted: clips that do not fit are counted
      and reported.
    Format: the files' extension. rtl_433 takes cu8, and multimon-ng FM-demodulated s16.
    Clip rate: their sample rate, such as 250e3. 0 suits it to each signal's width.

file_format: 1
