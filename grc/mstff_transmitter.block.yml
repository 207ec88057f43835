id: mstff_transmitter
label: Modulation Transmitter
category: '[MSTFF]'
flags: [python]

parameters:
  - id: modulations
    label: Modulations
    dtype: string
    default: QPSK, GFSK, OOK
  - id: width
    label: Width / sample rate
    dtype: real
    default: '0.25'
  - id: burst_len
    label: Burst (samples)
    dtype: int
    default: '32768'
  - id: gap_len
    label: Gap (samples)
    dtype: int
    default: '0'
  - id: repeat
    label: Repeat
    dtype: bool
    default: 'True'
  - id: seed
    label: Seed
    dtype: int
    default: '0'
    hide: part
  - id: profile
    label: Waveforms
    dtype: enum
    default: air
    options: [air, correct, 2016.10a, 2016.10b]
    option_labels: [As on the air, RadioML made right, RadioML 2016.10a, RadioML 2016.10b]
  - id: audio
    label: Audio file
    dtype: file_open
    default: ''
    hide: ${ 'part' if profile == 'correct' or audio else 'all' }

outputs:
  - domain: stream
    dtype: complex
  - domain: message
    id: sent
    optional: true

asserts:
  - ${ len(modulations) > 0 }
  - ${ 0.002 <= width <= 0.5 }
  - ${ 128 <= burst_len <= 4194304 }
  - ${ gap_len >= 0 }
  - ${ seed >= 0 }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.transmitter(modulations=${modulations}, width=${width}, burst_len=${burst_len}, gap_len=${gap_len}, repeat=${repeat}, seed=${seed}, profile='${profile}', audio=${audio})
  callbacks:
    - set_modulations(${modulations})
    - set_width(${width})

documentation: |-
  Sends each modulation in turn, on GNU Radio's own modulators.

  Output:
    Bursts of unit power, centred on 0 Hz. Each starts with an mstff_truth tag that gives its
      label.
    sent: a PDU with that label, for the Record Printer.
  Parameters:
    Modulations: all, or names with commas between them, from OOK, PAM4, BPSK, QPSK, OQPSK, PI4DQPSK,
      8PSK, QAM16, QAM64, APSK, 2FSK, GFSK, CPFSK, 4FSK, MFSK, OFDM, LORA, AM-DSB, AM-SSB, NBFM,
      WBFM and CARRIER.
    Width / sample rate: roughly the share of the sample rate that a signal takes.
    Burst, Gap: the length of each burst, and of the silence after it.
    Repeat: else the stream ends after the last modulation.
    Seed: the same seed gives the same samples.
    Waveforms: as on the air, pulse shape, rate, framing and audio are drawn afresh for each burst.
      The RadioML ones have its 11 classes and its fixed settings, and ignore the width.
    Audio file: the sound for AM and FM, with RadioML made right. Leave it empty for synthetic.

file_format: 1
