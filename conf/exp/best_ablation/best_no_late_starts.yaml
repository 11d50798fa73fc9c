# @package _global_
# The best arm with new games only.
defaults:
  - best
  - _self_

late_starts: 0.0
