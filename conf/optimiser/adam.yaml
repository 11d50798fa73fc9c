# adam (as in SB3), adamw or soap. An optimiser of your own needs only a _target_ and its arguments.
name: adam
_target_: twenty48.networks.optimisers.${.name}
weight_decay: 0.0
