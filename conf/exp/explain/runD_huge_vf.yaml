# @package _global_
# D with a value coefficient that makes the critic's gradient about as long as in E (train/critic_grad_norm).
defaults:
  - runD
  - _self_

ppo:
  vf_coef: 1500
