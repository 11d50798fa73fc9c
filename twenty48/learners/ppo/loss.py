"""PPO's loss and its gradient in one pass, in place of the sixty small operations that torch would take."""

import math
from typing import NamedTuple

import numpy as np

from twenty48.game.jit import kernel
from twenty48.learners.ppo.thinning import Drawn


class Samples(NamedTuple):
    """A minibatch, in the types of SB3's buffer."""

    boards: np.ndarray
    legal: np.ndarray
    moves: np.ndarray  # [N, 1]
    log_probs: np.ndarray  # when the move was played
    advantages: np.ndarray
    returns: np.ndarray


class Loss(NamedTuple):
    """Means over a minibatch."""

    policy: float
    value: float
    entropy: float
    kl: float
    clipped: float


def ppo_loss(
    batch: Samples,
    drawn: Drawn,
    logits: np.ndarray,
    values: np.ndarray,
    clip: float,
    ent_coef: float,
    vf_coef: float,
) -> tuple[np.ndarray, np.ndarray, Loss]:
    """The gradients of `policy - ent_coef * entropy + vf_coef * value` by the drawn rows' outputs."""
    of_logits, of_values, means = _loss(
        *batch[1:], *drawn, logits, values, float(clip), float(ent_coef), float(vf_coef)
    )
    return of_logits, of_values, Loss(*means)


@kernel
def _loss(
    legal: np.ndarray,
    moves: np.ndarray,
    old_log_probs: np.ndarray,
    advantages: np.ndarray,
    returns: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    logits: np.ndarray,
    values: np.ndarray,
    clip: float,
    ent_coef: float,
    vf_coef: float,
) -> tuple[np.ndarray, np.ndarray, tuple[float, ...]]:
    count = len(advantages)
    centre = squares = 0.0
    for each in advantages:
        centre += each / count
    for each in advantages:
        squares += (each - centre) ** 2
    spread = math.sqrt(squares / (count - 1)) + 1e-8
    of_logits, of_values = np.zeros((len(rows), 4), np.float32), np.empty(len(rows), np.float32)
    policy = value = entropies = kl = clipped = 0.0
    odds = np.empty(4)
    for i in range(len(rows)):
        row, weight = rows[i], weights[i]
        top, total, weighted = -math.inf, 0.0, 0.0
        for move in range(4):
            top = max(top, logits[i, move] if legal[row, move] else -math.inf)
        for move in range(4):
            if legal[row, move]:
                odds[move] = math.exp(logits[i, move] - top)
                total += odds[move]
                weighted += odds[move] * (logits[i, move] - top)
        entropy, log_total = math.log(total) - weighted / total, top + math.log(total)
        played = int(moves[row, 0])
        log_ratio = logits[i, played] - log_total - old_log_probs[row]
        ratio, advantage = math.exp(log_ratio), (advantages[row] - centre) / spread
        free, bounded = advantage * ratio, advantage * min(max(ratio, 1 - clip), 1 + clip)
        pull = 0.0 if free > bounded else -free
        for move in range(4):
            if legal[row, move]:
                chance, log_chance = odds[move] / total, logits[i, move] - log_total
                slope = pull * ((move == played) - chance) + ent_coef * chance * (log_chance + entropy)
                of_logits[i, move] = weight * slope / count
        error = values[i] - returns[row]
        of_values[i] = weight * 2 * vf_coef * error / count
        policy -= weight * min(free, bounded)
        value += weight * error * error
        entropies += weight * entropy
        kl += weight * (ratio - 1 - log_ratio)
        clipped += weight * (abs(ratio - 1) > clip)
    seen = weights.sum()  # so that a mean stays within its terms' range
    return of_logits, of_values, (policy / seen, value / seen, entropies / seen, kl / seen, clipped / seen)
