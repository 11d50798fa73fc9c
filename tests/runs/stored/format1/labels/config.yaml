learner: labels
exp: labels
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
    agent: corner
    depth: 1
    cutoff: null
    timeout: null
  play_depth: null
  relabel: null
  turn_boards: true
  keep: 0.05
  late_keep: null
  late_from: 8192
  games_per_shard: 2
