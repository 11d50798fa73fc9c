learner: ppo
exp: runD
study: null
notes: ''
budget: smoke
seed: 0
steps: 1500
threads: 1
device: cpu
output_dir: outputs
checkpoint_seconds: 60.0
eval:
  games: 2
  first_seed: 1000000
tracker:
  name: none
  project: twenty48
  entity: null
  mode: auto
ppo:
  n_envs: 16
  n_steps: 64
  batch_size: 512
  n_epochs: 4
  learning_rate: 0.0005
  gamma: 0.99
  gae_lambda: 0.9
  clip_range: 0.2
  ent_coef: 0.01
  vf_coef: 0.5
  max_grad_norm: 0.5
schedule:
  shape: constant
  end: 1.0
model:
  kind: conv
  channels: 2
  features: 4
  actor:
  - 4
  critic:
  - 4
  shared: true
reward:
  empty: 0.1
  merge_squared: 1.0
  monotonicity: 0.4
  survival: 0.005
reward_scale: 1.0
vecnormalize:
  enabled: true
  clip: 10.0
late_starts: 0.0
