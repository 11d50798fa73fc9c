# @package _global_
# The best arm with run D's rollouts, epochs, λ, coefficients and constant rate. It keeps SOAP.
defaults:
  - best
  - override /schedule: constant
  - _self_

ppo:
  n_envs: ${scaled:8,${scale.ppo.n_envs}}
  n_steps: ${scaled:4096,${scale.ppo.n_steps}}
  batch_size: 512
  n_epochs: ${scaled:4,${scale.ppo.n_epochs}}
  learning_rate: ${scaled:2.5e-4,${scale.ppo.learning_rate}}
  gae_lambda: 0.9
  ent_coef: 0.01
  vf_coef: 0.5
