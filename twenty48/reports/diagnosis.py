"""Known ways to fail, recognised by the rules that a run's learner declares. See docs/diagnosis.md.

Rules read medians of several rows, so that one odd update raises no alarm.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from twenty48.game.settings import Game
from twenty48.learners.report_spec import MetricSpec
from twenty48.reports.references import FIXED_ORDER, reference_scores
from twenty48.reports.run import TRAINING_SCORE, Run
from twenty48.reports.text import number

_WINDOW = 5  # rows
_BEYOND_A_FIXED_ORDER = 1.1  # times the score of the best one


class Finding(NamedTuple):
    name: str
    evidence: str
    advice: str


def diagnose(run: Run) -> list[Finding]:
    """The faults that the run shows so far."""
    findings = []
    for name, diagnosis in run.spec.diagnoses.items():
        metric, rule = run.spec.metrics[diagnosis.metric], _RULES[diagnosis.rule]
        is_due = (run.steps or 0) >= max(diagnosis.after_steps, diagnosis.after_share * _planned_steps(run))
        if is_due and (evidence := rule(run, metric, diagnosis.threshold)):
            findings.append(Finding(name, evidence, diagnosis.advice))
    return findings + diagnose_play(run)


def diagnose_play(run: Run) -> list[Finding]:
    """The faults that its evaluation's games show, whatever the learner."""
    if not isinstance(run.game, Game):
        return []
    share, lower_bound = run.evaluation.get("fixed_order_share") or 0, run.evaluation.get("score_low") or 0
    if (
        share < 0.9 or lower_bound > _BEYOND_A_FIXED_ORDER * reference_scores(run.game)[FIXED_ORDER]
    ):  # a few good exceptions are worth much
        return []
    evidence = f"{share:.0%} of its moves are the first legal one of a single fixed order."
    advice = "Its score says nothing of the arm's idea: fix its learning first."
    return [Finding("the agent ignores the board", evidence, advice)]


def _planned_steps(run: Run) -> int:
    return run.settings.get("steps") or run.steps or 0


def _crosses(
    beyond: Callable[[float, float], bool], run: Run, metric: MetricSpec, threshold: float
) -> str | None:
    steps, values = run.series(metric.key)
    if len(values) < _WINDOW or not beyond(value := float(np.median(values[-_WINDOW:])), threshold):
        return None
    return f"{metric.title} is {number(value, metric.format)} at step {steps[-1]:,.0f}."


def _decays_early(run: Run, metric: MetricSpec, share: float) -> str | None:
    """The metric has long been under this share of its peak, and the score stopped climbing as it fell."""
    steps, values = run.series(metric.key)
    if not len(values) or not len(high := steps[values > share * values.max()]):
        return None
    idle = steps[-1] - high[-1]
    if idle <= _planned_steps(run) / 8:  # a linear decay idles less
        return None
    fell_at = steps[steps > high[-1]][0]
    logged_at, curve = run.series(TRAINING_SCORE)
    stretches = (curve[logged_at <= step] for step in (fell_at - 2 * idle, fell_at - idle, fell_at, np.inf))
    scores = [stretch[-2:].mean() for stretch in stretches if len(stretch) >= 2]
    if len(scores) < 3:
        return None
    before, *_, then, now = scores
    if then < 1.1 * before or now - then > (then - before) / 3:
        return None
    return (
        f"{metric.title} has been under {share:.0%} of its peak since step {fell_at:,.0f} of "
        f"{_planned_steps(run):,}. The score had been climbing, from {before:,.0f} to {then:,.0f}, "
        f"and is now {now:,.0f}."
    )


def _holds_while_score_falls(run: Run, metric: MetricSpec, tolerance: float) -> str | None:
    scores = dict(zip(*run.series(TRAINING_SCORE), strict=True))
    logged = zip(*run.series(metric.key), strict=True)
    checks = [(scores[step], value, step) for step, value in logged if step in scores]
    if len(checks) < 3:
        return None
    best, value_then, step = max(checks[:-2])
    score, value, _ = max(checks[-2:])  # two bad checks in a row, since each has few games
    if score > 0.75 * best or value < value_then - tolerance:
        return None
    return (
        f"The score fell from {best:,.0f} at step {step:,.0f} to {score:,.0f}. {metric.title} went from "
        f"{number(value_then, metric.format)} to {number(value, metric.format)}."
    )


# Each gives its evidence, if it has any.
_RULES: dict[str, Callable[[Run, MetricSpec, float], str | None]] = {
    "below": partial(_crosses, operator.lt),
    "above": partial(_crosses, operator.gt),
    "decays_early": _decays_early,
    "holds_while_score_falls": _holds_while_score_falls,
}
