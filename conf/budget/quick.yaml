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
    tuples: 4x6
    steps: 400M
    games: 1000
    stages: []
  labels:
    steps: 2M
    games_per_shard: 256
  distill:
    steps: 500k
    batch_size: 1024
    games: 200
    checks: 3
    check_games: 32
    dagger_games: 64
    boards: 10k
  reflex:
    steps: 500k
    size: 0.16667
    batch: 0.03125
