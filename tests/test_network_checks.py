"""Users' networks: what is refused before training, and what trains, saves and plays."""

import numpy as np
import pytest
import torch
from torch import nn

import twenty48
from tests.commands import plan, train
from twenty48.core.errors import InputError
from twenty48.game.boards import sample_boards
from twenty48.game.settings import STANDARD
from twenty48.networks.contract import Network


class Own(nn.Module):
    def __init__(self):
        super().__init__()
        self.last = nn.Linear(16, 5)
        nn.init.zeros_(self.last.weight)  # it must hide no fault

    def hidden(self, cells):
        return cells

    def forward(self, boards):
        outputs = self.last(self.hidden(boards.flatten(1).to(self.last.weight.dtype))).float()
        return outputs[:, :4], outputs[:, 4]


class Projected(Own):
    def __init__(self):
        super().__init__()
        self.projection = torch.randn(16, 16)

    def hidden(self, cells):
        return cells @ self.projection


class Attending(Own):
    def __init__(self):
        super().__init__()
        self.attention = nn.TransformerEncoderLayer(4, 1, 8)

    def hidden(self, cells):
        return self.attention(cells.view(-1, 4, 4)).flatten(1)


class Remembering(Own):
    memory = 0

    def hidden(self, cells):
        self.memory = self.memory / 2 + cells.mean()
        return cells + self.memory


class SixteenClasses(Own):
    def hidden(self, cells):
        return nn.functional.one_hot(cells.long(), 16).sum(dim=1).float()


def huge():
    return nn.Linear(2**15, 2**15, device="meta")


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("Projected", "each time it is loaded.*register_buffer"),
        ("Attending", "affect each other.*batch_first"),
        ("Remembering", "no state between calls"),
        ("SixteenClasses", "exponents up to 17.*smaller than num_classes"),
        ("huge", "over 1,000,000,000 parameters"),
    ],
)
def test_a_network_that_would_give_wrong_results_is_refused(name, fault):
    with pytest.raises(InputError, match=fault):
        Network({"_target_": f"{__name__}.{name}"}).check(STANDARD)


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        (
            "+exp=reflex_first_stage budget=full network.width=8184 network.blocks=64",
            "1,000,000,000 parameters",
        ),
        ("+exp=labels labels.crowded.starts=10000 labels.crowded.moves=10000", "rows to a shard"),
    ],
)
def test_what_no_memory_holds_is_refused_at_once(words, fault, tmp_path):
    with pytest.raises(InputError, match=fault):
        plan(tmp_path, *words.split())


class Deeper(Own):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(16, 16)

    def hidden(self, cells):
        return self.first(cells).tanh()


def compiled():
    return torch.compile(Deeper(), backend="aot_eager", dynamic=True)


def in_bfloat16():
    return Own().bfloat16()


def with_our_names():
    network = Own()
    network.frozen, network.frozen_logits, network.traceable = False, nn.Identity(), True
    return network


@pytest.mark.parametrize("name", ["compiled", "in_bfloat16", "with_our_names"])
def test_an_unusual_network_trains_saves_and_plays(name, tmp_path):
    (tmp_path / "conf/network").mkdir(parents=True)
    (tmp_path / "conf/network/own.yaml").write_text(f"_target_: {__name__}.{name}")
    folder = train(tmp_path, "+exp=runD", "network=own", "steps=200", conf=tmp_path / "conf")
    preferences = twenty48.load(folder, trusted=[__name__]).preferences(sample_boards(3))
    assert len(np.unique(preferences)) > 4  # its weights have left zero


class Sized(Own):
    def __init__(self, game):
        super().__init__()
        self.last = nn.Linear(game.cells, 5)


def test_a_network_learns_the_size_of_the_board_from_its_parameter_game(tmp_path):
    (tmp_path / "conf/network").mkdir(parents=True)
    for name in ("Own", "Sized"):
        (tmp_path / f"conf/network/{name}.yaml").write_text(f"_target_: {__name__}.{name}")
    words = ["+exp=runD", "game=4x3", "steps=200"]
    with pytest.raises(InputError, match=r"The game is 4x3.*a parameter named game"):
        plan(tmp_path, *words, "network=Own", conf=tmp_path / "conf")
    agent = twenty48.load(
        train(tmp_path, *words, "network=Sized", conf=tmp_path / "conf"), trusted=[__name__]
    )
    assert agent.game.shape == (4, 3) and agent.network.last.in_features == 12
