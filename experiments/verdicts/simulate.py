"""How often verdicts are false, how often they are found, and what planned seeds save.

From the repository's root: `python -m experiments.verdicts.simulate [STUDIES]`. Made-up games go through the
functions that reports and sweeps call. Each table cell has its own fixed seed.
"""

import itertools
import math
import sys
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy import stats

from twenty48.statistics import factorial, sequential
from twenty48.statistics.contrasts import LEVEL, games_covariance
from twenty48.statistics.verdicts import Rule, Sample, Term, against_baseline, judge

GAMES = 100  # fewer than real evaluations have, which makes shared luck harder to measure
SPREAD = 0.15  # between seeds, as a share of the mean

Draw = Callable[[np.random.Generator, tuple[int, ...]], np.ndarray]


def normal(random: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
    return random.standard_normal(size)


def skewed(random: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
    """A log-normal, with a mean of 0 and a spread of 1."""
    return (random.lognormal(-0.125, 0.5, size) - 1) / math.sqrt(math.expm1(0.25))


def stuck_or_learning(random: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
    """Run D at the full budget: about one seed in five stays near 4,500, and the rest reach about 10,500."""
    stuck = random.random(size) < 0.2
    scores = np.where(stuck, random.normal(4_500, 500, size), random.normal(10_500, 1_800, size))
    return (scores / 9_300 - 1) / SPREAD


class Scores(NamedTuple):
    """Where a run's distance from its arm's mean comes from. The three shares of its variance add up to 1."""

    training: Draw = normal
    own_luck: float = 0.1  # in its games
    shared_luck: float = 0  # in the games, and the same for all seeds of the arm

    def games(self, random: np.random.Generator, arms: int, seeds: int) -> np.ndarray:
        """[arms, seeds, games], in units of the spread."""
        training = math.sqrt(1 - self.own_luck - self.shared_luck) * self.training(random, (arms, seeds, 1))
        own = math.sqrt(self.own_luck * GAMES) * skewed(random, (arms, seeds, GAMES))
        shared = math.sqrt(self.shared_luck * GAMES) * skewed(random, (arms, 1, GAMES))
        return training + own + shared


SCORES = {
    "Normal": Scores(),
    "Skewed": Scores(skewed),
    "Stuck or learning": Scores(stuck_or_learning),
    "Mostly luck": Scores(own_luck=0.9),
    "Shared luck": Scores(own_luck=0.05, shared_luck=0.9),
}


class Study(NamedTuple):
    means: list[float]  # the true ones
    seeds: int
    max_seeds: int | None = None
    margin: float | None = None
    grid: tuple[int, ...] = ()  # the levels of each factor. Without them, arm 0 is the baseline
    missing: int = 0  # cells of the grid, from its end
    spreads: list[float] | None = None  # of each arm. Without them, they are SPREAD times its mean

    def terms(self) -> tuple[list[Term], int]:
        """And how many of them, from the first, keep a plan going."""
        if not self.grid:
            return [*against_baseline(range(len(self.means)), 0).values()], len(self.means) - 1
        cells = [*itertools.product(*map(range, self.grid))][: len(self.means) - self.missing]
        effects = factorial.effects({cell: arm for arm, cell in enumerate(cells)})
        return [*effects.values()], sum(len(effect) == 1 for effect in effects)

    def truth(self, term: Term) -> dict[str, bool]:
        value, reference = (
            sum(weight * self.means[arm] for arm, weight in each.items())
            for each in (term.weights, term.reference)
        )
        within = abs(value) < (self.margin or 0) * reference - 1e-9
        return {"higher": value > 1e-9, "lower": value < -1e-9, "equivalent": within}


def carry_out(study: Study, terms: list[Term], leading: int, games: np.ndarray) -> tuple[list[str], int]:
    """The verdicts and the number of runs, adding seeds as a sweep does."""
    looks = tuple(sequential.looks(study.seeds, study.max_seeds)) if study.max_seeds else ()
    rule, seeds = Rule(study.margin, looks, len(terms), bool(study.grid)), np.zeros(len(games), int)
    arms = [*zip(games.mean(axis=2), map(games_covariance, games), strict=True)]
    wanted = list(range(len(games)))
    for count in looks or [study.seeds]:
        seeds[wanted] = count
        samples = [
            Sample(values[:n], covariance) for (values, covariance), n in zip(arms, seeds, strict=True)
        ]
        found = judge(dict(enumerate(samples)), terms, rule, forecast=False)
        wanted = [arm for i in range(leading) if found[i].is_open for arm in terms[i].weights]
        if not wanted:
            break
    return [each.verdict for each in found], int(seeds.sum())


class Outcome(NamedTuple):
    false: float  # the share of studies with any false verdict
    right: float  # the share of terms with a true verdict
    all_right: float  # the share of studies in which every term has one
    runs: float
    welch: float  # the share of studies in which plain Welch's test, on the first seeds, parts arms 0 and 1


def simulate(study: Study, scores: Scores, studies: int, seed: int = 0) -> Outcome:
    random, (terms, leading) = np.random.default_rng(seed), study.terms()
    truths = [study.truth(term) for term in terms]
    means = np.array(study.means)[:, None, None]
    spreads = np.array(study.spreads)[:, None, None] if study.spreads else SPREAD * means
    true, false, runs, pairs = [], [], [], []
    for _ in range(studies):
        games = means + spreads * scores.games(random, len(means), study.max_seeds or study.seeds)
        verdicts, count = carry_out(study, terms, leading, games)
        holds = [truth.get(verdict) for truth, verdict in zip(truths, verdicts, strict=True)]
        true.append([each is True for each in holds])
        false.append(False in holds)
        runs.append(count)
        pairs.append(games[:2, : study.seeds].mean(axis=2))
    welch = stats.ttest_ind(*np.swapaxes(pairs, 0, 1), axis=1, equal_var=False).pvalue < LEVEL
    return Outcome(*(float(np.mean(each)) for each in (false, true, np.all(true, axis=1), runs, welch)))


ONE_LARGE = [1.5 if cell[0] else 1 for cell in itertools.product((0, 1), repeat=3)]
AT_THE_MARGIN = [1.1 if cell[0] else 0.9 for cell in itertools.product((0, 1), repeat=3)]
STUDIES = {
    "2 equal arms, 2 seeds": Study([1, 1], 2),
    "2 equal arms, 3 seeds": Study([1, 1], 3),
    "2 equal arms, 10 seeds": Study([1, 1], 10),
    "5 equal arms, 3 seeds": Study([1] * 5, 3),
    "10 equal arms, 2 seeds": Study([1] * 10, 2),
    "2 equal arms, 2 to 12 seeds": Study([1, 1], 2, 12),
    "5 arms, 3 of them far lower, 4 to 8 seeds": Study([1, 1, 0.3, 0.3, 0.3], 4, 8),
    "2 equal arms, 3 to 20 seeds, margin 0.1": Study([1, 1], 3, 20, 0.1),
    "2 arms a margin of 0.2 apart, 10 seeds": Study([1, 1.2], 10, None, 0.2),
    "5 arms, 2 of them at the margin, 4 to 12 seeds": Study([1, 1, 1, 1.2, 0.8], 4, 12, 0.2),
    "2x2x2x2 grid, no effect, 2 seeds": Study([1] * 16, 2, grid=(2, 2, 2, 2)),
    "3x3 grid, no effect, 2 cells missing, 3 seeds": Study([1] * 9, 3, grid=(3, 3), missing=2),
    "2x2x2 grid, one large effect, 3 seeds": Study(ONE_LARGE, 3, grid=(2, 2, 2)),
    "2x2x2 grid, one effect at the margin, 2 to 4 seeds": Study(AT_THE_MARGIN, 2, 4, 0.2, grid=(2, 2, 2)),
}
# Where the promise does not hold.
BEYOND = {
    "2x2 grid, no effect, spreads 1 to 4, 5 seeds": Study([1] * 4, 5, grid=(2, 2), spreads=[1, 2, 2, 4]),
    "2 arms with one mean, spreads 1 and 10, 2 seeds": Study([1, 1], 2, spreads=[1, 10]),
    "2 arms with one mean, spreads 1 and 10, 3 seeds": Study([1, 1], 3, spreads=[1, 10]),
    "2 arms with one mean, spreads 1 and 10, 10 seeds": Study([1, 1], 10, spreads=[1, 10]),
    "2 arms with one mean, spreads 1 and 10, 3 to 12 seeds": Study([1, 1], 3, 12, spreads=[1, 10]),
}
POWER = {
    f"{seeds} seeds, {effect} spreads apart": Study([0, effect], seeds, spreads=[1, 1])
    for seeds, effect in ((2, 6), (3, 3), (5, 2), (10, 1.5))
}
# A baseline, and two each of large, small and absent effects: 4, 1.5 and 0 times the spread.
MIX = Study([1, 1.6, 0.4, 1.225, 0.775, 1, 1], 3, 60, SPREAD, spreads=[SPREAD] * 7)
SAVINGS = {
    "`seed=0,1,2 max_seeds=60 margin=0.15`": MIX,
    "49 fixed seeds, `margin=0.15`": MIX._replace(seeds=49, max_seeds=None),
}


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    print(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def main(count: int) -> None:
    seeds = itertools.count()

    def by_scores(table: dict[str, Study], cell: str) -> None:
        rows = (
            [name, *(cell.format(simulate(study, each, count, next(seeds))) for each in SCORES.values())]
            for name, study in table.items()
        )
        print_table(["Study", *SCORES], rows)

    by_scores(STUDIES, "{0.false:.1%}")
    by_scores(BEYOND, "{0.false:.1%}")
    by_scores(POWER, "{0.right:.0%} ({0.welch:.0%})")
    outcomes = {name: simulate(study, SCORES["Normal"], count // 4) for name, study in SAVINGS.items()}
    print_table(
        ["Design", "Comparisons with a true verdict", "Studies with a false one", "Runs"],
        (
            [name, f"{each.right:.1%}", f"{each.false:.1%}", f"{each.runs:.0f}"]
            for name, each in outcomes.items()
        ),
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 4_000)
