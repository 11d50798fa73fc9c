"""Figures that the two published systems report, each from one seed."""

from typing import NamedTuple

from twenty48.reports.arms import Arm


class Published(NamedTuple):
    exp: str
    steps: int
    training_score: float | None = None  # the mean of the last 100 training games
    value_loss: float | None = None
    explained_variance: float | None = None
    greedy_score: float | None = None
    remark: str = ""


FIGURES = [
    Published("runA", 3_000_000, 3634, 137, 0.70, remark="its settings are inferred"),
    Published("runB", 3_000_000, 3735, 2153, 0.68, remark="its settings are inferred"),
    Published("runC", 3_000_000, 2500, 1000, 0.72, remark="approximate"),
    Published("runD", 3_000_000, 9474, 0.03, 0.86),
    Published("runE", 3_000_000, 2533, 2044, 0.78),
    Published("runF", 3_000_000, 4500, None, 0.79, remark="approximate"),
    Published("v1", 10_000_000, 3500, remark="approximate"),
    Published("v3", 10_000_000, 15_892),
    Published("v3", 30_000_000, 27_461, greedy_score=37_820, remark="five greedy games"),
    Published("reflex", 261_000_000, greedy_score=164_395, remark="10,000 greedy games"),
]


def published_for(arm: Arm) -> Published | None:
    """The figures for this arm, if it ran at the full budget for as many steps, give or take a rollout."""
    steps = arm.mean(lambda run: run.steps)
    if steps is None or arm.runs[0].result.budget != "full":
        return None
    return next((p for p in FIGURES if p.exp in arm.names and abs(steps / p.steps - 1) < 0.02), None)
