# @package _global_
# Our best PPO at run D's 3M steps. No teacher and no search.
defaults:
  - override /network: afterstate
  - override /reward: game_over
  - override /vecnormalize: "off"
  - override /optimiser: soap
  - override /schedule: linear
  - _self_

ppo:
  n_envs: 512
  n_steps: 16
  batch_size: 1024
  n_epochs: 1
  learning_rate: 4e-3
  gamma: 0.999
  gae_lambda: 0.8
  clip_range: 0.2
  ent_coef: 0.03
  vf_coef: 3.0
  max_grad_norm: 0.5
optimiser:
  weight_decay: 0.05
schedule:
  entropy: true
late_starts: 0.7
