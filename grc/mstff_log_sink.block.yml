id: mstff_log_sink
label: Record Log
category: '[MSTFF]/Outputs'
flags: [python]

parameters:
  - id: path
    label: File
    dtype: file_save
    default: signals.csv
  - id: source
    label: Source name
    dtype: string
    default: flowgraph
    hide: part

inputs:
  - domain: message
    id: records

outputs:
  - domain: message
    id: out
    optional: true

asserts:
  - ${ path.lower().endswith(('.csv', '.jsonl', '.ndjson')) }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.log_sink(path=${path}, source=${source})

documentation: |-
  Adds each record, with the time of day, to a log.

  Input:
    Records, from a scanner or a classifier.
  Output:
    The same PDUs, once they are written.
  Parameters:
    File: .csv or .jsonl. An existing log is added to.
    Source name: written in each record, to tell receivers apart.

file_format: 1
