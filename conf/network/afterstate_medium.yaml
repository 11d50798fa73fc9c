_target_: twenty48.networks.afterstate.AfterstateNetwork
hidden: [256, 128, 64]
