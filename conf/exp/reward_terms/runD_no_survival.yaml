# @package _global_
# D without the survival term.
defaults:
  - runD
  - _self_

reward:
  survival: 0.0
