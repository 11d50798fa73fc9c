# The network of V1 at a quarter of its widths.
defaults:
  - narrow
  - _self_

actor: [16, 16]
critic: [16, 16]
