defaults:
  - _self_
  - hydra: quiet
  - tracker: wandb
  - budget: full
  - learner: ppo
  - override hydra/launcher: joblib
  - override hydra/job_logging: none

# The arm's name, which `+exp=` sets.
exp: ${choice:exp}
study: null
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

eval:
  games: ???
  # Games use consecutive seeds from this one. No training game can have one of them.
  first_seed: 1_000_000
