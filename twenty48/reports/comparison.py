"""The arms of one game set against their baseline, and a grid's factors against their references."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np

from twenty48.core.errors import InputError
from twenty48.reports.arms import Arm, find_baseline, named
from twenty48.reports.grid import Grid
from twenty48.reports.metrics import Metric
from twenty48.reports.run import SECONDS, Run
from twenty48.reports.text import listed, number_format, plain
from twenty48.statistics.contrasts import Contrast, Mean, Weights, contrast, games_covariance, mean_of
from twenty48.statistics.factorial import Effect
from twenty48.statistics.verdicts import (
    Judgement,
    Rule,
    Sample,
    Term,
    against_baseline,
    judge,
    without_copies,
)
from twenty48.storage import record
from twenty48.storage.study import Analysis, SweepRecord


@dataclass(frozen=True, kw_only=True)
class Outcome(Judgement):
    """The judgement of an arm, or of a grid's effect."""

    name: str
    against: str
    minutes_needed: float | None  # to train the seeds that are needed, one run at a time

    @property
    def differs(self) -> bool:
        return self.verdict in ("higher", "lower")


@dataclass(frozen=True, kw_only=True)
class Context:
    """What the comparisons of all games have in common."""

    title: str
    question: str
    notes: list[str]
    sweep: SweepRecord | None  # the one whose question stands
    recorded: Analysis  # as that sweep had it
    metric: Metric
    margin: float | None
    baseline: str | None  # if it is asked for now
    charts: Sequence[str]  # further logged metrics to draw
    games: int


