"""What a student is trained to do."""

from functools import reduce

import numpy as np
import torch

from twenty48.data.rows import Rows, regrets
from twenty48.game.batch import legal_moves
from twenty48.learners.distill.settings import Loss
from twenty48.learners.distill.student import AfterstateStudent, Student
from twenty48.networks.contract import MASKED, Tensors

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


def as_batch(student: Student, rows: Rows, settings: Loss) -> Tensors:
    """The rows as `losses` reads them, on the student's device."""
    boards, behind = student.view(rows.boards), regrets(rows.values, settings.temperature)
    arrays = {"boards": boards, "illegal": ~legal_moves(boards), "moves": rows.moves}
    arrays["policy_targets"] = policy_targets(rows, behind, settings)
    if settings.regret_weight:
        arrays["regrets"] = behind
    if settings.value_weight:
        arrays["value_targets"] = value_targets(rows, settings)
    return {name: student.tensor(array) for name, array in arrays.items()}


def losses(student: Student, batch: Tensors, settings: Loss) -> Tensors:
    boards, illegal, targets = batch["boards"], batch["illegal"], batch["policy_targets"]
    logits, values = student(boards)
    costs = None
    if settings.regret_weight:
        most = _MOST_REGRET / settings.temperature
        costs = settings.regret_weight * batch["regrets"].nan_to_num().clamp(max=most)

    def ranking_loss(logits: torch.Tensor) -> torch.Tensor:
        logs = logits.masked_fill(illegal, MASKED).log_softmax(dim=1)
        each = -targets * logs if costs is None else costs * logs.exp() - targets * logs
        return each.sum(dim=1).mean()

    chosen = logits.masked_fill(illegal, MASKED).argmax(dim=1)
    agreement, policy = (chosen == batch["moves"]).float().mean(), ranking_loss(logits)
    value = policy.new_zeros(())
    if settings.value_weight:
        value = student.value_loss(values, boards, batch["value_targets"])
        ranks = settings.value_ranking and settings.value_target != "returns" and student.spec.logit_share
        if ranks and isinstance(student, AfterstateStudent) and student.spec.relative_values:
            value = value + settings.value_ranking * ranking_loss(student.value_logits(values))
    return dict(zip(LOGGED, (policy + settings.value_weight * value, policy, value, agreement), strict=True))
