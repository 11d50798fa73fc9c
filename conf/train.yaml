defaults:
  - _self_
  - hydra: quiet
  - tracker: wandb
  - budget: full
  - learner: ppo
  - override hydra/launcher: joblib
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

# The arm's name, which `+exp=` sets.
exp: ${twenty48.choice:exp}
study: null
# The arm that a sweep's others are compared with. null: the study's.
baseline: null
notes: ""

seed: 0
# Environment steps, moves or samples. 3M, 3e6 and 3_000_000 are the same.
steps: ???
# null: all cores, shared out among the jobs that run at once.
threads: null
# auto, cpu, cuda, cuda:N or mps.
device: auto
output_dir: outputs
# The least time between checkpoints. Slow ones are spaced further, to stay under 5% of the time.
checkpoint_seconds: 60
# A run folder to continue, or to extend with `steps=`.
resume: null
# Modules that a stored run or model may have us import.
trusted: []

# Scoring is a step of its own: other games never train a run again.
eval:
  games: ${scaled:1000,${scale.ppo.games}}
  # Games use consecutive seeds from this one. No training game can have one of them.
  first_seed: 1_000_000
