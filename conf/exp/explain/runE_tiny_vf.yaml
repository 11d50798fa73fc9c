# @package _global_
# E with a tiny value coefficient: 0.5 times the square of runE_scaled's reward scale.
defaults:
  - runE
  - _self_

ppo:
  vf_coef: 8e-6
