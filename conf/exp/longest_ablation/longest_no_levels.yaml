# @package _global_
# The longest arm without the critic's levels.
defaults:
  - best_longest
  - _self_

network:
  levels: false
