_target_: twenty48.networks.afterstate.AfterstateNetwork
hidden: [512, 256, 64]
