"""Agents as ONNX files."""

import numpy as np
import onnxruntime
import pytest
import torch

import twenty48
from tests import reference
from twenty48.commands.export import ExportSettings, export
from twenty48.core.errors import InputError
from twenty48.game import batch
from twenty48.game.settings import Game
from twenty48.learners.distill.agent import StudentAgent
from twenty48.learners.distill.settings import StudentSpec
from twenty48.learners.distill.student import as_student
from twenty48.networks import onnx_export
from twenty48.networks.agent import NetworkAgent
from twenty48.networks.conv import ConvNetwork

SMALLER = Game(rows=4, columns=3)
BOARDS = np.concatenate([reference.random_boards(300, largest=each) for each in (2, 9, 16)])
BOARDS = BOARDS[batch.legal_moves(BOARDS).any(axis=1)]


def test_the_shipped_student_plays_with_onnxruntime_alone(tmp_path, capsys):
    export(ExportSettings(agent="student", out=(out := tmp_path / "student.onnx"), trusted=[]))
    assert "of real boards" in capsys.readouterr().out and b"twenty48/" not in out.read_bytes()
    logits, moves = onnxruntime.InferenceSession(out).run(None, {"boards": BOARDS})
    agent, legal = twenty48.load("student"), batch.legal_moves(BOARDS)
    np.testing.assert_allclose(logits[legal], agent.preferences(BOARDS)[legal], atol=1e-2)
    assert (logits[~legal] == -1e8).all() and (moves == agent.act(BOARDS)).mean() > 0.995


class Own(torch.nn.Linear):
    def __init__(self):
        super().__init__(16, 5)

    def forward(self, boards):
        outputs = super().forward(boards.flatten(1).float())
        return outputs[:, :4], outputs[:, 4]


class WithNumPy(Own):
    def forward(self, boards):
        return super().forward(torch.from_numpy(boards.numpy() // 2))


def transformer():
    network = {
        "_target_": "twenty48.networks.transformer.BoardTransformer",
        "width": 8,
        "blocks": 1,
        "heads": 2,
    }
    spec = StudentSpec(network=network | {"published": True}, canonical=True)
    return StudentAgent(as_student(spec, spec.network.build()).eval())


AGENTS = {
    "published": lambda: NetworkAgent(
        ConvNetwork(SMALLER, channels=4, features=8, actor=[8], critic=[], actor_gain=3), SMALLER
    ),
    "transformer": transformer,
    "own": lambda: NetworkAgent(Own()),
}


@pytest.mark.parametrize("name", AGENTS)
def test_networks_are_exported(name):
    torch.manual_seed(0)
    agent = AGENTS[name]()
    assert min(onnx_export.agreements(agent, onnx_export.exported(agent)).values()) > 0.995


def test_the_shipped_ppo_has_its_logits_in_tensor_form():
    agent, legal = twenty48.load("ppo"), batch.legal_moves(BOARDS)
    np.testing.assert_allclose(
        agent.traceable()(torch.tensor(BOARDS)).detach()[legal], agent.preferences(BOARDS)[legal], atol=1e-2
    )


def test_an_export_that_plays_otherwise_is_not_written(tmp_path, monkeypatch):
    torch.manual_seed(0)
    other = onnx_export.exported(NetworkAgent(Own()))
    monkeypatch.setattr(onnx_export, "exported", lambda agent: other)
    monkeypatch.setattr(ExportSettings, "load", lambda self: NetworkAgent(Own()))
    with pytest.raises(InputError, match="move on only"):
        export(ExportSettings(agent="any", out=tmp_path / "a.onnx", trusted=[]))
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize(
    ("agent", "why"),
    [
        (lambda: twenty48.load("expectimax"), "without search"),
        (lambda: NetworkAgent(WithNumPy()), "operations alone"),
    ],
)
def test_what_cannot_be_exported_gets_one_line(agent, why):
    with pytest.raises(InputError, match=why) as refusal:
        onnx_export.exported(agent())
    assert "\n" not in str(refusal.value)
