"""How well a student's probabilities predict its teacher's moves."""

from typing import Any

import numpy as np

from twenty48.data.rows import Rows
from twenty48.evaluation.agent import Agent, softmax
from twenty48.game.batch import legal_moves
from twenty48.learners.distill.settings import Calibration

BINS = 15
_POWERS = (1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 1.15)
PHASES = {"early": (0, 10), "middle": (11, 12), "late": (13, 31)}  # by largest exponent: from 2048, from 8192


def _binned(confidence: np.ndarray, hit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each bin: its count, summed confidence and hits."""
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return np.bincount(bins, None, BINS), np.bincount(bins, confidence, BINS), np.bincount(bins, hit, BINS)


def _ece(confidence: np.ndarray, hit: np.ndarray) -> float:
    _, promised, kept = _binned(confidence, hit)
    return float(np.abs(promised - kept).sum() / len(hit))


def measures(probabilities: np.ndarray, moves: np.ndarray) -> dict[str, float]:
    confidence, hit = probabilities.max(axis=1), probabilities.argmax(axis=1) == moves
    return {
        "boards": len(moves),
        "agreement": float(hit.mean()),
        "confidence": float(confidence.mean()),
        "ece": _ece(confidence, hit),
        "classwise_ece": float(np.mean([_ece(probabilities[:, move], moves == move) for move in range(4)])),
        "nll": float(-np.log(probabilities[np.arange(len(moves)), moves].clip(1e-12)).mean()),
    }


def assess(student: Agent, rows: Rows) -> dict[str, Any]:
    """`measures` on all rows and by game phase, and the bins of a reliability diagram."""
    probabilities = student.probabilities(rows.boards, legal_moves(rows.boards))
    largest = rows.boards.max(axis=(1, 2)) + 16 - rows.boards[0].size  # each cell fewer halves the tiles
    phases = {name: (low <= largest) & (largest <= high) for name, (low, high) in PHASES.items()}
    count, promised, kept = _binned(probabilities.max(axis=1), probabilities.argmax(axis=1) == rows.moves)
    return {
        **measures(probabilities, rows.moves),
        "phases": {name: measures(probabilities[m], rows.moves[m]) for name, m in phases.items() if m.any()},
        "reliability": {
            "confidence": (promised / count.clip(1)).tolist(),
            "accuracy": (kept / count.clip(1)).tolist(),
            "count": count.tolist(),
        },
    }


def calibrated(logits: np.ndarray, calibration: Calibration) -> np.ndarray:
    """Probabilities from masked logits. The order of the moves stays."""
    return softmax(logits, logits != -np.inf, calibration.temperature, calibration.power)


def fit_calibration(student: Agent, rows: Rows) -> Calibration:
    """For each power, the temperature at which mean confidence equals agreement; of those, the least ECE.

    Soft targets say that two close moves are about as good, but not which is better, so small gaps
    understate how often the student is right, and a temperature alone cannot mend that.
    """
    logits = student.masked_preferences(rows.boards, legal_moves(rows.boards))
    hit = logits.argmax(axis=1) == rows.moves
    fits = []
    for power in _POWERS:
        low, high = 0.01, 100.0
        for _ in range(12):
            fit = Calibration(temperature=(low * high) ** 0.5, power=power)
            confidence = calibrated(logits, fit).max(axis=1)
            low, high = (fit.temperature, high) if confidence.mean() > hit.mean() else (low, fit.temperature)
        fits.append((_ece(confidence, hit), fit))
    return min(fits, key=lambda scored: scored[0])[1]
