# The network of V2 and V3: 780,293 parameters at the full budget.
_target_: twenty48.networks.conv.ConvNetwork
# Of both 2x2 convolutions.
channels: ${scaled:128,${scale.ppo.width}}
# Outputs of the trunk's linear layer.
features: ${scaled:256,${scale.ppo.width}}
# The heads' tanh layers.
actor: ["${scaled:128,${scale.ppo.width}}", "${scaled:128,${scale.ppo.width}}"]
critic: ["${scaled:256,${scale.ppo.width}}", "${scaled:256,${scale.ppo.width}}"]
# false gives the actor and the critic a trunk each.
shared: true
