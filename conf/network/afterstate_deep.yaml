_target_: twenty48.networks.afterstate.AfterstateNetwork
hidden: [576, 448, 320, 320, 256, 128]
