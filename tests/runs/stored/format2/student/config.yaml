learner: distill
exp: student
study: null
notes: ''
budget: smoke
seed: 0
steps: 64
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
network:
  kind: afterstate
  widths:
  - 2
distill:
  teacher:
    agent: teacher
    depth: 2
    cutoff: null
    timeout: null
  data:
    main:
      source: labels
      weight: 1.0
  start_from: null
  symmetry: canonical
  downgrade: true
  precision: auto
  compile: auto
  loss:
    targets: soft
    temperature: 0.003
    value_weight: 0.1
    value_target: action_values
  optimiser:
    name: adamw
    learning_rate: 0.01
    betas:
    - 0.9
    - 0.98
    weight_decay: 0.01
    max_grad_norm: 1.0
    batch_size: 32
    micro_batch: 1024
    warmup_steps: 20
    final_share: 0.01
    seconds: null
  dagger:
    share: 0.0
    start: 0.4
    rounds: 3
    games: 2
    keep: 0.5
    tail: 0
    turn_boards: true
    capacity: 4000000
  checks:
    times: 2
    games: 4
    own_games: 4
    boards: 20
    calibrate: true
