# @package _global_
# A student that is quick to train: the parent of the studies' arms.
defaults:
  - student
  - override /network: afterstate_small
