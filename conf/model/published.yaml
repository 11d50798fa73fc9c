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
# Factors on the heads' outputs, with which a narrow head reaches in few updates what the full one does in many.
actor_gain: ${scale.ppo.actor_gain}
critic_gain: ${scale.ppo.critic_gain}
