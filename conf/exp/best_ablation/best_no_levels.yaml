# @package _global_
# The best arm without the critic's levels.
defaults:
  - best
  - _self_

network:
  levels: false
