# @package _global_
# The best arm with run D's rollouts, epochs, λ, coefficients and constant rate. It keeps SOAP.
defaults:
  - best
  - override /schedule: constant
  - _self_

ppo:
  n_envs: 8
  n_steps: 4096
  batch_size: 512
  n_epochs: 4
  learning_rate: 2.5e-4
  gae_lambda: 0.9
  ent_coef: 0.01
  vf_coef: 0.5
