# @package _global_
# Published run E: D without VecNormalize.
defaults:
  - runD
  - override /vecnormalize: "off"
  - _self_
