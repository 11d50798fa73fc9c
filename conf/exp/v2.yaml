# @package _global_
# The second published version: no VecNormalize, more epochs on shorter rollouts, a falling rate.
defaults:
  - v3
  - override /reward: v2
  - override /vecnormalize: "off"
  - override /schedule: v2
  - _self_

ppo:
  n_steps: ${scaled:2048,${scale.ppo.n_steps}}
  n_epochs: ${scaled:10,${scale.ppo.n_epochs}}
  learning_rate: ${scaled:3e-4,${scale.ppo.learning_rate}}
  gae_lambda: 0.95
