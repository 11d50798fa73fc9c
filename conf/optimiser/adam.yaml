# Adam with SB3's ε of 1e-5. Weight decay is decoupled.
_target_: twenty48.networks.optimisers.adam
betas: [0.9, 0.999]
weight_decay: 0.0
