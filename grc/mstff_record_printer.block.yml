id: mstff_record_printer
label: Record Printer
category: '[MSTFF]/Outputs'
flags: [python]

inputs:
  - domain: message
    id: records

outputs:
  - domain: message
    id: out
    optional: true

templates:
  imports: import mstff.blocks
  make: mstff.blocks.record_printer()

documentation: |-
  Prints records on the console, as the table of mstff scan.

  Input:
    Records, from a scanner or a classifier. It also prints the answers of Ask the Spectrum, and
      what the Modulation Transmitter has sent.
  Output:
    The same PDUs, once they are printed.

file_format: 1
