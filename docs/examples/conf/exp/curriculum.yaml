# @package _global_
# Run D, with some games that begin with a 512 in a corner.
defaults: [runD, _self_]

starts: {_target_: curriculum.scaffold, tile: 9}
