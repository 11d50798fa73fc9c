"""A network as a student: its view of the boards, and what its value output means."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from twenty48.data.rows import SMALLEST_VALUE
from twenty48.game.batch import legal_moves, tile_sums
from twenty48.game.downgrading import downgraded
from twenty48.game.move_features import pending_score, spawn_outcomes
from twenty48.game.symmetry import TRANSFORMED_MOVE
from twenty48.learners.distill.settings import StudentSpec
from twenty48.networks import features
from twenty48.networks.afterstate import AfterstateNetwork
from twenty48.networks.contract import OnArrays, Traceable, on_arrays, traceable
from twenty48.networks.weights import load_module, rebuild
from twenty48.search.expectimax import ValueFunction
from twenty48.storage.files import Arrays


class Output(NamedTuple):
    logits: torch.Tensor  # [N, 4], not yet masked
    values: torch.Tensor  # in the student's own units, for its `value_loss`


class Student(nn.Module, ABC):
    def __init__(self, spec: StudentSpec, net: nn.Module) -> None:
        super().__init__()
        self.spec, self.net = spec, net

    def view(self, boards: np.ndarray) -> np.ndarray:
        """The boards as the other methods should be given them."""
        return downgraded(boards, self.spec.objective.downgrade_exponent) if self.spec.downgrade else boards

    @abstractmethod
    def forward(self, boards: torch.Tensor) -> Output: ...

    @abstractmethod
    def value_loss(self, values: torch.Tensor, boards: np.ndarray, targets: torch.Tensor) -> torch.Tensor:
        """The mean loss against action values [N, 4] in points, which are NaN where unknown."""

    @abstractmethod
    def value_function(self) -> ValueFunction:
        """For a search, in points, until the weights change."""

    def value_logits(self, values: torch.Tensor) -> torch.Tensor | None:
        """[N, 4]: the moves' values in the units of the logits, if this kind of student has them so."""
        return None

    def start_values(self, boards: np.ndarray, targets: torch.Tensor) -> None:
        """Start the value head near a sample of its targets, if this kind of student gains from it."""

    def frozen_logits(self) -> OnArrays:
        """The logits of `forward`, until the weights change."""
        return on_arrays(self, lambda boards: self(boards).logits)

    def traceable(self) -> Traceable:
        """`view` and then the logits of `forward`, in tensor operations alone."""
        logits, exponent = self._traceable(), self.spec.objective.downgrade_exponent
        return (
            (lambda boards: logits(features.downgraded(boards, exponent))) if self.spec.downgrade else logits
        )

    def _traceable(self) -> Traceable:
        return traceable(self.net)

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(next(self.parameters()).device)


