"""A categorical critic (HL-Gauss): it predicts a histogram of the return, and learns by cross-entropy."""

import torch

from twenty48.networks.conv import ConvNetwork


class CategoricalCritic(ConvNetwork):
    def __init__(self, game, bins, low, high, **published):
        super().__init__(game, **published)
        self.critic[-1] = torch.nn.Linear(self.critic[-1].in_features, bins)
        self.critic[-1].weight.data /= self.critic_gain
        self.critic[-1].bias.data.zero_()
        self.register_buffer("edges", torch.linspace(low, high, bins + 1))

    def forward(self, boards):
        features = [trunk(boards) for trunk in self.trunks]
        bins = (self.critic(features[-1]) * self.critic_gain).log_softmax(dim=1)
        values = bins.exp() @ (self.edges[:-1] + self.edges[1:]) / 2
        return self.actor(features[0]) * self.actor_gain, values, {"bins": bins}


def cross_entropy(batch, sigma):
    """The target is a Gaussian around the return. `sigma` is its width, in bins."""
    edges = batch.network.edges
    returns = batch.returns.clamp(edges[0], edges[-1])
    below = torch.special.ndtr((edges - returns[:, None]) / (sigma * (edges[1] - edges[0])))
    target = below.diff() / (below[:, -1:] - below[:, :1])
    return -batch.mean((target * batch.bins).sum(dim=1))
