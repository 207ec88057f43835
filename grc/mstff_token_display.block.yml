id: mstff_token_display
label: QT GUI Tokens
category: '[MSTFF]'
flags: [python]

parameters:
  - id: bursts
    label: Bursts to show
    dtype: int
    default: '4'
  - id: gui_hint
    label: GUI Hint
    dtype: gui_hint
    hide: part

inputs:
  - domain: message
    id: tokens

asserts:
  - ${ 1 <= bursts <= 16 }

templates:
  imports: import mstff.blocks
  make: |-
    <% win = 'self._%s_win' % id %>\
    mstff.blocks.token_display(bursts=${bursts})
    ${win} = self.${id}.widget()
    ${gui_hint() % win}

documentation: |-
  Shows BATok's tokens for the latest bursts, each as an image with a row for each token.

  Input:
    PDUs from the BATok Burst Tokenizer. The Signal Detector's looks at the whole band are left
      out.
  Parameters:
    Bursts to show: the newest is at the top.

file_format: 1
