# @package _global_
# Our best PPO: the afterstate policy, late starts, and a reward for survival alone. No teacher and no search.
defaults:
  - runD
  - override /model: afterstate
  - override /reward: survival
  - override /schedule: linear
  - _self_

ppo:
  n_envs: 256
  n_steps: 32
  n_epochs: 2
  learning_rate: 1e-3
  gae_lambda: 0.85
late_starts: 0.5
