# Twice the narrow widths.
defaults:
  - narrow
  - _self_

channels: 64
features: 128
actor: [64, 64]
critic: [128, 128]
