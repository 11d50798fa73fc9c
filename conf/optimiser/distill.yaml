# The one that distill.optimiser describes.
defaults:
  - adam
  - _self_

name: ${distill.optimiser.name}
betas: ${distill.optimiser.betas}
weight_decay: ${distill.optimiser.weight_decay}
