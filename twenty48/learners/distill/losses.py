"""What a student is trained to do."""

from typing import NamedTuple

import numpy as np
import torch

from twenty48.data.rows import Rows, regrets
from twenty48.game.batch import legal_moves
from twenty48.learners.distill.settings import Loss
from twenty48.learners.distill.student import Student
from twenty48.networks.contract import MASKED


class Losses(NamedTuple):
    loss: torch.Tensor
    policy_loss: torch.Tensor
    value_loss: torch.Tensor
    agreement: torch.Tensor


def policy_targets(rows: Rows, settings: Loss) -> np.ndarray:
    """Probabilities [N, 4]. A row with neither action values nor chances has only its move to go by."""
    hard = np.eye(4, dtype=np.float32).take(rows.moves, axis=0)
    if settings.targets == "hard":
        return hard
    weights = np.fmax(np.exp(-np.minimum(regrets(rows.values, settings.temperature), 40)), hard)
    given = np.flatnonzero(rows.chances.view(np.uint64))
    weights[given] = rows.chances[given]
    return weights / sum(weights.T)[:, None]


def value_targets(rows: Rows, settings: Loss) -> np.ndarray:
    if settings.value_target == "action_values":
        return rows.values
    return np.where(np.eye(4, dtype=bool)[rows.played], rows.returns[:, None], np.float32(np.nan))


def losses(student: Student, rows: Rows, settings: Loss) -> Losses:
    boards = student.view(rows.boards)
    logits, values = student(boards)
    logits = logits.masked_fill(~student.tensor(legal_moves(boards)), MASKED)
    agreement = (logits.argmax(dim=1) == student.tensor(rows.moves)).float().mean()
    policy = -(student.tensor(policy_targets(rows, settings)) * logits.log_softmax(dim=1)).sum(dim=1).mean()
    if settings.regret_weight:
        behind = student.tensor(regrets(rows.values, settings.temperature)).nan_to_num().clamp(max=100)
        policy = policy + settings.regret_weight * (behind * logits.softmax(dim=1)).sum(dim=1).mean()
    value = policy.new_zeros(())
    if settings.value_weight:
        value = student.value_loss(values, boards, student.tensor(value_targets(rows, settings)))
    return Losses(policy + settings.value_weight * value, policy, value, agreement)
