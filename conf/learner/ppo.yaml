# @package _global_
# MaskablePPO on 2048. The defaults are those of run D. `steps` counts moves, rounded up to whole rollouts.
defaults:
  - /network: published
  - /reward: v3
  - /vecnormalize: "on"
  - /optimiser: adam
  - /schedule: constant
  - _self_

learner:
  _target_: twenty48.learners.ppo.learner.PPOLearner
# SB3's names. A rollout is n_steps moves in each of n_envs games.
ppo:
  n_envs: 8
  n_steps: 4096
  batch_size: 512
  n_epochs: 4
  # At the start; `schedule` takes it from there.
  learning_rate: 2.5e-4
  gamma: 0.99
  gae_lambda: 0.9
  clip_range: 0.2
  ent_coef: 0.01
  vf_coef: 0.5
  max_grad_norm: 0.5
  # A value that has moved this far from the rollout's gets no more gradient. null: no clipping.
  clip_range_vf: null
  # An update stops early once a minibatch's KL divergence is above 1.5 times this. null: never.
  target_kl: null
  normalize_advantage: true

schedule:
  # true: ppo.ent_coef follows the schedule too.
  entropy: false

# Reward terms of your own, as `NAME: {_target_: my_ideas.term}`. Each needs a weight under `reward`.
terms: {}
# Terms of the loss, as `NAME: {_target_: my_ideas.term}`. The names policy, value and entropy replace ours, and null removes one.
losses: {}
# SB3 callbacks, as `NAME: {_target_: my_ideas.Callback}`.
callbacks: {}

# A run whose network's weights to start from, or a recipe for one.
start_from: null
# A fixed factor on every reward, applied before VecNormalize.
reward_scale: 1.0
# Chooses the boards that games begin from, as `{_target_: my_ideas.starts}`. null: new games.
starts: null
# The share of games that start from a late position of an earlier one. They count in no play/ metric.
late_starts: 0.0
# The chance that a lost game is taken up again from shortly before its end, in place of either kind of start.
retries: 0.0
# Below 1, an update sees at most about this share of each minibatch: mostly the moves with large advantages.
thinning: 1.0