class Comparison:
    def __init__(self, game: str, arms: list[Arm], context: Context) -> None:
        self.game, self.arms, self.context = game, arms, context
        self.metric, self.margin, self.recorded = context.metric, context.margin, context.recorded
        self.plan = self.recorded.plan
        self.runs = [run for arm in arms for run in arm.runs]
        self.elsewhere = 0  # the comparisons in other games, which share the chance of an error
        self.notes = list(context.notes)  # what a reader must know to trust the numbers
        if any(arm.abridged for arm in arms):
            self.notes.append(
                "Some arms differ in more settings than their labels show: the report lists them all."
            )

        self.values = {arm: by_seed for arm in arms if (by_seed := self.metric.by_seed(arm.runs))}
        self.scored = list(self.values)
        self.format = number_format([value for each in self.values.values() for value in each.values()])
        self.lacks_metric = not self.values and any(arm.finished for arm in arms)
        if lacking := [arm.label for arm in arms if arm.finished and arm not in self.values]:
            self.notes.append(plain(f"These arms have no {self.metric.name}: {listed(lacking)}."))

        base, self.named_baseline, why = self._recorded_baseline(context.sweep)
        self.recorded_baseline = base
        if name := context.baseline:  # another game may have it
            base, self.named_baseline, why = (
                find_baseline(arms, name) if named(arms, name) else None,
                name,
                "",
            )
        self.baseline = base if base in self.values else None  # None while it has no value
        failed = [arm for arm in arms if all(run.status == "failed" for run in arm.runs)]
        self.grid = Grid(self.scored, self.baseline, self.recorded.factors, failed)
        # A grid's answer is its effects. More verdicts would double the chance of a false one.
        self.judges_arms = bool(self.named_baseline) or not self.grid.is_crossed
        if why and self.scored[1:] and self.judges_arms and not self.recorded.tuned:
            self.notes.insert(0, why)

    @property
    def size(self) -> int:
        """How many comparisons it makes."""
        effects = len(self.grid.effects) if self.grid.is_crossed else 0
        return max(effects, len(self.scored[1:]) if self.judges_arms else 0)

    @property
    def rule(self) -> Rule:
        looks, family = (self.plan.looks, self.plan.family) if self.plan else ((), 0)
        return Rule(self.margin, looks, family, self.elsewhere)

    @cached_property
    def means(self) -> dict[Arm, Mean]:
        return {
            arm: mean_of([*values.values()], self._covariance(arm, [*values]))
            for arm, values in self.values.items()
        }

    def estimate(self, of: Arm | Weights) -> Contrast:
        return contrast(self.means, {of: 1} if isinstance(of, Arm) else without_copies(of, self._samples))

    @cached_property
    def copies(self) -> dict[Arm, Arm]:
        """Arms that repeat another's weights and values on every seed, and that other arm.

        The same weights alone are no copy: they may be played by another search, or be trained faster.
        """
        originals: dict[Arm, set[tuple[int, str, float | None]]] = {}
        copies = {}
        for arm in sorted(self.scored, key=lambda arm: (-len(self.values[arm]), arm is not self.baseline)):
            runs = {(run.seed, run.weights, self.metric.of(run)) for run in arm.finished}
            if original := next((other for other, theirs in originals.items() if runs <= theirs), None):
                copies[arm] = original
            elif all(run.weights for run in arm.finished):
                originals[arm] = runs
        return copies

    @cached_property
    def games(self) -> dict[Run, np.ndarray]:
        """The metric's share of each game, for the runs whose games can be read."""
        found = {}
        if per_game := self.metric.per_game:
            for run in (run for arm in self.scored for run in arm.finished):
                with suppress(InputError):
                    columns = (
                        record.read_games(run.folder, run.info.eval.name) if run.folder and run.info else {}
                    )
                    if columns and len(columns["score"]) == run.settings["eval.games"]:
                        found[run] = per_game(columns)
        return found

    @cached_property
    def differences(self) -> dict[Arm, Outcome]:
        if not ((base := self.baseline) and self.judges_arms):
            return {}
        names = {arm: (arm.label, base.label) for arm in self.scored}
        return self._judge(against_baseline(self.scored, base), names, self.rule)

    @cached_property
    def effects(self) -> dict[Effect, Outcome]:
        names = {each: (self.grid.name(each), self.grid.reference(each)) for each in self.grid.effects}
        return self._judge(self.grid.effects, names, self.rule._replace(together=True))

    @property
    def outcomes(self) -> list[Outcome]:
        """All that the report judges."""
        return [*self.effects_of(1), *self.effects_of(2), *self.differences.values()]

    @property
    def open_arms(self) -> list[Arm]:
        """Those whose comparisons need more seeds."""
        if self.grid.is_crossed:
            return self.scored if any(found.is_open for found in self.effects_of(1)) else []
        arms = [arm for arm, found in self.differences.items() if found.is_open]
        return [*arms, self.baseline] if arms and self.baseline else []

    def effects_of(self, factors: int) -> list[Outcome]:
        """The main effects (1) or the interactions (2), if they are the answer."""
        effects = self.effects if self.grid.is_crossed else {}
        return [found for effect, found in effects.items() if len(effect) == factors]

    def _judge[Item](
        self, terms: Mapping[Item, Term], names: Mapping[Item, tuple[str, str]], rule: Rule
    ) -> dict[Item, Outcome]:
        outcomes = {}
        for key, found in zip(terms, judge(self._samples, [*terms.values()], rule), strict=True):
            seconds = sum(arm.final(SECONDS) or math.nan for arm in terms[key].weights)
            minutes = found.seeds_needed * seconds / 60 if found.seeds_needed and seconds > 0 else None
            name, against = names[key]
            outcomes[key] = Outcome(**vars(found), name=name, against=against, minutes_needed=minutes)
        return outcomes

    def _covariance(self, arm: Arm, seeds: list[int]) -> np.ndarray | None:
        """A seed whose games are missing shares nothing."""
        games = {run.seed: self.games[run] for run in arm.runs if run in self.games}
        if not (games and seeds):
            return None
        missing = np.zeros(arm.settings["eval.games"])
        return games_covariance(np.array([games.get(seed, missing) for seed in seeds], float))

    @cached_property
    def _samples(self) -> dict[Arm, Sample]:
        samples = {}
        for arm in self.arms:
            ended = [run.seed for run in arm.runs if run.status in ("finished", "failed")]
            seeds = list(takewhile(ended.__contains__, self.plan.seeds)) if self.plan else ended
            values = np.array([self.values.get(arm, {}).get(seed, math.nan) for seed in seeds])
            bias = {-1 for run in arm.finished if self.metric.cut_short(run)}
            if len(ended) > len(
                self.values.get(arm, ())
            ):  # a seed without a value would hardly have been a good one
                bias |= {self.metric.better} if self.metric.better else {1, -1}
            samples[arm] = Sample(values, self._covariance(arm, seeds), frozenset(bias), self.copies.get(arm))
        return samples

    def _recorded_baseline(self, sweep: SweepRecord | None) -> tuple[Arm | None, str | None, str]:
        """The baseline, the name that it was given, and why it was chosen if that is not plain.

        Scores have no say.
        """
        name = sweep.baseline_name if sweep else None
        if not sweep and (
            naming := {run.started: run.info.baseline for run in self.runs if run.info and run.info.baseline}
        ):
            name = naming[max(naming)]
        first = sorted(self.arms, key=lambda arm: arm.position)[:1] if sweep else self.scored[:1]
        fitting = [arm for arm in self.arms if arm.answers_to(name)] if name else first
        marked = [(arm, run.sweep) for arm in self.arms for run in arm.asked if run.is_baseline]
        if not (matches := [arm for arm, each in marked if each is sweep] or fitting):
            return None, name, ""
        base = max(matches, key=lambda arm: max(run.started for run in arm.runs))
        if len({*matches, *(arm for arm, _ in marked)}) > 1:
            return base, name, f"Several arms have been the baseline, so it is the latest: {base.label}."
        why = f"No baseline was named, so the first arm stands in: {base.label}. Choose one with baseline=."
        return base, name, "" if name else why
