# @package _global_
budget: full

# Factors on each arm's published values.
scale:
  ppo:
    steps: 1
    n_envs: 1
    n_steps: 1
    n_epochs: 1
    learning_rate: 1
    width: 1
    actor_gain: 1
    critic_gain: 1
    games: 1
  teacher:
    tuples: 8x6
    steps: 2.5G
    games: 10_000
    stages: []
  endgames:
    tuples: 4x6coarse
    formation: block
    stray_cost: 40
    least_chance: 1
    downgrade_from: 32768
    steps: 2G
    goal: 1
  labels:
    steps: 16M
    games_per_shard: 512
  distill:
    steps: 60_000_000
    batch_size: 4096
    games: 10_000
    checks: 8
    check_games: 100
    dagger_games: 256
    boards: 100k
  reflex:
    steps: 212M
    precision: bf16
    size: 1
    batch: 1
