_target_: twenty48.networks.afterstate.AfterstateNetwork
hidden: [64, 32]
