_target_: twenty48.networks.afterstate.AfterstateNetwork
hidden: [128, 64, 32]
