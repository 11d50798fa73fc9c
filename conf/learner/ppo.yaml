# @package _global_
# MaskablePPO with the published V3 settings. `scaled` applies the budget; a value that you type is literal.
defaults:
  - /model: published
  - /reward: v3
  - /vecnormalize: "on"
  - /schedule: constant
  - _self_

learner: ppo
# Rounded up to whole rollouts.
steps: ${scaled:3_000_000,${scale.ppo.steps}}
eval:
  games: ${scaled:1000,${scale.ppo.games}}

# SB3's names. A rollout is n_steps moves in each of n_envs games.
ppo:
  n_envs: ${scaled:8,${scale.ppo.n_envs}}
  n_steps: ${scaled:4096,${scale.ppo.n_steps}}
  batch_size: 512
  n_epochs: 4
  # At the start; `schedule` takes it from there.
  learning_rate: ${scaled:2.5e-4,${scale.ppo.learning_rate}}
  gamma: 0.99
  gae_lambda: 0.9
  clip_range: 0.2
  ent_coef: 0.01
  vf_coef: 0.5
  max_grad_norm: 0.5

optimiser:
  # adam, as in SB3, or soap.
  name: adam
  weight_decay: 0.0
schedule:
  # true: ppo.ent_coef follows the schedule too.
  entropy: false

# A fixed factor on every reward, applied before VecNormalize.
reward_scale: 1.0
# The share of games that start from a late position of an earlier one. They count in no play/ metric.
late_starts: 0.0
