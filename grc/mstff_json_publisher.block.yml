id: mstff_json_publisher
label: JSON Publisher
category: '[MSTFF]/Outputs'
flags: [python]

parameters:
  - id: address
    label: Address
    dtype: string
    default: tcp://127.0.0.1:5590
  - id: sensor
    label: Sensor name
    dtype: string
    default: mstff

inputs:
  - domain: message
    id: records

outputs:
  - domain: message
    id: out
    optional: true

asserts:
  - ${ '://' in address }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.json_publisher(address=${address}, sensor=${sensor})

documentation: |-
  Publishes each record as JSON on a ZeroMQ PUB socket. A slow or absent subscriber blocks nothing.

  Input:
    Records, from a scanner or a classifier.
  Output:
    The same PDUs, once they are written.
  Parameters:
    Address: to bind. The default reaches only this machine. There is no authentication.
    Sensor name: added to each record.

file_format: 1
