# @package _global_
budget: quick

# Factors on each arm's published values.
scale:
  ppo:
    steps: 0.3
    n_envs: 8
    n_steps: 0.03125
    n_epochs: 0.3
    learning_rate: 2
    width: 0.25
    actor_gain: 12
    critic_gain: 20
    games: 1
  teacher:
    tuples: 4x6
    steps: 400M
    games: 1000
    stages: []
  endgames:
    tuples: 4x6
    formation: snake
    stray_cost: 0
    least_chance: 0.25
    downgrade_from: 16384
    steps: 800M
    goal: 1
  labels:
    steps: 2.5M
    games_per_shard: 256
  distill:
    steps: 2_500_000
    batch_size: 2048
    games: 200
    checks: 4
    check_games: 24
    dagger_games: 64
    boards: 10k
  reflex:
    steps: 406k
    precision: float32
    size: 0.16667
    batch: 0.03125
