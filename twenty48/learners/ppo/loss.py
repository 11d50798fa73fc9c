"""PPO's loss and its gradient in one pass, in place of the sixty small operations that torch would take."""

import math
from typing import NamedTuple

import numpy as np

from twenty48.game.jit import kernel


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
    batch: Samples, logits: np.ndarray, values: np.ndarray, clip: float, ent_coef: float, vf_coef: float
) -> tuple[np.ndarray, np.ndarray, Loss]:
    """The gradients of `policy - ent_coef * entropy + vf_coef * value` by the logits and the values."""
    of_logits, of_values, means = _loss(
        *batch[1:], logits, values, float(clip), float(ent_coef), float(vf_coef)
    )
    return of_logits, of_values, Loss(*means)


@kernel
def _loss(
    legal: np.ndarray,
    moves: np.ndarray,
    old_log_probs: np.ndarray,
    advantages: np.ndarray,
    returns: np.ndarray,
    logits: np.ndarray,
    values: np.ndarray,
    clip: float,
    ent_coef: float,
    vf_coef: float,
) -> tuple[np.ndarray, np.ndarray, tuple[float, ...]]:
    count = len(values)
    centre = squares = 0.0
    for each in advantages:
        centre += each / count
    for each in advantages:
        squares += (each - centre) ** 2
    spread = math.sqrt(squares / (count - 1)) + 1e-8
    of_logits, of_values = np.zeros((count, 4), np.float32), np.empty(count, np.float32)
    policy = value = entropies = kl = clipped = 0.0
    weights = np.empty(4)
    for i in range(count):
        top, total, weighted = -math.inf, 0.0, 0.0
        for move in range(4):
            top = max(top, logits[i, move] if legal[i, move] else -math.inf)
        for move in range(4):
            if legal[i, move]:
                weights[move] = math.exp(logits[i, move] - top)
                total += weights[move]
                weighted += weights[move] * (logits[i, move] - top)
        entropy, log_total = math.log(total) - weighted / total, top + math.log(total)
        played = int(moves[i, 0])
        log_ratio = logits[i, played] - log_total - old_log_probs[i]
        ratio, advantage = math.exp(log_ratio), (advantages[i] - centre) / spread
        free, bounded = advantage * ratio, advantage * min(max(ratio, 1 - clip), 1 + clip)
        pull = 0.0 if free > bounded else -free
        for move in range(4):
            if legal[i, move]:
                chance, log_chance = weights[move] / total, logits[i, move] - log_total
                slope = pull * ((move == played) - chance) + ent_coef * chance * (log_chance + entropy)
                of_logits[i, move] = slope / count
        error = values[i] - returns[i]
        of_values[i] = 2 * vf_coef * error / count
        policy -= min(free, bounded)
        value += error * error
        entropies += entropy
        kl += ratio - 1 - log_ratio
        clipped += abs(ratio - 1) > clip
    return (
        of_logits,
        of_values,
        (policy / count, value / count, entropies / count, kl / count, clipped / count),
    )
