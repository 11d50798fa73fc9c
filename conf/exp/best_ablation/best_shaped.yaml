# @package _global_
# The best arm with run D's reward, VecNormalize and discount.
defaults:
  - best
  - override /reward: v3
  - override /vecnormalize: "on"
  - _self_

ppo:
  gamma: 0.99
