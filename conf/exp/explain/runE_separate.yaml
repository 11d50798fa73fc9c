# @package _global_
# E with a trunk each for the actor and the critic. They still share the gradient clip.
defaults:
  - runE
  - _self_

network:
  shared: false
