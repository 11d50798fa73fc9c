# @package _global_
# Boards from cheap 1-ply play, with slips such as a student makes, labelled at 2-ply.
defaults:
  - labels

labels:
  teacher:
    depth: auto
  play_depth: 1
  noise: 0.003
