"""The CPU kernels compute what the plain networks do, and stand aside when they could not."""

import copy
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

from tests import reference
from tests.commands import plan, train
from tests.learners.ppo.runs import random_boards
from twenty48.commands.evaluate import EvaluateSettings, evaluate
from twenty48.core.errors import InputError
from twenty48.game.batch import legal_moves
from twenty48.game.jit import set_threads
from twenty48.game.settings import SHAPES, Game
from twenty48.networks import features
from twenty48.networks.afterstate import AfterstateNetwork
from twenty48.networks.agent import NetworkAgent
from twenty48.networks.contract import plain_player, player
from twenty48.networks.conv import ConvNetwork
from twenty48.networks.kernels import without_kernels
from twenty48.networks.kernels.layers import TANH, activate
from twenty48.networks.kernels.products import product


def shaken(kind, **arguments):
    torch.manual_seed(0)
    network = kind(**arguments)
    for weight in network.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    return network


def conv(dead=0, kind=ConvNetwork, **changes):
    """Sizes that are no multiple of any block or vector."""
    network = shaken(kind, **{"channels": 11, "features": 70, "actor": (7,), "critic": ()} | changes)
    network.trunks[0].linear.bias.data[:dead] = -1000
    return network


def afterstate(kind=AfterstateNetwork, **changes):
    return shaken(kind, **{"hidden": (72, 64, 7)} | changes)


NETWORKS = {
    "conv": conv,
    "separate": lambda: conv(shared=False, actor=(128, 64), actor_gain=3, critic_gain=2),
    "half dead": lambda: conv(dead=35),
    "dead": lambda: conv(dead=70),
    "afterstate": afterstate,
    "extras": lambda: afterstate(canonical=True, gains=True, levels=True, downgrade_from=256),
}
BOARDS = random_boards(300)


def outputs_and_gradients(network, boards=BOARDS):
    logits, values = network(torch.tensor(boards))
    loss = logits.sin().mean() + values.square().mean()
    return logits, values, *torch.autograd.grad(loss, list(network.parameters()))


@pytest.mark.parametrize(("count", "threads"), [(1, 1), (300, 3)])
@pytest.mark.parametrize("name", NETWORKS)
def test_outputs_and_gradients_are_the_plain_networks(name, count, threads):
    set_threads(threads)
    network = NETWORKS[name]()
    found = outputs_and_gradients(network, BOARDS[:count])
    with without_kernels():
        expected = outputs_and_gradients(network, BOARDS[:count])
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", NETWORKS)
def test_play_is_the_plain_networks_whatever_the_batch(name):
    set_threads(2)
    play = player(network := NETWORKS[name]())
    alone, found = play(BOARDS[150:151]), play(BOARDS)
    with without_kernels():
        expected = player(network)(BOARDS)
    for mine, single, plain in zip(found, alone, expected, strict=True):
        np.testing.assert_allclose(mine, plain, atol=1e-4)
        np.testing.assert_array_equal(mine[150:151], single)
    np.testing.assert_array_equal(NetworkAgent(network).preferences(BOARDS), found[0])


@pytest.mark.parametrize("shape", [(2, 2), (2, 3), (4, 2), (3, 3), (4, 3)])
@pytest.mark.parametrize("make", [conv, partial(afterstate, canonical=True, gains=True, levels=True)])
def test_smaller_boards_have_the_plain_networks_results_too(make, shape):
    network = make(game=Game(rows=shape[0], columns=shape[1]))
    boards = BOARDS[:, : shape[0], : shape[1]].copy()
    boards = boards[legal_moves(boards).any(axis=1)]
    found = outputs_and_gradients(network, boards), player(network)(boards)
    with without_kernels():
        expected = outputs_and_gradients(network, boards), player(network)(boards)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    for call in (player(network), partial(outputs_and_gradients, network)):
        with pytest.raises(InputError, match="was built for boards"):
            call(BOARDS)


@pytest.mark.parametrize(
    ("feature", "arguments"),
    [
        *((each, ()) for each in (features.afterstates, features.tile_sums, features.symmetries)),
        (features.pending_score, ()),
        (features.downgraded, (8,)),
        *(
            (each, (flag,))
            for each in (features.pattern_positions, features.move_features)
            for flag in (0, 1)
        ),
    ],
)
def test_a_feature_is_its_plain_form(feature, arguments):
    boards = torch.tensor(np.concatenate([reference.random_boards(300, largest=each) for each in (2, 9, 17)]))
    arguments = [bool(each) if each < 2 else each for each in arguments]
    for sized in (boards[:, :rows, :columns] for rows, columns in SHAPES):
        with without_kernels():
            expected = feature(sized, *arguments)
        torch.testing.assert_close(feature(sized, *arguments), expected, check_dtype=False)


