"""A network as a student: its view of the boards, and what its value output means."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from twenty48.data.rows import SMALLEST_VALUE
from twenty48.game.batch import legal_moves
from twenty48.game.downgrading import downgraded
from twenty48.game.move_features import spawn_outcomes
from twenty48.game.settings import STANDARD
from twenty48.learners.distill.settings import StudentSpec
from twenty48.networks import features
from twenty48.networks.afterstate import AfterstateNetwork
from twenty48.networks.contract import OnArrays, Traceable, logits_player, on_arrays, traceable
from twenty48.networks.devices import uploaded
from twenty48.networks.kernels.switch import is_as_shipped
from twenty48.networks.weights import load_module, rebuild
from twenty48.storage.files import Arrays


class Student(nn.Module):
    """Any network. Its value output is log(1 + the board's value) / 10."""

    LOG_SCALE = 10

    def __init__(self, spec: StudentSpec, net: nn.Module) -> None:
        super().__init__()
        self.spec, self.net, self.turns_boards = spec, net, spec.canonical

    def view(self, boards: np.ndarray) -> np.ndarray:
        """The boards as the other methods should be given them."""
        return downgraded(boards, self.spec.objective.downgrade_exponent) if self.spec.downgrade else boards

    def forward(self, boards: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [N, 4], not yet masked, and values in the student's own units.

        Play calls this by its name, so that `compile` affects training alone: play's batches shrink.
        """
        logits, values, *_ = self._oriented(self.net, boards)
        return logits.float(), values.float()

    def _oriented(self, net: Callable[..., Sequence[Tensor]], boards: Tensor) -> Sequence[Tensor]:
        """A canonical student turns the boards for its network, and turns the logits back."""
        if not self.turns_boards:
            return net(boards)
        symmetries = features.symmetries(boards)
        logits, *others = net(features.turned(boards, symmetries))
        return logits.gather(1, features.turned_moves(symmetries)), *others

    def value_loss(self, values: Tensor, boards: Tensor, targets: Tensor) -> Tensor:
        """The mean loss against action values [N, 4] in points, which are NaN where unknown."""
        best = targets.nan_to_num().amax(dim=1).clamp(min=0)
        return (_huber(values - best.log1p() / self.LOG_SCALE) * ~targets.isnan().all(dim=1)).mean()

    def value_function(self) -> OnArrays:
        """Of afterstates, in points, until the weights change."""
        return self._mean_over_spawns

    def _mean_over_spawns(self, afterstates: np.ndarray) -> np.ndarray:
        outcomes, origins, chances = spawn_outcomes(afterstates, self.spec.game)
        logs = on_arrays(self, lambda part: self.forward(part)[1])(outcomes)
        values = np.expm1(self.LOG_SCALE * logs.astype(float)) * legal_moves(outcomes).any(axis=1)
        return np.bincount(origins, chances * values, len(afterstates)).astype(np.float32)

    def frozen_logits(self) -> OnArrays:
        """The logits of `forward`, until the weights change."""
        return on_arrays(self, lambda boards: self.forward(boards)[0])

    def traceable(self) -> Traceable:
        """`view` and then the logits of `forward`, in tensor operations alone."""
        net, exponent = traceable(self.net), self.spec.objective.downgrade_exponent

        def logits(boards: Tensor) -> Tensor:
            seen = features.downgraded(boards, exponent) if self.spec.downgrade else boards
            return self._oriented(lambda turned: [net(turned)], seen)[0]

        return logits

    def tensor(self, array: np.ndarray) -> Tensor:
        return uploaded(array, next(self.parameters()).device)


class AfterstateStudent(Student):
    """A logit and a value for each afterstate.

    Moves differ by a hundredth of their value, and the logits know those differences already. So a value is
    a level, learned for each sum of tiles, times a factor from the logit, which a second output corrects.
    """

    # Points and sums of tiles are those of a 4x4 board. Each cell fewer halves them.
    LEVEL_POINTS, CORRECTION = 100_000, 0.02  # for a unit of a level, and of the second output
    LEVELS, SUM_PER_LEVEL = 512, 128
    TOLERANCE = 0.03  # the error in a value's logarithm beyond which its loss grows linearly
    OFFSET_POINTS = 4000  # for a unit of the second output, in earlier students without `relative_values`

    net: AfterstateNetwork

    def __init__(self, spec: StudentSpec, net: AfterstateNetwork) -> None:
        super().__init__(spec, net)
        net.canonical |= spec.canonical
        self.turns_boards = False  # its network turns each afterstate
        self.levels = nn.Parameter(torch.ones(self.LEVELS))
        scale = 0.5 ** (STANDARD.cells - spec.game.cells)
        self._level_points, self._smallest_value = scale * self.LEVEL_POINTS, scale * SMALLEST_VALUE
        self._sum_per_level = max(2, int(scale * self.SUM_PER_LEVEL))

    def forward(self, boards: Tensor) -> tuple[Tensor, Tensor]:
        after, _, legal = features.afterstates(boards)
        outputs = self.net.score(after.flatten(0, 1), legal.flatten()).view(-1, 4, 2).float()
        return outputs[..., 0], outputs

    def frozen_logits(self) -> OnArrays:
        return logits_player(self.net) if is_as_shipped(self.net) else super().frozen_logits()

    def value_logits(self, values: Tensor) -> Tensor:
        """[N, 4]: the moves' values in the units of the logits."""
        return values[..., 0].detach() + self.CORRECTION / self.spec.logit_share * values[..., 1]

    def _level_index(self, boards: Tensor) -> Tensor:
        return (features.tile_sums(boards) // self._sum_per_level).clamp(max=self.LEVELS - 1)

    def _learned(self, outputs: Tensor, boards: Tensor) -> Tensor:
        """Values [N, M] without the pending score, from outputs [N, M, 2] for afterstates of these boards."""
        level = self._level_points * self.levels.index_select(0, self._level_index(boards))[:, None]
        # Detached, or the value loss would bend the policy to fit what all moves have in common.
        logits, corrections = outputs[..., 0].detach(), outputs[..., 1]
        if not self.spec.relative_values:
            return level + self.OFFSET_POINTS * corrections
        return level.abs() * (self.spec.logit_share * logits + self.CORRECTION * corrections).exp()

    def _pending(self, boards: Tensor) -> Tensor | int:
        """[N, 1]: the part of a value in the game's points that is as good as earned, so is not learned."""
        return 0 if self.spec.objective.move_reward else features.pending_score(boards)[:, None]

    def _log_errors(self, outputs: Tensor, boards: Tensor, targets: Tensor) -> Tensor:
        """0 where the target is unknown."""
        wanted = (targets.nan_to_num() - self._pending(boards)).clamp(min=self._smallest_value)
        return ~targets.isnan() * (self._learned(outputs, boards).clamp(min=1) / wanted).log()

    @torch.no_grad()
    def start_values(self, boards: Tensor, targets: Tensor) -> None:
        """Start the levels near a sample of the targets."""
        errors = self._log_errors(self.forward(boards)[1], boards, targets)
        if (known := ~targets.isnan()).any():
            index = self._level_index(boards)[:, None].expand(-1, 4)[known]
            overall = errors[known].mean().expand(self.LEVELS)
            self.levels.div_(overall.scatter_reduce(0, index, errors[known], "mean").exp())

    def value_loss(self, values: Tensor, boards: Tensor, targets: Tensor) -> Tensor:
        errors = self._log_errors(values, boards, targets)
        return _huber(errors / self.TOLERANCE).sum() / (3 * len(boards))  # about three moves are legal

    def value_function(self) -> OnArrays:
        score = self.net.frozen_score()
        return lambda afterstates: self.points(score(afterstates), afterstates)

    @torch.inference_mode()
    def points(self, outputs: np.ndarray, afterstates: np.ndarray) -> np.ndarray:
        """The values [M] of afterstates, from the network's outputs [M, 2] for them."""
        boards = self.tensor(afterstates)
        return (
            (self._pending(boards) + self._learned(self.tensor(outputs)[:, None], boards))[:, 0].cpu().numpy()
        )


def as_student(spec: StudentSpec, net: nn.Module) -> Student:
    """A network whose outputs depend on the afterstate alone can learn a value for each move."""
    if isinstance(net, AfterstateNetwork) and type(net).forward is AfterstateNetwork.forward:
        by_afterstate_alone = not net.downgrade_exponent and net.by_gain is None and net.levels is None
        return (AfterstateStudent if by_afterstate_alone else Student)(spec, net)
    return Student(spec, net)


def load_student(spec: StudentSpec, arrays: Arrays) -> Student:
    own = {name.removeprefix("net."): array for name, array in arrays.items() if name.startswith("net.")}
    # The weights tell the kind: up to 0.4.0, a subclass with its own `forward` made an afterstate student.
    kind: Callable[..., Student] = AfterstateStudent if "levels" in arrays else Student
    student = kind(spec, rebuild(spec.network, own, spec.game))
    load_module(student, arrays)
    return student.eval()


def _huber(errors: Tensor) -> Tensor:
    return functional.huber_loss(errors, torch.zeros_like(errors), reduction="none")
