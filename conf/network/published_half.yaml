# Half the published widths.
defaults:
  - published
  - _self_

channels: 64
features: 128
actor: [64, 64]
critic: [128, 128]
