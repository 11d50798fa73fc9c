# AdamW as torch has it.
_target_: twenty48.networks.optimisers.adamw
betas: [0.9, 0.999]
weight_decay: 0.0
