# @package _global_
# Run C's update, for network/narrow.yaml.
ppo:
  n_steps: 64
  n_epochs: 3
  learning_rate: 6e-4
