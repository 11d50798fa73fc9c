# @package _global_
defaults:
  - /network: afterstate
  - /optimiser: adam
  - /schedule: linear
  - /reward: game_over
  - _self_

learner:
  _target_: my_dqn.DQN
start_from: null
dqn:
  n_envs: 128
  batch_size: 256
  buffer_size: 50_000
  learning_rate: 1e-3
  gamma: 0.99
  epsilon: 0.01
  # The target network moves this share of the way after each update.
  tau: 0.1
