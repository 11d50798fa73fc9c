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
  n_epochs: 1
  learning_rate: 0.004
  gamma: 0.999
  gae_lambda: 0.8
  clip_range: 0.2
  ent_coef: 0.03
  vf_coef: 3.0
  max_grad_norm: 0.5
optimiser:
  name: adam
  weight_decay: 0.05
schedule:
  shape: linear
  end: 0.0
  entropy: true
model:
  kind: afterstate
  hidden:
  - 2
  canonical: true
  levels: true
reward:
  game_over: 5.0
reward_scale: 1.0
vecnormalize:
  enabled: false
  clip: 10.0
late_starts: 0.7
