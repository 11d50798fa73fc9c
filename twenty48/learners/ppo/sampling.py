"""Drawing moves from masked logits."""

import numpy as np

from twenty48.game.jit import kernel


@kernel
def sample_moves(
    logits: np.ndarray, legal: np.ndarray, uniforms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A legal move for each row of logits [N, 4], by its number from [0, 1), and its log-probability."""
    moves, log_probs = np.zeros(len(logits), np.int64), np.empty(len(logits), np.float32)
    weights = np.empty(4)
    for i in range(len(logits)):
        best, total = -np.inf, 0.0
        for move in range(4):
            if legal[i, move]:
                best = max(best, logits[i, move])
        for move in range(4):
            weights[move] = np.exp(logits[i, move] - best) if legal[i, move] else 0.0
            total += weights[move]
        left = uniforms[i] * total
        for move in range(4):
            if weights[move] != 0:  # the last such move takes what rounding leaves over
                moves[i] = move
                left -= weights[move]
                if left < 0:
                    break
        log_probs[i] = logits[i, moves[i]] - best - np.log(total)
    return moves, log_probs
