"""The two kinds of student, behind one interface that takes boards as NumPy arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from twenty48.config.distill import AfterstateShape, StudentSpec, TransformerShape
from twenty48.game.batch import afterstates, legal_moves
from twenty48.game.boards import tile_values
from twenty48.game.canonical import canonical_symmetries
from twenty48.game.move_features import move_features, pending_score, spawn_outcomes
from twenty48.game.symmetry import TURNED_MOVE, turn
from twenty48.nets.afterstate import AfterstateNet
from twenty48.nets.transformer import BoardTransformer


class Output(NamedTuple):
    logits: torch.Tensor  # [N, 4], not yet masked
    values: torch.Tensor  # in the student's own units, for its `value_loss`


class Student(nn.Module, ABC):
    @abstractmethod
    def forward(self, boards: np.ndarray) -> Output: ...

    @abstractmethod
    def value_loss(self, values: torch.Tensor, boards: np.ndarray, targets: torch.Tensor) -> torch.Tensor:
        """The mean loss against action values [N, 4] in points, which are NaN where unknown."""

    @abstractmethod
    def afterstate_values(self, boards: np.ndarray) -> np.ndarray:
        """The value function for a search, in points."""

    def compile_training(self) -> None:
        """Use `torch.compile`, if this kind of student gains from it."""

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(next(self.parameters()).device)


class AfterstateStudent(Student):
    """A logit and a value for each afterstate.

    Moves differ by a hundredth of their value, so the network gives only that part. The rest is the same
    for all moves: the pending score, and a level that is learned for each sum of tiles.
    """

    POINTS, LEVEL_POINTS = 4000, 100_000  # for a unit of the output, and of a level
    LEVELS, SUM_PER_LEVEL = 512, 128

    def __init__(self, shape: AfterstateShape, canonical: bool) -> None:
        super().__init__()
        self.net = AfterstateNet(shape.widths, 2, canonical=canonical)
        self.levels = nn.Parameter(torch.ones(self.LEVELS))

    def forward(self, boards: np.ndarray) -> Output:
        return Output(*self.net.per_move(afterstates(boards)).float().unbind(dim=2))

    def _common_value(self, boards: np.ndarray) -> torch.Tensor:
        level = np.minimum(tile_values(boards).sum(axis=(1, 2)) // self.SUM_PER_LEVEL, self.LEVELS - 1)
        return self.tensor(pending_score(boards)) + self.LEVEL_POINTS * self.levels.index_select(
            0, self.tensor(level)
        )

    def value_loss(self, values: torch.Tensor, boards: np.ndarray, targets: torch.Tensor) -> torch.Tensor:
        known = ~targets.isnan()
        errors = known * (values + (self._common_value(boards)[:, None] - targets.nan_to_num()) / self.POINTS)
        shared = errors.sum(dim=1, keepdim=True) / known.sum(dim=1, keepdim=True).clamp(min=1)
        # Search needs the differences between moves far more than their mean.
        return (_huber(16 * known * (errors - shared)).sum() / 8 + _huber(shared / 4).sum()) / len(boards)

    def afterstate_values(self, boards: np.ndarray) -> np.ndarray:
        return (self._common_value(boards) + self.POINTS * self.net(boards)[:, 1]).cpu().numpy()


class TransformerStudent(Student):
    """Four logits, and log(1 + the board's value) / 10."""

    LOG_SCALE = 10
    BOARDS_AT_ONCE = 1024

    def __init__(self, shape: TransformerShape, canonical: bool) -> None:
        super().__init__()
        self.net, self.canonical = BoardTransformer(shape), canonical
        self._training_forward: Callable[..., tuple[torch.Tensor, torch.Tensor]] = self.net.forward

    def compile_training(self) -> None:
        self._training_forward = torch.compile(self.net.forward)  # play stays eager: its batches shrink

    def forward(self, boards: np.ndarray) -> Output:
        symmetries = canonical_symmetries(boards) if self.canonical else np.zeros(len(boards), np.int64)
        turned = turn(boards, symmetries)
        forward = self._training_forward if self.training else self.net
        logits, values = forward(self.tensor(turned), self.tensor(move_features(turned)))
        return Output(logits.float().gather(1, self.tensor(TURNED_MOVE[symmetries])), values.float())

    def value_loss(self, values: torch.Tensor, boards: np.ndarray, targets: torch.Tensor) -> torch.Tensor:
        best = targets.nan_to_num().amax(dim=1).clamp(min=0)
        return (_huber(values - best.log1p() / self.LOG_SCALE) * ~targets.isnan().all(dim=1)).mean()

    def afterstate_values(self, boards: np.ndarray) -> np.ndarray:
        outcomes, origins, chances = spawn_outcomes(boards)
        parts = np.split(outcomes, range(self.BOARDS_AT_ONCE, len(outcomes), self.BOARDS_AT_ONCE))
        logs = np.concatenate([self(part).values.cpu().numpy() for part in parts])
        values = np.expm1(self.LOG_SCALE * logs.astype(float)) * legal_moves(outcomes).any(axis=1)
        return np.bincount(origins, chances * values, len(boards)).astype(np.float32)


def build_student(spec: StudentSpec) -> Student:
    if isinstance(spec.network, AfterstateShape):
        return AfterstateStudent(spec.network, spec.canonical)
    return TransformerStudent(spec.network, spec.canonical)


def _huber(errors: torch.Tensor) -> torch.Tensor:
    return functional.huber_loss(errors, torch.zeros_like(errors), reduction="none")
