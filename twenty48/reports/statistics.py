"""Differences between arms. Each sample holds one number for each training seed."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

LEVEL = 0.05


class Difference(NamedTuple):
    mean: float
    interval: tuple[float, float] | None = None  # Welch, 95%, not corrected
    p: float | None = None  # corrected by Holm's method

    @property
    def outcome(self) -> str:
        if self.p is None or self.p >= LEVEL:
            return "inconclusive"
        return "higher" if self.mean > 0 else "lower"


def compare(samples: Sequence[Sequence[float]], baseline: Sequence[float]) -> list[Difference]:
    """Each sample's mean less the baseline's. Those that can be tested are corrected as one family."""
    differences = [_welch(sample, baseline) for sample in samples]
    corrected = iter(holm([difference.p for difference in differences if difference.p is not None]))
    return [each if each.p is None else each._replace(p=next(corrected)) for each in differences]


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction, which SciPy lacks."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return corrected.clip(max=1).tolist()


def _welch(sample: Sequence[float], baseline: Sequence[float]) -> Difference:
    mean = float(np.mean(sample) - np.mean(baseline))
    if min(len(sample), len(baseline)) < 2 or not (np.ptp(sample) or np.ptp(baseline)):
        return Difference(mean)
    # Seeds that fall into the same fixed policy score exactly alike, which SciPy takes for lost precision.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        test = stats.ttest_ind(sample, baseline, equal_var=False)
    low, high = test.confidence_interval(1 - LEVEL)
    return Difference(mean, (float(low), float(high)), float(test.pvalue))
