# @package _global_
# The best arm without weight decay.
defaults:
  - best
  - _self_

optimiser:
  weight_decay: 0.0
