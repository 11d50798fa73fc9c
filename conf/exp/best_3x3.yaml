# @package _global_
# The best arm for about ten minutes of one core on 3x3. Games are short there, so the score itself is the better reward.
defaults:
  - best
  - override /game: 3x3
  - override /reward: score
  - _self_

budgets:
  full: {steps: 16_000_000}
reward_scale: 0.002
ppo:
  n_envs: 1024
  batch_size: 2048
  learning_rate: 3e-3
  gamma: 0.995
