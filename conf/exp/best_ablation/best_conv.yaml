# @package _global_
# The best arm with the published network in place of the afterstate policy.
defaults:
  - best
  - override /network: published
  - _self_
