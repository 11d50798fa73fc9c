# @package _global_
# With the published choice of boards: 2% of each game, and its last 150.
defaults:
  - corner_dagger_unturned

distill:
  dagger:
    keep: 0.02
    tail: 150
