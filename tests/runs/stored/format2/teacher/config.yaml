learner: teacher
exp: teacher
study: null
notes: ''
budget: smoke
seed: 0
steps: 8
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
teacher:
  tuples:
  - '01'
  - '45'
  - '0'
  stages: []
  learning_rate: 1.0
  cooldown: 0.25
  trace_decay: 0.5
  coherence: true
  horizon: 64
  retry: 0.8
  initial_value: 0.0
  baseline_rate: 0.02
  objective:
    move_reward: 25.0
    downgrade_from: 16384
