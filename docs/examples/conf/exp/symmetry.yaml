# @package _global_
# Run D with one more term in its loss.
defaults: [runD, _self_]

losses:
  symmetry: {_target_: symmetry.symmetry, weight: 0.1}
