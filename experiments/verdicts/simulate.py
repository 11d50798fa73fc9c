"""How often verdicts are false, and what planned seeds save.

From the repository's root: `python -m experiments.verdicts.simulate [STUDIES]`. Made-up scores go through the
functions that reports and sweeps call. Each table cell has its own fixed seed.
"""

import itertools
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from twenty48.statistics import factorial, sequential
from twenty48.statistics.verdicts import Rule, Sample, Term, against_baseline, judge

MEAN, SPREAD = 10_000, 1_500
Shape = Callable[[np.random.Generator, tuple[int, ...]], np.ndarray]


def stuck_or_learning(random, size, share=0.2):
    """Run D at the full budget: about one seed in five stays near 4,500, and the rest reach about 10,500."""
    stuck = random.random(size) < share
    return np.where(stuck, random.normal(4_500, 500, size), random.normal(10_500, 1_800, size))


# Each has a mean of 1, so that multiplying by an arm's true mean also scales its spread.
SHAPES: dict[str, Shape] = {
    "Normal": lambda random, size: random.normal(1, SPREAD / MEAN, size),
    "Skewed": lambda random, size: 0.7 + 0.3 * random.lognormal(-0.125, 0.5, size),
    "Stuck or learning": lambda random, size: stuck_or_learning(random, size) / 9_300,
}


class Study(NamedTuple):
    means: list[float]  # the true ones, as multiples of MEAN
    seeds: int
    max_seeds: int | None = None
    margin: float | None = None
    grid: tuple[int, ...] = ()  # the levels of each factor. Without them, arm 0 is the baseline
    missing: int = 0  # cells of the grid, from its end
    spreads: list[float] | None = None  # factors on each arm's

    def terms(self) -> tuple[list[Term], int]:
        """And how many of them, from the first, keep a plan going."""
        if not self.grid:
            return [*against_baseline(len(self.means), 0).values()], len(self.means) - 1
        cells = [*itertools.product(*map(range, self.grid))][: len(self.means) - self.missing]
        effects = factorial.effects({cell: arm for arm, cell in enumerate(cells)})
        return [*effects.values()], sum(len(effect) == 1 for effect in effects)


def carry_out(study: Study, terms: list[Term], leading: int, scores: np.ndarray) -> tuple[list[str], int]:
    """The verdicts and the number of runs, adding seeds as a sweep does."""
    looks = tuple(sequential.looks(study.seeds, study.max_seeds)) if study.max_seeds else ()
    rule, seeds = Rule(study.margin, looks, len(terms), bool(study.grid)), np.zeros(len(scores), int)
    wanted = list(range(len(scores)))
    for count in looks or [study.seeds]:
        seeds[wanted] = count
        found = judge(
            [Sample(row[:n]) for row, n in zip(scores, seeds, strict=True)], terms, rule, forecast=False
        )
        wanted = [
            arm
            for term, each in zip(terms[:leading], found, strict=False)
            if each.is_open
            for arm in term.weights
        ]
        if not wanted:
            break
    return [each.verdict for each in found], int(seeds.sum())


class Outcome(NamedTuple):
    false: float  # the share of studies with any false verdict
    right: np.ndarray  # for each term, the share of studies that give it a true verdict
    runs: float


def simulate(study: Study, shape: Shape, studies: int, seed: int = 0) -> Outcome:
    random, (terms, leading) = np.random.default_rng(seed), study.terms()
    means, spreads = np.array(study.means)[:, None], np.array(study.spreads or [1])[:, None]
    true = []
    for term in terms:
        value, reference = (
            sum(weight * study.means[arm] for arm, weight in each.items()) for each in term[:2]
        )
        within = abs(value) < (study.margin or 0) * reference - 1e-9
        true.append({"higher": value > 1e-9, "lower": value < -1e-9, "equivalent": within})
    false, right, runs = 0, np.zeros(len(terms)), 0
    for _ in range(studies):
        draws = shape(random, (len(means), study.max_seeds or study.seeds))
        verdicts, count = carry_out(study, terms, leading, MEAN * means * (1 + spreads * (draws - 1)))
        holds = [truth.get(verdict) for truth, verdict in zip(true, verdicts, strict=True)]
        false, right, runs = false + (False in holds), right + [each is True for each in holds], runs + count
    return Outcome(false / studies, right / studies, runs / studies)


