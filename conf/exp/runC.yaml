# @package _global_
# Published run C: the settings of V2. It has no VecNormalize, more epochs on shorter rollouts, and a falling rate.
defaults:
  - runD
  - _self_
  - optional /form/runC: ${form}
  - override /reward: v2
  - override /vecnormalize: "off"
  - override /schedule: v2

ppo:
  n_steps: 2048
  n_epochs: 10
  learning_rate: 3e-4
  gae_lambda: 0.95
