# @package _global_
budget: smoke

# Factors on each arm's published values.
scale:
  ppo:
    steps: 0.0005
    n_envs: 2
    n_steps: 0.015625
    n_epochs: 1
    learning_rate: 2
    width: 0.125
    actor_gain: 1
    critic_gain: 1
    games: 0.02
  teacher:
    tuples: small
    steps: 1M
    games: 20
    stages: [{tile: 1024, start: 0.5}]
  endgames:
    tuples: small
    formation: snake
    stray_cost: 0
    least_chance: 0.25
    downgrade_from: 16384
    steps: 200k
    goal: 0.125
  labels:
    steps: 4000
    games_per_shard: 8
  distill:
    steps: 4096
    batch_size: 256
    games: 8
    checks: 2
    check_games: 4
    dagger_games: 2
    boards: 500
  reflex:
    steps: 2048
    precision: float32
    size: 0.0834
    batch: 0.015625
