# @package _global_
# Run D with SB3's value clipping.
defaults: [runD, _self_]

ppo:
  clip_range_vf: 0.2
