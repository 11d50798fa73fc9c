"""How often the interval across games misses the truth, and how often any game has a false verdict.

From the repository's root: `python -m experiments.verdicts.across_games [STUDIES]`.
"""

import itertools
import sys
from typing import NamedTuple

import numpy as np
from scipy import stats

from experiments.verdicts.simulate import SPREAD, Draw, normal, print_table, skewed, stuck_or_learning
from twenty48.statistics import robust
from twenty48.statistics.verdicts import Rule, Sample, against_baseline, judge

DRAWS = {"Normal": normal, "Skewed": skewed, "Stuck or learning": stuck_or_learning}
RESAMPLES = 400


class Study(NamedTuple):
    gains: list[float]  # the arm's true mean in each game, where the baseline's is 1
    seeds: int
    one_run: bool = False  # a seed's run is scored on every game, and is equally lucky in all

    def scores(self, draw: Draw, random: np.random.Generator) -> np.ndarray:
        """[2, games, seeds], of the arm and of the baseline."""
        luck = draw(random, (2, 1 if self.one_run else len(self.gains), self.seeds))
        return np.array([self.gains, np.ones(len(self.gains))])[..., None] * (1 + SPREAD * luck)


STUDIES = {
    "3 games, equal arms, 2 seeds": Study([1] * 3, 2),
    "3 games, equal arms, 3 seeds": Study([1] * 3, 3),
    "3 games, equal arms, 10 seeds": Study([1] * 3, 10),
    "3 games, gains of 0%, 20% and 100%, 3 seeds": Study([1, 1.2, 2], 3),
    "One run plays 3 games, equal arms, 3 seeds": Study([1] * 3, 3, one_run=True),
}


def gain(scores: np.ndarray) -> np.ndarray:
    """[2, ..., games, seeds] -> [...], by SciPy's trimmed mean. Four copies make its quartiles exact."""
    shares = np.repeat(scores / scores[1].mean(axis=-1, keepdims=True), 4, axis=-1)
    ours, theirs = stats.trim_mean(shares.reshape(*shares.shape[:-2], -1), 0.25, axis=-1)
    return ours - theirs


def bootstrap_interval(scores: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Percentiles of a bootstrap that draws seeds within each game."""
    picks = random.integers(scores.shape[-1], size=(2, RESAMPLES, *scores.shape[1:]))
    return np.percentile(gain(np.take_along_axis(scores[:, None], picks, axis=-1)), [2.5, 97.5])


def has_a_verdict(scores: np.ndarray) -> bool:
    terms, rule = [*against_baseline([0, 1], 1).values()], Rule(elsewhere=scores.shape[1] - 1)
    by_game = (dict(enumerate(map(Sample, arms))) for arms in scores.swapaxes(0, 1))
    return any(not judge(samples, terms, rule, forecast=False)[0].is_open for samples in by_game)


def simulate(study: Study, draw: Draw, count: int, seed: int) -> tuple[str, str]:
    """A cell of each table."""
    random = np.random.default_rng(seed)
    is_equal = set(study.gains) == {1}
    truth = 0 if is_equal else gain(study._replace(seeds=100_000).scores(draw, random))
    outcomes = []
    for _ in range(count):
        scores = study.scores(draw, random)
        intervals = robust.gain_across_games(*scores).interval(), bootstrap_interval(scores, random)
        outcomes.append([*(not low <= truth <= high for low, high in intervals), has_a_verdict(scores)])
    ours, bootstrap, false = np.mean(outcomes, axis=0)
    return f"{ours:.1%} ({bootstrap:.0%})", f"{false:.1%}" if is_equal else ""


def main(count: int) -> None:
    seeds = itertools.count()
    cells = {
        name: [simulate(study, draw, count, next(seeds)) for draw in DRAWS.values()]
        for name, study in STUDIES.items()
    }
    for table in (0, 1):
        rows = ([name, *(cell[table] for cell in row)] for name, row in cells.items())
        print_table(["Study", *DRAWS], (row for row in rows if row[1]))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000)
