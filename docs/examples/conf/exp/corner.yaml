# @package _global_
# Run D with one more reward term.
defaults: [runD, _self_]

terms:
  corner: {_target_: my_ideas.corner, power: 2}
reward:
  corner: 0.5
