# @package _global_
# The best arm with the published network in place of the afterstate policy.
defaults:
  - best
  - override /model: published
  - _self_
