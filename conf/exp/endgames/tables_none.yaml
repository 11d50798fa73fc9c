# @package _global_
# The plain teacher, trained for as long.
defaults:
  - teacher
  - _self_

steps: ${scale.endgames.steps}
scale:
  teacher:
    tuples: ${scale.endgames.tuples}