ONE_LARGE = [1.5 if cell[0] else 1 for cell in itertools.product((0, 1), repeat=3)]
AT_THE_MARGIN = [1.1 if cell[0] else 0.9 for cell in itertools.product((0, 1), repeat=3)]
STUDIES = {
    "2 arms alike, 3 seeds": Study([1, 1], 3),
    "2 arms alike, 10 seeds": Study([1, 1], 10),
    "5 arms alike, 3 seeds": Study([1] * 5, 3),
    "5 arms alike, 10 seeds": Study([1] * 5, 10),
    "2 arms alike, 3 to 12 seeds": Study([1, 1], 3, 12),
    "2 arms alike, 3 to 40 seeds, margin 0.1": Study([1, 1], 3, 40, 0.1),
    "5 arms alike, 3 to 20 seeds, margin 0.2": Study([1] * 5, 3, 20, 0.2),
    "2 arms a margin of 0.2 apart, 10 seeds": Study([1, 1.2], 10, None, 0.2),
    "2 arms a margin of 0.2 apart, 3 to 20 seeds": Study([1, 0.8], 3, 20, 0.2),
    "5 arms: 2 alike, 2 at the margin, 3 to 20 seeds": Study([1, 1, 1, 1.2, 0.8], 3, 20, 0.2),
    "2x2x2x2 grid, no effect, 2 seeds": Study([1] * 16, 2, grid=(2, 2, 2, 2)),
    "3x3 grid, no effect, 2 cells missing, 3 seeds": Study([1] * 9, 3, grid=(3, 3), missing=2),
    "2x2x2 grid, one large effect, 3 seeds": Study(ONE_LARGE, 3, grid=(2, 2, 2)),
    "2x2x2 grid, one effect at the margin, 2 to 8 seeds": Study(AT_THE_MARGIN, 2, 8, 0.2, grid=(2, 2, 2)),
    "2x2 grid, no effect, spreads 1 to 4, 5 seeds": Study(
        [1] * 4, 5, grid=(2, 2), spreads=[0.25, 0.5, 0.5, 1]
    ),
}
# Where the promise does not hold.
BEYOND = {
    "2 arms with one mean, spreads 1 and 10, 3 seeds": Study([1, 1], 3, spreads=[0.1, 1]),
    "2 arms with one mean, spreads 1 and 10, 10 seeds": Study([1, 1], 10, spreads=[0.1, 1]),
    "2 arms with one mean, spreads 1 and 10, 3 to 20 seeds": Study([1, 1], 3, 20, spreads=[0.1, 1]),
}
# A baseline, and two each of large, small and absent effects: 4, 1.5 and 0 times the baseline's spread.
MIX, MIX_MARGIN = [1, 1.6, 0.4, 1.225, 0.775, 1, 1], 0.15


def savings(studies: int, max_seeds: int = 60) -> tuple[Outcome, int, Outcome]:
    """The planned design, and the most fixed seeds with which fewer comparisons get a true verdict."""
    spreads = [1 / mean for mean in MIX]  # the same for all arms
    planned = simulate(Study(MIX, 3, max_seeds, MIX_MARGIN, spreads=spreads), SHAPES["Normal"], studies)
    seeds = max_seeds
    fixed = {}
    while True:
        fixed[seeds] = simulate(
            Study(MIX, seeds, None, MIX_MARGIN, spreads=spreads), SHAPES["Normal"], studies
        )
        if fixed[seeds].right.mean() < planned.right.mean():  # so the fixed design is given the doubt
            return planned, seeds, fixed[seeds]
        seeds -= 1


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 10_000
    for table in (STUDIES, BEYOND):
        print(f"| Study | {' | '.join(SHAPES)} |\n|---|{'--:|' * len(SHAPES)}")
        for name, each in table.items():
            shares = (simulate(each, shape, count).false for shape in SHAPES.values())
            print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)
        print()
    sequential_design, fixed_seeds, fixed_design = savings(count // 5)
    for name, outcome in (
        ("Planned, 3 to 60 seeds", sequential_design),
        (f"Fixed, {fixed_seeds} seeds", fixed_design),
    ):
        print(
            f"| {name} | {outcome.right.mean():.1%} | {outcome.right.round(3)} "
            f"| {outcome.false:.1%} | {outcome.runs:.0f} |"
        )
