defaults:
  - _self_
  - hydra: quiet
  - tracker: wandb
  - budget: full
  - game: 4x4
  - learner: ppo
  - override hydra/launcher: joblib
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

# The arm's name, which `+exp=` sets.
exp: ${twenty48.choice:exp}
study: null
# form=narrow gives an arm that builds on runs A to F a narrow network, and an update to suit it.
form: null
notes: ""

seed: 0
# Environment steps, moves or samples. 3M, 3e6 and 3_000_000 are the same.
steps: ???
# End training after this much CPU time, in place of `steps`. On a GPU it is wall time.
seconds: null
# The steps and the evaluation games that each budget gives. Learners and arms change these.
budgets:
  full: {steps: 3_000_000, games: 1000}
  quick: {steps: 900_000, games: 1000}
  smoke: {steps: 1500, games: 20}
# null: all cores, shared out among the jobs that run at once. With `seconds`, one.
threads: null
# auto, cpu, cuda, cuda:N or mps.
device: auto
# false: the shipped networks run their plain torch code, without our CPU kernels. It is slower, and rounds otherwise.
kernels: true
output_dir: outputs
# The least time between checkpoints. Slow ones are spaced further, to stay under 5% of the time.
checkpoint_seconds: 60
# A run folder to continue, or to extend with `steps=`.
resume: null
# true: reuse finished runs with the same settings, though other code trained them, as after an upgrade.
accept_old_code: false
# true: only list what would be trained or reused, and about how long that would take.
dry_run: false
# Modules that a stored run or model may have us import.
trusted: []

# Scoring is a step of its own: other games never train a run again.
eval:
  games: ???
  # Games use consecutive seeds from this one. No training game can have one of them.
  first_seed: 1_000_000
  # Score the model under other odds than it was trained on.
  game:
    four_chance: null
  # Your own functions of the games, as NAME: {_target_: my_metrics.NAME}.
  metrics: {}
  # Greedy evaluations during training, logged as eval/score. Changing this or `keep` trains a run again.
  times: 10
  # true: keep the model of each, for twenty48.load(RUN, step=N).
  keep: false
# An agent with action values, which weighs each move of the evaluation games. It never trains a run again.
# auto: perfect on boards of at most nine cells. null: none.
judge: auto

# How a sweep's values combine: grid, one_at_a_time, zip, or tune. Seeds always multiply.
design: grid
# The next four are null for the study's own. The arm that the others are compared with: by default the first.
baseline: null
# What is compared: by default score_mean. Also any logged metric, auc, steps_to:SCORE and seconds_to:SCORE.
metric: null
# The share of the baseline's value that does not matter. A difference within it is `equivalent`.
margin: null
# Add seeds in rounds, up to this many, to the comparisons that are still open.
max_seeds: null

# Of design=tune.
trials: 20
tuning:
  # Trials that are trained side by side. The search depends on this, and not on the machine.
  at_once: 4
  # On which the winner is confirmed.
  fresh_seeds: 5
  # max or min, for a metric that does not say.
  goal: null
