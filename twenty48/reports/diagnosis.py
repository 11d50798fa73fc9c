"""Known ways to fail, recognised from a run's metrics. docs/diagnosis.md gives the rules.

Rules read medians of several rows, so that one odd update raises no alarm, and wait for enough training.
"""

import math
from collections.abc import Callable, Mapping
from statistics import median
from typing import NamedTuple

from twenty48.reports.text import significant

_WINDOW = 5  # rows
_BEYOND_ANY_FIXED_ORDER = 2750  # points: the best such order scores about 2,500
_WARM_UP = 50_000  # steps, before which no critic explains much


class Finding(NamedTuple):
    name: str
    evidence: str
    advice: str


class History(NamedTuple):
    rows: list[dict[str, float]]
    total_steps: int

    def points(self, metric: str) -> list[tuple[float, float]]:
        """Steps and values."""
        logged = ((row["global_step"], row.get(metric)) for row in self.rows)
        return [(step, value) for step, value in logged if value is not None and math.isfinite(value)]

    def latest(self, metric: str, until: float = math.inf, rows: int = _WINDOW) -> float | None:
        """The median of the last rows up to a step, or None if there are too few."""
        values = [value for step, value in self.points(metric) if step <= until][-rows:]
        return median(values) if len(values) == rows else None


def diagnose(rows: list[dict[str, float]], total_steps: int) -> list[Finding]:
    """The faults that the rows so far show."""
    return [finding for rule in _RULES if rows and (finding := rule(History(rows, total_steps)))]


def diagnose_play(evaluation: Mapping[str, float | None]) -> list[Finding]:
    """The faults that an evaluation's games show."""
    share, surely = evaluation.get("fixed_order_share") or 0, evaluation.get("score_low") or 0
    if share < 0.9 or surely > _BEYOND_ANY_FIXED_ORDER:  # a few good exceptions are worth much
        return []
    evidence = f"{share:.0%} of its moves are the first legal one of a single fixed order."
    return [
        Finding(
            "the agent ignores the board", evidence, "Its score is that of a habit: mend its learning first."
        )
    ]


def _blind_critic(history: History) -> Finding | None:
    step = history.rows[-1]["global_step"]
    explained = history.latest("train/explained_variance")
    if explained is None or explained >= 0.1 or step < max(_WARM_UP, 0.1 * history.total_steps):
        return None
    loss = history.latest("train/value_loss")
    return Finding(
        "the critic explains nothing",
        f"Explained variance is {explained:z.2f} at step {step:,.0f}"
        + (f", with a value loss of {significant(loss)}." if loss is not None else "."),
        "Try vecnormalize=on or a smaller reward_scale; if rewards are scaled, a lower ppo.learning_rate.",
    )


def _entropy_collapse(history: History) -> Finding | None:
    entropies = history.points("train/entropy")
    entropy = history.latest("train/entropy")
    if entropy is None or entropy >= 0.1:
        return None
    return Finding(
        "entropy has collapsed",
        f"Entropy fell from {entropies[0][1]:.2f} to {entropy:.3f} nats by step {entropies[-1][0]:,.0f}, "
        "so the policy hardly explores.",
        "Try a higher ppo.ent_coef or a lower ppo.learning_rate.",
    )


def _runaway_kl(history: History) -> Finding | None:
    divergence = history.latest("train/approx_kl")
    if divergence is None or divergence <= 0.1:
        return None
    return Finding(
        "KL is running away",
        f"Each update moves the policy by a KL of {divergence:.2f}, where about 0.01 is usual.",
        "Try a lower ppo.learning_rate or fewer ppo.n_epochs.",
    )


def _spent_schedule(history: History) -> Finding | None:
    rates = history.points("train/learning_rate")
    # Only PPO: a student's rate is meant to end near zero.
    if not rates or "train/approx_kl" not in history.rows[-1]:
        return None
    floor = 0.05 * max(rate for _, rate in rates)
    last_alive = max((step for step, rate in rates if rate > floor), default=0)
    idle = rates[-1][0] - last_alive
    if idle <= 0.125 * history.total_steps:  # a linear decay idles less
        return None
    spent_at = next(step for step, _ in rates if step > last_alive)
    steps = (spent_at - 2 * idle, spent_at - idle, spent_at, math.inf)
    scores = [score for step in steps if (score := history.latest("play/score", step, rows=2))]
    if len(scores) < 3:
        return None
    before, *_, then, now = scores
    if then < 1.1 * before or now - then > (then - before) / 3:
        return None
    return Finding(
        "the schedule ran out early",
        f"The learning rate has been under 5% of its peak since step {spent_at:,.0f} of "
        f"{history.total_steps:,}. The score had been climbing, from {before:,.0f} to {then:,.0f}, "
        f"and is now {now:,.0f}.",
        "Try a schedule that ends higher, such as schedule.end=0.2, or more steps.",
    )


def _hidden_collapse(history: History) -> Finding | None:
    scores, agreements = dict(history.points("play/score")), history.points("heldout/agreement")
    checks = [(scores[step], agreement, step) for step, agreement in agreements if step in scores]
    if len(checks) < 3:
        return None
    best, agreed, step = max(checks[:-2])
    score, agreement, _ = max(checks[-2:])  # two bad checks in a row, since each has few games
    if score > 0.75 * best or agreement < agreed - 0.1:
        return None
    return Finding(
        "play falls while agreement holds",
        f"The score fell from {best:,.0f} at step {step:,.0f} to {score:,.0f}, "
        f"while held-out agreement went from {agreed:.1%} to {agreement:.1%}.",
        "Try distill.dagger.turn_boards=true, or a smaller distill.dagger.share.",
    )


_RULES: list[Callable[[History], Finding | None]] = [
    _blind_critic,
    _entropy_collapse,
    _runaway_kl,
    _spent_schedule,
    _hidden_collapse,
]
