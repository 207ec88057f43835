id: mstff_waterfall
label: QT GUI Labelled Waterfall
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
  - id: seconds
    label: History (s)
    dtype: real
    default: '10'
  - id: fft_size
    label: FFT size
    dtype: int
    default: '1024'
    options: [64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768]
  - id: model
    label: Model
    dtype: string
    default: air-batok
    options: [air-batok, air, air-batok+air, own]
    option_labels: ['air-batok: whole signals', 'air: windows of 128', Both vote, My own file]
    hide: part
  - id: model_file
    label: Model file
    dtype: file_open
    default: ''
    hide: ${ 'none' if model == 'own' else 'all' }
  - id: gui_hint
    label: GUI Hint
    dtype: gui_hint
    hide: part

inputs:
  - domain: stream
    dtype: complex
  - domain: message
    id: records
    optional: true
  - domain: message
    id: freq
    optional: true

outputs:
  - domain: message
    id: freq
    optional: true

asserts:
  - ${ len(model_file if model == 'own' else model) > 0 }
  - ${ sample_rate >= 0 }
  - ${ 0.01 <= seconds <= 86400 }

templates:
  imports: import mstff.blocks
  make: |-
    <% win = 'self._%s_win' % id %>\
    mstff.blocks.waterfall(sample_rate=${sample_rate}, center_freq=${center_freq}, seconds=${seconds}, fft_size=${fft_size}, model=${model_file if model() == 'own' else model})
    ${win} = self.${id}.widget()
    ${gui_hint() % win}
  callbacks:
    - set_sample_rate(${sample_rate})
    - set_center_freq(${center_freq})

documentation: |-
  A live waterfall with a labelled box on each signal, over a table of them. The wheel zooms, a
  drag pans, and a click selects a signal, to look at it closely or to save it.

  Input:
    The same complex samples as the Signal Scanner gets, and its records.
    freq: a pair that ends in a new centre frequency.
  Output:
    freq: ("freq" . Hz) at a double click, as from the stock Qt sinks. On a signal, it is that
      signal's centre.
  Parameters:
    Sample rate: in Hz. 0 follows rx_rate tags.
    Centre frequency: in Hz. rx_freq tags replace it.
    History: the seconds from the top of the picture to its foot. Up to 16 times as much can
      be scrolled back.
    FFT size: at the start; the window can change it.
    Model: for a selected signal's likeliest classes. Give the scanner's.

file_format: 1
