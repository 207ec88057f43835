id: mstff_annotation_sink
label: SigMF Annotation Sink
category: '[MSTFF]/Outputs'
flags: [python]

parameters:
  - id: recording
    label: Recording
    dtype: file_open
    default: ''
  - id: sample_rate
    label: Sample rate
    dtype: real
    default: samp_rate
  - id: center_freq
    label: Centre frequency
    dtype: real
    default: '0'

inputs:
  - domain: message
    id: records

outputs:
  - domain: message
    id: out
    optional: true

asserts:
  - ${ len(recording) > 0 }
  - ${ sample_rate > 0 }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.annotation_sink(recording=${recording}, sample_rate=${sample_rate}, center_freq=${center_freq})

documentation: |-
  Adds each record to the .sigmf-meta beside a recording, for inspectrum or IQEngine. It keeps the
  annotations that are there, and never writes the samples.

  Input:
    Records, from a scanner or a classifier.
  Output:
    The same PDUs, once they are written.
  Parameters:
    Recording: the file that the flowgraph plays from its start, or that its File Sink writes.
    Sample rate, Centre frequency: in Hz, as the scanner has them.

file_format: 1
