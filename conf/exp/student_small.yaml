# @package _global_
# A student that is quick to train: the parent of the studies' arms.
defaults:
  - student
  - override /network: afterstate_small

distill:
  teacher:
    agent:
      make: [+exp=teacher_small, "budget=${budget}"]
  loss:
    value_weight: 0  # the studies compare policies
  learning_rate: 2e-2
  batch_size: 2048
  dagger:
    games: 64
  checks:
    times: 4
    games: 24
    own_games: 24
    boards: 10k
