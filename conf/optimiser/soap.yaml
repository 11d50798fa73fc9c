# Adam in the eigenbasis of each matrix's gradient covariances.
_target_: twenty48.networks.optimisers.soap
betas: [0.9, 0.99]
weight_decay: 0.0
