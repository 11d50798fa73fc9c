# @package _global_
budget: quick

# Factors on each arm's published values.
scale:
  ppo:
    steps: 0.2
    n_envs: 8
    n_steps: 0.03125
    learning_rate: 2
    width: 0.25
    games: 1
  teacher:
    tuples: 4x6plus
    steps: 400M
    games: 1000
    stages: []
  labels:
    steps: 2M
    games_per_shard: 256
