# @package _global_
# Run D with a categorical critic. The network's other keys stay those of run D.
# Its normalised returns lie between 0 and about 3.5.
defaults: [runD, _self_]

network: {_target_: hl_gauss.CategoricalCritic, bins: 51, low: -1, high: 5}
losses:
  value: {_target_: hl_gauss.cross_entropy, sigma: 0.75}
