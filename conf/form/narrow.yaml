# @package _global_
# A published arm in small, so that a run takes seconds. It has network/narrow.yaml, and this update in place of run D's.
form: narrow
ppo:
  n_envs: 64
  n_steps: 128
  n_epochs: 1
  learning_rate: 5e-4
