# @package _global_
# A student that is quick to train: the parent of the studies' arms.
defaults:
  - student
  - override /network: afterstate_small

distill:
  loss:
    value_weight: 0  # the studies compare policies
  optimiser:
    learning_rate: 2e-2