class AfterstateStudent(Student):
    """A logit and a value for each afterstate.

    Moves differ by a hundredth of their value, and the logits know those differences already. So a value is
    a level, learned for each sum of tiles, times a factor from the logit, which a second output corrects.
    """

    LEVEL_POINTS, CORRECTION = 100_000, 0.02  # for a unit of a level, and of the second output
    LEVELS, SUM_PER_LEVEL = 512, 128
    TOLERANCE = 0.03  # the error in a value's logarithm beyond which its loss grows linearly
    OFFSET_POINTS = 4000  # for a unit of the second output, in earlier students without `relative_values`

    net: AfterstateNetwork

    def __init__(self, spec: StudentSpec, net: AfterstateNetwork) -> None:
        super().__init__(spec, net)
        net.canonical |= spec.canonical
        self.levels = nn.Parameter(torch.ones(self.LEVELS))

    def forward(self, boards: torch.Tensor) -> Output:
        after, _, legal = features.afterstates(boards)
        outputs = self.net.score(after.flatten(0, 1), legal.flatten()).view(-1, 4, 2).float()
        return Output(outputs[..., 0], outputs)

    def frozen_logits(self) -> OnArrays:
        return self.net.frozen_logits()

    def value_logits(self, values: torch.Tensor) -> torch.Tensor | None:
        if not (self.spec.relative_values and self.spec.logit_share):
            return None
        return values[..., 0].detach() + self.CORRECTION / self.spec.logit_share * values[..., 1]

    def _level_index(self, boards: np.ndarray) -> torch.Tensor:
        return self.tensor(np.minimum(tile_sums(boards) // self.SUM_PER_LEVEL, self.LEVELS - 1))

    def _learned(self, outputs: torch.Tensor, boards: np.ndarray) -> torch.Tensor:
        """Values [N, M] without the pending score, from outputs [N, M, 2] for afterstates of these boards."""
        level = self.LEVEL_POINTS * self.levels.index_select(0, self._level_index(boards))[:, None]
        # Detached, or the value loss would bend the policy to fit what all moves have in common.
        logits, corrections = outputs[..., 0].detach(), outputs[..., 1]
        if not self.spec.relative_values:
            return level + self.OFFSET_POINTS * corrections
        return level.abs() * (self.spec.logit_share * logits + self.CORRECTION * corrections).exp()

    def _pending(self, boards: np.ndarray) -> torch.Tensor | int:
        """[N, 1]: the part of a value in the game's points that is as good as earned, so is not learned."""
        return 0 if self.spec.objective.move_reward else self.tensor(pending_score(boards))[:, None]

    def _log_errors(self, outputs: torch.Tensor, boards: np.ndarray, targets: torch.Tensor) -> torch.Tensor:
        """0 where the target is unknown."""
        wanted = (targets.nan_to_num() - self._pending(boards)).clamp(min=SMALLEST_VALUE)
        return ~targets.isnan() * (self._learned(outputs, boards).clamp(min=1) / wanted).log()

    @torch.no_grad()
    def start_values(self, boards: np.ndarray, targets: torch.Tensor) -> None:
        errors = self._log_errors(self(self.tensor(boards)).values, boards, targets)
        if (known := ~targets.isnan()).any():
            index = self._level_index(boards)[:, None].expand(-1, 4)[known]
            overall = errors[known].mean().expand(self.LEVELS)
            self.levels.div_(overall.scatter_reduce(0, index, errors[known], "mean").exp())

    def value_loss(self, values: torch.Tensor, boards: np.ndarray, targets: torch.Tensor) -> torch.Tensor:
        errors = self._log_errors(values, boards, targets)
        return _huber(errors / self.TOLERANCE).sum() / (3 * len(boards))  # about three moves are legal

    def value_function(self) -> ValueFunction:
        score = self.net.frozen_score()
        return lambda afterstates: self.points(score(afterstates), afterstates)

    @torch.inference_mode()
    def points(self, outputs: np.ndarray, afterstates: np.ndarray) -> np.ndarray:
        """The values [M] of afterstates, from the network's outputs [M, 2] for them."""
        learned = self._learned(self.tensor(outputs)[:, None], afterstates)
        return (self._pending(afterstates) + learned)[:, 0].cpu().numpy()


class BoardStudent(Student):
    """Any network. Its value output is log(1 + the board's value) / 10."""

    LOG_SCALE = 10

    def forward(self, boards: torch.Tensor) -> Output:
        return Output(*(each.float() for each in self._oriented(self.net, boards)[:2]))

    def _traceable(self) -> Traceable:
        logits = traceable(self.net)
        return lambda boards: self._oriented(lambda turned: [logits(turned)], boards)[0]

    def _oriented(
        self, net: Callable[..., Sequence[torch.Tensor]], boards: torch.Tensor
    ) -> Sequence[torch.Tensor]:
        """A canonical student turns the boards for its network, and turns the logits back."""
        if not self.spec.canonical:
            return net(boards)
        symmetries = features.symmetries(boards)
        logits, *others = net(features.turned(boards, symmetries))
        return logits.gather(1, self.tensor(TRANSFORMED_MOVE)[symmetries]), *others

    def value_loss(self, values: torch.Tensor, boards: np.ndarray, targets: torch.Tensor) -> torch.Tensor:
        best = targets.nan_to_num().amax(dim=1).clamp(min=0)
        return (_huber(values - best.log1p() / self.LOG_SCALE) * ~targets.isnan().all(dim=1)).mean()

    def value_function(self) -> ValueFunction:
        return self._afterstate_values

    def _afterstate_values(self, boards: np.ndarray) -> np.ndarray:
        outcomes, origins, chances = spawn_outcomes(boards)
        logs = on_arrays(self, lambda part: self(part).values)(outcomes)
        values = np.expm1(self.LOG_SCALE * logs.astype(float)) * legal_moves(outcomes).any(axis=1)
        return np.bincount(origins, chances * values, len(boards)).astype(np.float32)


def as_student(spec: StudentSpec, net: nn.Module) -> Student:
    """A network whose outputs depend on the afterstate alone can learn a value for each move."""
    if type(net).forward is not AfterstateNetwork.forward or net.downgrade_exponent:
        return BoardStudent(spec, net)
    if net.by_gain is not None or net.levels is not None:
        return BoardStudent(spec, net)
    return AfterstateStudent(spec, cast(AfterstateNetwork, net))


def load_student(spec: StudentSpec, arrays: Arrays) -> Student:
    own = {name.removeprefix("net."): array for name, array in arrays.items() if name.startswith("net.")}
    student = as_student(spec, rebuild(spec.network, own))
    load_module(student, arrays)
    return student.eval()


def _huber(errors: torch.Tensor) -> torch.Tensor:
    return functional.huber_loss(errors, torch.zeros_like(errors), reduction="none")
