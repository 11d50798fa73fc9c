# The published network at a quarter of its widths, for form=narrow.
defaults:
  - published
  - _self_

channels: 32
features: 64
actor: [32, 32]
critic: [64, 64]
actor_gain: 12
critic_gain: 20
