learner: labels
exp: labels_deep
study: null
notes: ''
budget: smoke
seed: 0
steps: 30
threads: 1
device: cpu
output_dir: outputs
checkpoint_seconds: 60.0
eval:
  games: 1
  first_seed: 1000000
tracker:
  name: none
  project: twenty48
  entity: null
  mode: auto
labels:
  teacher:
    agent: teacher
    depth: 2
    cutoff: null
    timeout: null
  play_depth: 1
  relabel: null
  turn_boards: true
  noise: 0.003
  keep: 0.1
  late_keep: null
  late_from: 8192
  games_per_shard: 2
