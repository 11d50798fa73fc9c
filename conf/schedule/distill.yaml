# The cosine that distill.optimiser describes.
defaults:
  - cosine
  - _self_

end: ${distill.optimiser.final_share}
