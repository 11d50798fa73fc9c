# @package _global_
# Published run F: D with twice the entropy bonus.
defaults:
  - runD
  - _self_

ppo:
  ent_coef: 0.02
