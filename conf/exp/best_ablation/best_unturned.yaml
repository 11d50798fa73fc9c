# @package _global_
# The best arm without the canonical orientation.
defaults:
  - best
  - _self_

network:
  canonical: false
