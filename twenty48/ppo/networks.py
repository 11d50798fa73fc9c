"""From a model's settings to its network."""

from twenty48.config.ppo import ConvModel, Model
from twenty48.nets.actor_critic import ActorCritic
from twenty48.nets.conv import ConvActorCritic


def build_network(model: Model) -> ActorCritic:
    assert isinstance(model, ConvModel)
    return ConvActorCritic(model)
