"""Optimisers go on as they would have, though two layers' matrices are now stored transposed."""

import copy
from pathlib import Path

import pytest
import torch

from twenty48.learners.state import capture, restored
from twenty48.networks.afterstate import AfterstateNetwork
from twenty48.networks.conv import ConvNetwork
from twenty48.networks.optimisers import Optimiser
from twenty48.storage.migrations import Stored, migrate


def as_in_0_4_0(network):
    """A copy with the earlier names and order, and its weights in the order of the network's own."""
    earlier = copy.deepcopy(network)
    weights = list(earlier.parameters())
    for trunk in getattr(earlier, "trunks", ()):
        trunk.weight, trunk.bias = trunk.linear.weight, trunk.linear.bias
        trunk.weight.data = trunk.weight.T.contiguous()
        del trunk.linear
    if hasattr(earlier, "first"):
        earlier.table = earlier.first.weight
        earlier.table.data = earlier.table.T.contiguous()
        del earlier.first
    return earlier, weights


@pytest.mark.parametrize(("name", "decay_vectors"), [("adam", True), ("adam", False), ("soap", False)])
@pytest.mark.parametrize("conv", [True, False])
def test_an_earlier_checkpoint_takes_the_same_next_step(conv, name, decay_vectors):
    torch.manual_seed(0)
    network = (
        ConvNetwork(channels=2, features=3, actor=[], critic=[], shared=False)
        if conv
        else AfterstateNetwork(hidden=[3], gains=True)
    )
    earlier, weights = as_in_0_4_0(network)
    part = Optimiser({"_target_": name})
    old, new = (part.build(each, 0.01, decay_vectors=decay_vectors) for each in (earlier, network))

    def step(optimiser):
        for weight, own in zip(weights, network.parameters(), strict=True):
            weight.grad = torch.randn_like(weight)
            own.grad = (weight.grad if weight.shape == own.shape else weight.grad.T).contiguous()
        optimiser.step()

    for _ in range(5):  # SOAP has a basis after four
        step(old)
    state = capture({"network": earlier, "optimiser": old})
    migrate("checkpoint", 3, Stored(Path(), {"learner": state.facts, "train_seconds": 1.0}, state.arrays))
    restored({"network": network, "optimiser": new}, state)
    step(new)
    old.step()
    for weight, own in zip(weights, network.parameters(), strict=True):
        torch.testing.assert_close(own, weight if weight.shape == own.shape else weight.T)
