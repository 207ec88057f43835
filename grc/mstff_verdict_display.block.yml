id: mstff_verdict_display
label: QT GUI Verdict
category: '[MSTFF]'
flags: [python]

parameters:
  - id: history
    label: Verdicts to keep
    dtype: int
    default: '100'
  - id: gui_hint
    label: GUI Hint
    dtype: gui_hint
    hide: part

inputs:
  - domain: message
    id: records

asserts:
  - ${ 1 <= history <= 10000 }

templates:
  imports: import mstff.blocks
  make: |-
    <% win = 'self._%s_win' % id %>\
    mstff.blocks.verdict_display(history=${history})
    ${win} = self.${id}.widget()
    ${gui_hint() % win}

documentation: |-
  Shows the latest verdict, the probability of each class by name, and the SNR over time.

  Input:
    Records. The Window Classifier's hold class probabilities. For any others, the bars show each
      name's share of the verdicts that are kept.
  Parameters:
    Verdicts to keep: for the SNR's plot, and for those shares.

file_format: 1
