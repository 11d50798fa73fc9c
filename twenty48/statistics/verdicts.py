"""Verdicts on a family of contrasts, of which any is false with a chance of at most 5%."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from twenty48.statistics.contrasts import LEVEL, Arm, Mean, Weights, contrast, holm, mean_of
from twenty48.statistics.sequential import look_levels

# "same" is no finding: the arms are copies of each other, so there is nothing to test.
Verdict = Literal["higher", "lower", "equivalent", "inconclusive", "same"]

FEWEST_FOR_EQUIVALENCE = 5  # runs on either side: fewer can all miss a way to fail, and so look alike
MOST_SEEDS = 1000
_MOST_TIMES_THE_GAMES = 100
_POWER = 0.8


class Sample(NamedTuple):
    """One arm."""

    values: np.ndarray  # one for each seed whose run has ended, in the plan's order. NaN for one that failed
    covariance: np.ndarray | None = None  # their `games_covariance`, if they come from games
    # Which way its mean may be off, because runs failed or were cut short: 1 too high, -1 too low, or both.
    bias: frozenset[int] = frozenset()
    copy_of: Arm = None  # the arm whose runs these repeat


class Term(NamedTuple):
    weights: Weights
    reference: Weights  # the value of which the margin is a share
    lost: Weights = {}  # noqa: RUF012 (what the arms without any value would have weighed)


class Rule(NamedTuple):
    margin: float | None = None
    looks: tuple[int, ...] = ()  # the seeds at each look of a plan. Empty for a fixed number of seeds
    family: int = 0  # the terms that a plan has counted on
    elsewhere: int = 0  # further terms that are judged apart, and share the chance of an error
    together: bool = False  # correct the intervals themselves, as a margin does anyway

    @property
    def by_intervals(self) -> bool:
        """Bonferroni's correction, in place of Holm's, which has no intervals to match."""
        return bool(self.together or self.margin)


@dataclass(frozen=True)
class Judgement:
    value: float
    interval: tuple[float, float] | None
    p: float | None  # corrected
    verdict: Verdict
    seeds: int  # of the arm with the fewest
    margin: float | None = None  # in the metric's units
    withheld: Verdict | None = None  # what the verdict would be, but for a bias in its favour
    # What a new study would need for a likely verdict, if the runs so far are typical.
    seeds_needed: int | None = None
    times_the_games: int = 1

    @property
    def is_open(self) -> bool:
        return self.verdict == "inconclusive" and not self.withheld


def against_baseline(arms: Iterable[Arm], baseline: Arm) -> dict[Arm, Term]:
    return {arm: Term({arm: 1, baseline: -1}, {baseline: 1}) for arm in arms if arm != baseline}


def without_copies(weights: Weights, samples: Mapping[Arm, Sample]) -> Weights:
    """A copy's weight goes to its original, so that no run counts twice."""
    merged: dict[Arm, float] = defaultdict(float)
    for arm, weight in weights.items():
        original = samples[arm].copy_of
        merged[arm if original is None else original] += weight
    return {arm: weight for arm, weight in merged.items() if abs(weight) > 1e-12}


def judge(
    samples: Mapping[Arm, Sample], terms: Sequence[Term], rule: Rule, *, forecast: bool = True
) -> list[Judgement]:
    """Under a plan, each look tests the terms whose arms have reached it, and no verdict is taken back."""
    sides = [without_copies(term.weights, samples) for term in terms]
    tested = [i for i, weights in enumerate(sides) if weights]
    ended = {i: min(len(samples[arm].values) for arm in sides[i]) for i in tested}
    means = {arm: mean_of(sample.values, sample.covariance) for arm, sample in samples.items()}
    found = {i: _untested(means, sides[i]) for i in tested}
    family = max(len(terms) + rule.elsewhere, rule.family, 1)
    if not (rule.looks or rule.by_intervals):
        family = max(1, rule.elsewhere + sum(bool(contrast(means, sides[i]).interval()) for i in tested))

    counts: Sequence[int | None] = rule.looks or [None]
    for count, level in zip(counts, look_levels(rule.looks, LEVEL / family), strict=True):
        if not (due := [i for i in tested if ended[i] >= (count or 0)]):
            break
        so_far = {arm: mean_of(sample.values[:count], sample.covariance) for arm, sample in samples.items()}
        for i in due:
            latest = _test(so_far, sides[i], terms[i].reference, rule, level, family)
            if found[i].verdict == "inconclusive" or latest.verdict != "inconclusive":
                found[i] = latest
        if not rule.by_intervals:
            for i, p in _holm(found, family).items():
                if p < LEVEL:
                    found[i] = replace(found[i], verdict=_direction(found[i].value))

    corrected = {} if rule.by_intervals else _holm(found, family)
    judgements = []
    for i, term in enumerate(terms):
        if i not in found:
            judgements.append(Judgement(0, None, None, "same", min(means[arm].seeds for arm in term.weights)))
            continue
        judgement = _unless_biased(found[i], samples, {**term.weights, **term.lost})
        if judgement.p is not None:
            judgement = replace(judgement, p=corrected.get(i, min(1, judgement.p * family)))
        if forecast and judgement.is_open and judgement.interval:
            judgement = _with_forecast(judgement, means, sides[i], LEVEL / (len(terms) + rule.elsewhere))
        judgements.append(judgement)
    return judgements


