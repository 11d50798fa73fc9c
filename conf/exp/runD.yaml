# @package _global_
# Published run D: the settings of V3, for 3M steps.
defaults:
  - _self_
  # form=narrow replaces the network, and four of the numbers below.
  - /form: published
  - override /network: ${form}
  - override /reward: v3
  - override /vecnormalize: "on"
  - override /optimiser: adam
  - override /schedule: constant

budgets:
  full: {steps: 3_000_000}

ppo:
  n_envs: 8
  n_steps: 4096
  batch_size: 512
  n_epochs: 4
  learning_rate: 2.5e-4
  gamma: 0.99
  gae_lambda: 0.9
  clip_range: 0.2
  ent_coef: 0.01
  vf_coef: 0.5
  max_grad_norm: 0.5
