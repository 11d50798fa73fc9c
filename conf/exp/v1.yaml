# @package _global_
# The first published version: log2 merges, small heads, no entropy bonus.
defaults:
  - v2
  - override /reward: v1
  - override /network: ${form}_v1
  - override /schedule: constant
  - _self_

ppo:
  ent_coef: 0.0