def _untested(means: dict[Arm, Mean], weights: Weights) -> Judgement:
    seeds = min(means[arm].seeds for arm in weights)
    return Judgement(contrast(means, weights).value, None, None, "inconclusive", seeds)


def _test(
    means: dict[Arm, Mean], weights: Weights, reference: Weights, rule: Rule, level: float, family: int
) -> Judgement:
    """One term at one look, by Bonferroni's `level`. Its p is corrected for the looks, but not the family."""
    each = contrast(means, weights)
    if not (interval := each.interval(level if rule.by_intervals else level * family)):
        return _untested(means, weights)
    margin = rule.margin and rule.margin * abs(contrast(means, reference).value)
    verdict: Verdict = "inconclusive"
    if margin and max(map(abs, interval)) < margin and min(each.sides) >= FEWEST_FOR_EQUIVALENCE:
        verdict = "equivalent"
    elif each.p < level:
        verdict = _direction(each.value)
    seeds = min(means[arm].seeds for arm in weights)
    return Judgement(each.value, interval, each.p * LEVEL / (level * family), verdict, seeds, margin)


def _holm(found: dict[int, Judgement], family: int) -> dict[int, float]:
    """A term that has its verdict keeps its p, and so passes its level on to the others at later looks."""
    p_values = {i: each.p for i, each in found.items() if each.p is not None}
    untested = [1.0] * (family - len(p_values))
    return dict(zip(p_values, holm([*p_values.values(), *untested]), strict=False))


def _direction(value: float) -> Verdict:
    return "higher" if value > 0 else "lower"


def _unless_biased(judgement: Judgement, samples: Mapping[Arm, Sample], weights: Weights) -> Judgement:
    pushes = {_direction(weight * way) for arm, weight in weights.items() for way in samples[arm].bias}
    if judgement.verdict in pushes or (pushes and judgement.verdict == "equivalent"):
        return replace(judgement, verdict="inconclusive", withheld=judgement.verdict)
    return judgement


def _with_forecast(judgement: Judgement, means: dict[Arm, Mean], weights: Weights, level: float) -> Judgement:
    """Unchanged if no number of seeds and games within reason would do."""
    distance = max(abs(judgement.value), (judgement.margin or 0) - abs(judgement.value))
    # Only more games lower the luck that seeds share. It may take half of the variance that a verdict allows.
    allowed = (distance / (special.ndtri(1 - level / 2) + special.ndtri(_POWER))) ** 2
    shared = sum(weight**2 * means[arm].shared for arm, weight in weights.items())
    if 2 * shared >= _MOST_TIMES_THE_GAMES * allowed:
        return judgement
    times = max(1, math.ceil(2 * shared / allowed))
    seeds = max(2, judgement.seeds)
    while seeds <= MOST_SEEDS:
        future = {arm: means[arm]._replace(seeds=seeds, shared=means[arm].shared / times) for arm in weights}
        each = contrast(future, weights)
        reach = special.stdtrit(each.freedom, 1 - level / 2) + special.stdtrit(each.freedom, _POWER)
        as_equivalent = distance > abs(judgement.value)
        has_the_runs = min(each.sides) >= FEWEST_FOR_EQUIVALENCE if as_equivalent else each.p < level
        if reach * each.error <= distance and has_the_runs:
            return replace(judgement, seeds_needed=seeds, times_the_games=times)
        seeds = math.ceil(seeds * 1.1)
    return judgement
