# @package _global_
# Run D, with the share of dormant units in two of its layers as metrics.
defaults: [runD, _self_]

callbacks:
  dormant: {_target_: dormant.DormantUnits, layers: [trunks.0.second, trunks.0.linear], threshold: 0.025}
