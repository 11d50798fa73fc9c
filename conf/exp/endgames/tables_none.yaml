# @package _global_
# The plain teacher, with the same tuples and trained for as long.
defaults:
  - teacher
  - _self_

steps: ${scale.endgames.steps}
scale:
  teacher:
    tuples: ${scale.endgames.tuples}
