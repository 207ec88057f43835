id: mstff_channel
label: RadioML Channel
category: '[MSTFF]'
flags: [python]

parameters:
  - id: snrs_db
    label: SNRs (dB)
    dtype: real_vector
    default: list(range(-20, 20, 2))
  - id: run_len
    label: Run (samples)
    dtype: int
    default: '32768'
  - id: profile
    label: Behave as
    dtype: enum
    default: correct
    options: [correct, 2016.10a, 2016.10b]
    option_labels: [RadioML made right, RadioML 2016.10a, RadioML 2016.10b]
  - id: seed
    label: Seed
    dtype: int
    default: '0'

inputs:
  - domain: stream
    dtype: complex

outputs:
  - domain: stream
    dtype: complex

asserts:
  - ${ len(snrs_db) > 0 }
  - ${ 128 <= run_len <= 4194304 }
  - ${ seed >= 0 }

templates:
  imports: import mstff.blocks
  make: |-
    mstff.blocks.channel(snrs_db=${snrs_db}, run_len=${run_len}, profile='${profile}', seed=${seed})

documentation: |-
  RadioML's channel: clock and carrier drift, Rician fading on three paths, and Gaussian noise. It
  starts afresh for each run.

  Input:
    Complex samples, from the Transmitter with a burst of one run and no gap.
  Output:
    The same at unit power, plus noise. An mstff_run tag gives each run's class and SNR label.
  Parameters:
    SNRs: each modulation's runs take these in turn.
    Run: its length. A last run that is cut short is dropped.
    Behave as: made right, the label is the SNR and each run has its own fading. The others have
      the published sets' defects.

file_format: 1