@pytest.mark.parametrize("make", [conv, afterstate])
def test_the_layers_run_only_with_kernels_off(make, monkeypatch):
    calls, network = [], copy.deepcopy(make())
    monkeypatch.setattr(nn.Linear, "forward", lambda self, x: calls.append(self) or x @ self.weight.T)
    outputs_and_gradients(network), player(network)(BOARDS)
    assert not calls
    with without_kernels():
        player(network)(BOARDS)
    assert calls == [each for each in network.modules() if isinstance(each, nn.Linear)]


@pytest.mark.parametrize("make", [conv, afterstate])
def test_every_hook_fires_in_updates_and_in_play_that_has_begun(make):
    network, fired = make(), []
    play, agent = player(network), NetworkAgent(network)
    for layer in (each for each in network.modules() if not isinstance(each, nn.ModuleList)):
        for register in (layer.register_forward_hook, layer.register_forward_pre_hook):
            with register(lambda module, *_: fired.append(module)):
                outputs_and_gradients(network), play(BOARDS), agent.preferences(BOARDS)
            assert fired == 3 * [layer]
            fired.clear()
    last = [*network.modules()][-1]
    with last.register_full_backward_hook(lambda module, *_: fired.append(module)):
        outputs_and_gradients(network)
    assert fired == [last]
    with nn.modules.module.register_module_forward_hook(lambda module, *_: fired.append(module)):
        play(BOARDS)
    assert fired.count(last) == 2


class Doubled(ConvNetwork):
    def forward(self, boards):
        return tuple(2 * each for each in super().forward(boards))


class Shifted(AfterstateNetwork):
    def score(self, afterstates, legal):
        return super().score(afterstates, legal) + 1


def changed(network, path, value):
    parent, _, name = path.rpartition(".")
    setattr(network.get_submodule(parent), name, value)
    return network


def spectral():
    nn.utils.parametrizations.spectral_norm((network := afterstate()).first)
    return network.eval()


CHANGED = {
    "forward": lambda: conv(kind=Doubled),
    "score": lambda: afterstate(kind=Shifted),
    "activation": lambda: changed(conv(), "actor.1", nn.ReLU()),
    "slice": lambda: changed(conv(), "actor", conv(actor=(4,)).actor[:-1]),
    "padding": lambda: changed(conv(), "trunks.0.first.padding_mode", "circular"),
    "no bias": lambda: changed(afterstate(), "layers.0.bias", None),
    "patched": lambda: changed(conv(), "actor.1.forward", torch.sin),
    "parametrised": spectral,
    "float64": lambda: conv().double(),
    "bfloat16": lambda: afterstate(gains=True).bfloat16(),
}


@pytest.mark.parametrize("name", CHANGED)
def test_a_changed_network_computes_what_its_code_says(name):
    network = CHANGED[name]()
    found = outputs_and_gradients(network), player(network)(BOARDS)
    with without_kernels():
        expected = outputs_and_gradients(network), plain_player(network)(BOARDS)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


def test_one_key_turns_the_kernels_off_and_makes_another_run(tmp_path, monkeypatch):
    monkeypatch.setattr("twenty48.networks.kernels._enabled", True)  # restored afterwards
    folder = train(tmp_path, "+exp=runD", "steps=200", "kernels=true")
    monkeypatch.delattr("twenty48.networks.kernels.conv._trunk")
    monkeypatch.delattr("twenty48.networks.kernels.conv._FrozenTrunk")
    keys = {"games": 2, "first_seed": 0, "cutoff": None, "threads": 1, "out": None, "trusted": []}
    evaluate(EvaluateSettings(agent=str(folder), device="cpu", kernels=False, **keys))
    assert train(tmp_path, "+exp=runD", "steps=200", "kernels=false") != folder
    with pytest.raises(InputError, match="trains none"):
        plan(tmp_path, "+exp=teacher", "kernels=false")


def test_second_derivatives_are_refused_and_never_wrong():
    network = conv()
    with pytest.raises(InputError, match="kernels=false"):
        torch.autograd.grad(
            network(torch.tensor(BOARDS))[1].sum(), network.trunks.parameters(), create_graph=True
        )


def test_tanh_is_numpys_and_saturates_exactly():
    sizes = np.float32([0, *np.geomspace(1e-6, 1e30, 1000), *np.linspace(0, 12, 10_000), np.inf, np.nan])
    inputs = np.stack([sizes, -sizes])
    activate(TANH, found := inputs.copy(), np.zeros_like(sizes))
    np.testing.assert_allclose(found, np.tanh(inputs.astype(float)), rtol=5e-7)
    assert (abs(found[:, sizes > 9]) == 1).all()


@pytest.mark.parametrize("shape", [(1, 1, 64), (5, 64, 128), (1100, 200, 167)])
def test_a_sparse_product_is_numpys_on_any_number_of_threads(shape):
    random = np.random.default_rng(0)
    left = np.maximum(random.standard_normal(shape[:2], np.float32), 0)
    right = random.standard_normal(shape[1:], np.float32)
    found = product(left, right)
    np.testing.assert_allclose(found, left @ right, atol=1e-4)
    set_threads(2)
    np.testing.assert_array_equal(product(np.asfortranarray(left), np.asfortranarray(right)), found)
