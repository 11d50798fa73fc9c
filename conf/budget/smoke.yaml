# @package _global_
# Seconds, to check that code runs. It is the only budget that changes more than the steps and the games.
budget: smoke
steps: ${budgets.smoke.steps}
eval:
  games: ${budgets.smoke.games}

# Applied last, to the keys that the run has and that you have not typed. A number is an upper limit.
shrink:
  ppo.n_envs: 16
  ppo.n_steps: 64
  network.channels: 16
  network.features: 32
  network.actor: [16, 16]
  network.critic: [32, 32]
  network.width: 32
  network.blocks: 1
  network.heads: 2
  # One square fits on any board.
  teacher.tuples: ${oc.select:shrink.tuples_on_${game.rows}x${game.columns},['0145']}
  tuples_on_4x4: ["0123", "4567", "0145", "1256", "569a"]
  teacher.endgames.tables.goal64.make: [+exp=endgame_table, budget=smoke, table.goal=8]
  teacher.endgames.tables.goal128.make: [+exp=endgame_table, budget=smoke, table.goal=16]
  teacher.endgames.tables.goal256.make: [+exp=endgame_table, budget=smoke, table.goal=32]
  teacher.endgames.tables.goal512.make: [+exp=endgame_table, budget=smoke, table.goal=64]
  table.goal: 32
  labels.games_per_shard: 8
  distill.precision: float32
  distill.warmup_steps: 20
  distill.batch_size: 256
  distill.dagger.games: 2
  distill.checks.times: 2
  distill.checks.games: 4
  distill.checks.own_games: 4
  distill.checks.boards: 500
