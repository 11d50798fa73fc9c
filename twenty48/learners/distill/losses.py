"""What a student is trained to do."""

from functools import reduce

import numpy as np
import torch

from twenty48.data.rows import Rows, regrets
from twenty48.game.batch import legal_moves
from twenty48.learners.distill.settings import Loss
from twenty48.learners.distill.student import AfterstateStudent, Student
from twenty48.networks.contract import MASKED

_MOST_REGRET = 0.1  # as a share of the best value
LOGGED = ("loss", "policy_loss", "value_loss", "agreement")


def policy_targets(rows: Rows, behind: np.ndarray, settings: Loss) -> np.ndarray:
    """Probabilities [N, 4]. A row with neither regrets nor chances has only its move to go by."""
    hard = np.eye(4, dtype=np.float32).take(rows.moves, axis=0)
    if settings.targets == "hard":
        return hard
    weights = np.fmax(np.exp(-np.minimum(behind, 40)), hard)
    given = np.flatnonzero(rows.chances.view(np.uint64))
    weights[given] = rows.chances[given]
    return weights / reduce(np.add, weights.T)[:, None]


def value_targets(rows: Rows, settings: Loss) -> np.ndarray:
    if settings.value_target == "action_values":
        return rows.values
    return np.where(np.eye(4, dtype=bool)[rows.played], rows.returns[:, None], np.float32(np.nan))


def losses(student: Student, rows: Rows, settings: Loss) -> dict[str, torch.Tensor]:
    boards = student.view(rows.boards)
    logits, values = student(student.tensor(boards))
    behind = regrets(rows.values, settings.temperature)
    illegal = student.tensor(~legal_moves(boards))
    targets = student.tensor(policy_targets(rows, behind, settings))
    costs = None
    if settings.regret_weight:
        most = _MOST_REGRET / settings.temperature
        costs = settings.regret_weight * student.tensor(behind).nan_to_num().clamp(max=most)

    def ranking_loss(logits: torch.Tensor) -> torch.Tensor:
        logs = logits.masked_fill(illegal, MASKED).log_softmax(dim=1)
        each = -targets * logs if costs is None else costs * logs.exp() - targets * logs
        return each.sum(dim=1).mean()

    chosen = logits.masked_fill(illegal, MASKED).argmax(dim=1)
    agreement, policy = (chosen == student.tensor(rows.moves)).float().mean(), ranking_loss(logits)
    value = policy.new_zeros(())
    if settings.value_weight:
        value = student.value_loss(values, boards, student.tensor(value_targets(rows, settings)))
        ranks = settings.value_ranking and settings.value_target != "returns" and student.spec.logit_share
        if ranks and isinstance(student, AfterstateStudent) and student.spec.relative_values:
            value = value + settings.value_ranking * ranking_loss(student.value_logits(values))
    return dict(zip(LOGGED, (policy + settings.value_weight * value, policy, value, agreement), strict=True))
