# The network of V2 and V3: 780,293 parameters.
_target_: twenty48.networks.conv.ConvNetwork
# Of both 2x2 convolutions.
channels: 128
# Outputs of the trunk's linear layer.
features: 256
# The heads' tanh layers.
actor: [128, 128]
critic: [256, 256]
# false gives the actor and the critic a trunk each.
shared: true
# Factors on the heads' outputs. A narrow head needs them to reach large values in few updates.
actor_gain: 1
critic_gain: 1
