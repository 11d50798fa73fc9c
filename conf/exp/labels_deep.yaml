# @package _global_
# Boards from cheap 1-ply play, labelled at 2-ply.
defaults:
  - labels

labels:
  teacher:
    depth: 2
  play_depth: 1
