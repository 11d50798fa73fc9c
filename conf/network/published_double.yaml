# Twice the published widths.
defaults:
  - published
  - _self_

channels: 256
features: 512
actor: [256, 256]
critic: [512, 512]
