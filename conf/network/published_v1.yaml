# The network of V1: the published trunk with SB3's default heads.
defaults:
  - published
  - _self_

actor: [64, 64]
critic: [64, 64]
