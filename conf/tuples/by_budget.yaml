# @package teacher
# The set that the budget names. In every set, cells are numbered 0-f by rows, and read in all 8 symmetries.
defaults:
  - small@_global_.scale.sets.small
  - 4x6@_global_.scale.sets.4x6
  - 4x6coarse@_global_.scale.sets.4x6coarse
  - 8x6@_global_.scale.sets.8x6

tuples: ${scale.sets.${scale.teacher.tuples}.tuples}
