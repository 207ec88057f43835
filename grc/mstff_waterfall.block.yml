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

asserts:
  - ${ sample_rate >= 0 }
  - ${ 0.01 <= seconds <= 86400 }

templates:
  imports: import mstff.blocks
  make: |-
    <% win = 'self._%s_win' % id %>\
    mstff.blocks.waterfall(sample_rate=${sample_rate}, center_freq=${center_freq}, seconds=${seconds})
    ${win} = self.${id}.widget()
    ${gui_hint() % win}
  callbacks:
    - set_sample_rate(${sample_rate})
    - set_center_freq(${center_freq})

documentation: |-
  A live waterfall with a labelled box on each signal, over a table of recent ones.

  Input:
    The same complex samples as the Signal Scanner gets, and its records.
  Parameters:
    Sample rate: in Hz. 0 follows rx_rate tags.
    Centre frequency: in Hz. rx_freq tags replace it.
    History: the seconds from the top of the picture to its foot.

file_format: 1
