"""Verdicts on a family of contrasts, of which any is false with a chance of at most 5%."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from twenty48.statistics.contrasts import LEVEL, Contrast, Mean, Weights, contrast, holm, mean_of
from twenty48.statistics.sequential import look_levels

Verdict = Literal["higher", "lower", "equivalent", "inconclusive"]

FEWEST_FOR_EQUIVALENCE = 5  # runs on either side: fewer can all miss a way to fail, and so look alike
_POWER = 0.8
_MOST_SEEDS = 1000


class Sample(NamedTuple):
    """One arm."""

    values: np.ndarray  # one for each seed whose run has ended, in the plan's order. NaN for one that failed
    noise: float = 0  # the variance that its games give one value
    # Which way its mean may be off, because runs failed or were cut short: 1 too high, -1 too low, or both.
    bias: frozenset[int] = frozenset()


class Term(NamedTuple):
    weights: Weights
    reference: Weights  # the value of which the margin is a share
    lost: Weights = {}  # noqa: RUF012 (what the arms without any value would have weighed)


class Rule(NamedTuple):
    margin: float | None = None
    looks: tuple[int, ...] = ()  # the seeds at each look of a plan. Empty for a fixed number of seeds
    family: int = 0  # the terms that a plan has counted on
    together: bool = False  # correct the intervals themselves, as a margin or a plan does anyway

    @property
    def by_intervals(self) -> bool:
        return bool(self.together or self.margin or self.looks)


class Judgement(NamedTuple):
    value: float
    interval: tuple[float, float] | None
    p: float | None  # corrected
    verdict: Verdict
    seeds: int  # of the arm with the fewest
    margin: float | None = None  # in the metric's units
    withheld: Verdict | None = None  # what the verdict would be, but for a bias in its favour
    seeds_needed: int | None = None  # of each arm, for a likely verdict if the seeds so far are typical

    @property
    def is_open(self) -> bool:
        return self.verdict == "inconclusive" and not self.withheld


def against_baseline(arms: int, baseline: int) -> dict[int, Term]:
    return {arm: Term({arm: 1, baseline: -1}, {baseline: 1}) for arm in range(arms) if arm != baseline}


def judge(
    samples: Sequence[Sample], terms: Sequence[Term], rule: Rule, *, forecast: bool = True
) -> list[Judgement]:
    """Under a plan, each term has the verdict of the latest look that gave it one."""
    ended = max((len(sample.values) for sample in samples), default=0)
    counts: list[int | None] = [*rule.looks[:1], *(count for count in rule.looks[1:] if count <= ended)] or [
        None
    ]
    means = {count: [mean_of(sample.values[:count], sample.noise) for sample in samples] for count in counts}
    if not rule.by_intervals:
        found = _by_holm([contrast(means[None], term.weights) for term in terms])
    else:
        share = LEVEL / max(len(terms), rule.family, 1)
        levels = dict(zip(means, look_levels(rule.looks, share), strict=False))
        found = [_by_intervals(samples, means, levels, term, rule.margin) for term in terms]
    judgements = []
    for term, (look, judgement) in zip(terms, found, strict=True):
        judgement = _unless_biased(judgement, samples, term)
        judgement = judgement._replace(seeds=min(means[look][arm].seeds for arm in term.weights))
        if forecast and judgement.is_open and judgement.interval:
            needed = _seeds_needed(means[look], term, judgement, LEVEL / len(terms))
            judgement = judgement._replace(seeds_needed=needed)
        judgements.append(judgement)
    return judgements


def _by_holm(contrasts: list[Contrast]) -> list[tuple[int | None, Judgement]]:
    """Those that can be tested are one family. Their intervals stay as they are."""
    corrected = iter(holm([each.p for each in contrasts if each.interval()]))
    found: list[tuple[int | None, Judgement]] = []
    for each in contrasts:
        p = next(corrected) if each.interval() else None
        verdict = _direction(each.value) if p is not None and p < LEVEL else "inconclusive"
        found.append((None, Judgement(each.value, each.interval(), p, verdict, 0)))
    return found


def _by_intervals(
    samples: Sequence[Sample],
    means: dict[int | None, list[Mean]],
    levels: dict[int | None, float],
    term: Term,
    share: float | None,
) -> tuple[int | None, Judgement]:
    ended = min(len(samples[arm].values) for arm in term.weights)
    reached = [count for count in levels if count is None or count <= ended]
    found = []
    for count in reversed(reached or [next(iter(levels))]):
        each, level = contrast(means[count], term.weights), levels[count]
        margin = share and share * abs(contrast(means[count], term.reference).value)
        interval = each.interval(level) if reached else None
        verdict: Verdict = "inconclusive"
        if (
            interval
            and margin
            and max(map(abs, interval)) < margin
            and min(each.sides) >= FEWEST_FOR_EQUIVALENCE
        ):
            verdict = "equivalent"
        elif interval and each.p < level:
            verdict = _direction(each.value)
        p = min(1, each.p * LEVEL / level) if interval else None
        found.append((count, Judgement(each.value, interval, p, verdict, 0, margin)))
        if verdict != "inconclusive":
            return found[-1]
    return found[0]


def _direction(value: float) -> Verdict:
    return "higher" if value > 0 else "lower"


def _unless_biased(judgement: Judgement, samples: Sequence[Sample], term: Term) -> Judgement:
    weights = {**term.weights, **term.lost}
    pushes = {_direction(weight * way) for arm, weight in weights.items() for way in samples[arm].bias}
    if judgement.verdict in pushes or (pushes and judgement.verdict == "equivalent"):
        return judgement._replace(verdict="inconclusive", withheld=judgement.verdict)
    return judgement


def _seeds_needed(means: list[Mean], term: Term, judgement: Judgement, level: float) -> int | None:
    """None if no number up to `_MOST_SEEDS` would do."""
    distance = max(abs(judgement.value), (judgement.margin or 0) - abs(judgement.value))
    spread = max(means[arm].variance for arm in term.weights if means[arm].seeds > 1)
    seeds = judgement.seeds + 1
    while seeds <= _MOST_SEEDS:
        more = {arm: means[arm] for arm in term.weights}
        more = {
            arm: mean._replace(
                seeds=max(seeds, mean.seeds), variance=mean.variance if mean.seeds > 1 else spread
            )
            for arm, mean in more.items()
        }
        each = contrast(more, term.weights)
        reach = special.stdtrit(each.freedom, 1 - level / 2) + special.stdtrit(each.freedom, _POWER)
        if distance > abs(judgement.value):
            enough = min(each.sides) >= FEWEST_FOR_EQUIVALENCE
        else:
            enough = each.error > 0 or each.p < level
        if reach * each.error <= distance and enough:
            return seeds
        seeds = math.ceil(seeds * 1.1)
    return None
