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
    mstff.blocks.clip_sink(folder=${folder}, quota_bytes=${quota_bytes})

documentation: |-
  Keeps each signal's I/Q as a SigMF recording of its own. Set the Signal Scanner to keep samples.

  Input:
    Records, from a scanner or a classifier.
  Output:
    The same PDUs, once they are written.
  Parameters:
    Folder: it is made if it is missing.
    Quota: all that is in the folder counts. Nothing is deleted: clips that do not fit are counted
      and reported.

file_format: 1
