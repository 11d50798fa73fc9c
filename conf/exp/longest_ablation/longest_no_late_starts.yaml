# @package _global_
# The longest arm with new games only.
defaults:
  - best_longest
  - _self_

late_starts: 0.0
retries: 0.0
