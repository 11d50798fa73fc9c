learner: ppo
exp: best
study: null
notes: ''
budget: smoke
seed: 0
steps: 1024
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
  n_envs: 8
  n_steps: 64
  batch_size: 128
  n_epochs: 2
  learning_rate: 0.001
  gamma: 0.99
  gae_lambda: 0.85
  clip_range: 0.2
  ent_coef: 0.01
  vf_coef: 0.5
  max_grad_norm: 0.5
schedule:
  shape: linear
  end: 0.0
model:
  kind: afterstate
  hidden:
  - 2
  canonical: true
reward:
  survival: 1.0
reward_scale: 1.0
vecnormalize:
  enabled: true
  clip: 10.0
late_starts: 0.5
