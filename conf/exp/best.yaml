# @package _global_
# Our best PPO: run D with the afterstate policy and late starts. No teacher and no search.
defaults:
  - runD
  - override /model: afterstate
  - override /schedule: linear
  - _self_

ppo:
  n_envs: 256
  n_steps: 32
  n_epochs: 2
  learning_rate: 1e-3
  gamma: 0.995
  gae_lambda: 0.7
late_starts: 0.5
