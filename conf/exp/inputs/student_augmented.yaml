# @package _global_
# A random symmetry for each sample, in place of the canonical orientation.
defaults:
  - student_small

distill:
  symmetry: augment
