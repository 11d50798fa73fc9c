# Half the narrow widths.
defaults:
  - narrow
  - _self_

channels: 16
features: 32
actor: [16, 16]
critic: [32, 32]
