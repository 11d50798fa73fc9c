"""An agent as one ONNX file, which is checked against the agent."""

import io
import logging
import warnings
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
import torch
from torch import Tensor, nn

from twenty48.core.errors import InputError
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.games import timesteps
from twenty48.game.batch import legal_moves
from twenty48.game.boards import MAX_EXPONENT, sample_boards
from twenty48.game.settings import Game
from twenty48.networks import features
from twenty48.networks.contract import MASKED
from twenty48.networks.kernels import without_kernels

LEAST_AGREEMENT = 0.995

_BOARDS, _GAMES = 2000, 4


class _Graph(nn.Module):
    def __init__(self, agent: Agent) -> None:
        super().__init__()
        self.modules_in_use = nn.ModuleList(
            each for each in vars(agent).values() if isinstance(each, nn.Module)
        )
        self.logits = agent.traceable()  # type: ignore[attr-defined]

    def forward(self, boards: Tensor) -> tuple[Tensor, Tensor]:
        _, _, legal = features.afterstates(boards)
        logits = torch.where(legal, self.logits(boards).float(), MASKED)
        return logits, logits.argmax(dim=1)


def exported(agent: Agent) -> bytes:
    if not hasattr(agent, "traceable"):
        raise InputError(
            f"only a network that plays without search can be exported, and this is a {type(agent).__name__}"
        )
    graph, example = _Graph(agent).eval(), torch.from_numpy(sample_boards(3, agent.game_to_play()))
    logging.disable(logging.ERROR)
    try:
        with (
            without_kernels(),
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
        ):
            graph(example)  # it makes the tables of slides: Numba cannot start while torch traces
            program = torch.onnx.export(
                graph,
                (example,),
                input_names=["boards"],
                output_names=["logits", "move"],
                dynamic_shapes=({0: "N"},),
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0][:200]
        raise InputError(
            f"its network must use torch's operations alone, on any number of boards: {cause}"
        ) from None
    finally:
        logging.disable(logging.NOTSET)
    assert program
    model: Any = program.model_proto
    for part in (model, model.graph, *model.graph.node, *model.graph.value_info, *model.graph.initializer):
        part.ClearField("metadata_props")  # they hold tracebacks, with this machine's paths
    return model.SerializeToString()


def agreements(agent: Agent, model: bytes) -> dict[str, float]:
    """The share of boards of each kind on which the model makes the agent's move."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    shares, game = {}, agent.game_to_play()
    for kind, boards in {"real": _real_boards(agent, game), "random": _random_boards(game)}.items():
        try:
            session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
            parts = np.split(boards, [1, *range(250, len(boards), 250)])
            moves = np.concatenate([session.run(["move"], {"boards": part})[0] for part in parts])
        except Exception as error:  # its errors share no narrower class
            raise InputError(
                f"onnxruntime cannot run its network: {' '.join(str(error).split())[:200]}"
            ) from None
        shares[kind] = float(np.mean(moves == agent.act(boards)))
    return shares


def _real_boards(agent: Agent, game: Game) -> np.ndarray:
    """From every stage of a few games."""
    boards = np.concatenate([step.boards for step in timesteps(agent.choose, np.arange(_GAMES), game=game)])
    return boards[:: -(-len(boards) // _BOARDS)].copy()


def _random_boards(game: Game) -> np.ndarray:
    random = np.random.default_rng(0)
    limits = random.integers(4, MAX_EXPONENT + 2, size=(_BOARDS, 1, 1))
    boards = random.integers(limits, size=(_BOARDS, *game.shape))
    boards = (boards * (random.random(boards.shape) < 0.8)).astype(np.uint8)
    return boards[legal_moves(boards).any(axis=1)]
