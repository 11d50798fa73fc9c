# @package _global_
# Twice the samples, from the same dataset.
defaults:
  - student_small

steps: ${scaled:${scale.distill.steps},2}
