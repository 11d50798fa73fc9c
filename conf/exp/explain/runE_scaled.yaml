# @package _global_
# E with a fixed reward scale, near what VecNormalize finds in D (train/return_std).
defaults:
  - runE
  - _self_

reward_scale: 0.004
