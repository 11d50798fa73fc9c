# @package _global_
defaults: [runD, _self_]

eval:
  metrics:
    cornered: {_target_: cornered.cornered}
