"""Arms set against a baseline, and a grid's factors against their references."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np

from twenty48.core.errors import InputError
from twenty48.reports.arms import Arm, Item, find_baseline, group_arms
from twenty48.reports.folders import Run
from twenty48.reports.grid import Grid
from twenty48.reports.metrics import parse_metric
from twenty48.reports.text import counted, listed, number_format, plain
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


class Comparison:
    def __init__(
        self,
        runs: Sequence[Run],
        notes: Sequence[str],
        baseline: str | None = None,
        metric: str | None = None,
        margin: float | None = None,
    ) -> None:
        """What is not given is as the latest sweep had it."""
        current = [run for run in runs if not run.replaced]
        self.arms, left_out = group_arms(current)
        self.notes = [*map(plain, [*notes, *left_out])]  # what a reader must know to trust the numbers
        if replaced := len(runs) - len(current):
            self.notes.append(
                f"Left out: {counted(replaced, 'run')} of arms that were trained anew, as after an edit. "
                'In twenty48.results().runs their status is "replaced".'
            )
        self.runs = [run for arm in self.arms for run in arm.runs]
        self.title = plain(", ".join(sorted({run.info.study or "" for run in self.runs} - {""}))) or "Runs"
        self.question = plain(" ".join(dict.fromkeys(run.info.question for run in self.runs)))

        sweep, self.recorded = self._deciding_sweep(current)
        self.metric = parse_metric(metric or self.recorded.metric, [arm.runs[0].spec for arm in self.arms])
        self.margin, self.plan = margin or self.recorded.margin, self.recorded.plan
        self.rule = Rule(self.margin, self.plan.looks, self.plan.family) if self.plan else Rule(self.margin)

        self.values = {arm: by_seed for arm in self.arms if (by_seed := self.metric.by_seed(arm.runs))}
        self.scored = list(self.values)
        self.format = number_format([value for each in self.values.values() for value in each.values()])
        self.lacks_metric = not self.values and any(arm.finished for arm in self.arms)
        if lacking := [arm.label for arm in self.arms if arm.finished and arm not in self.values]:
            self.notes.append(plain(f"These arms have no {self.metric.name}: {listed(lacking)}."))

        base, self.named_baseline, why = self._recorded_baseline(sweep)
        if baseline:
            base, self.named_baseline, why = find_baseline(self.arms, baseline), baseline, ""
        self.baseline = base if base in self.values else None  # None while it has no finished run
        failed = [arm for arm in self.arms if all(run.result.status == "failed" for run in arm.runs)]
        self.grid = Grid(self.scored, self.baseline, self.recorded.factors, failed)
        # A grid's answer is its effects. More verdicts would double the chance of a false one.
        self.judges_arms = bool(self.named_baseline) or not self.grid.is_crossed
        if why and self.scored[1:] and self.judges_arms and not self.recorded.tuned:
            self.notes.insert(0, why)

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
            runs = {(run.info.seed, run.result.weights, self.metric.of(run)) for run in arm.finished}
            if original := next((other for other, theirs in originals.items() if runs <= theirs), None):
                copies[arm] = original
            elif all(run.result.weights for run in arm.finished):
                originals[arm] = runs
        return copies

    @cached_property
    def games(self) -> dict[Run, np.ndarray]:
        """The metric's share of each game, for the runs whose games can be read."""
        found = {}
        if per_game := self.metric.per_game:
            for run in (run for arm in self.scored for run in arm.finished):
                with suppress(InputError):
                    columns = record.read_games(run.folder, run.info.eval.name)
                    if len(columns["score"]) == run.info.eval.games:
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

    def effects_of(self, factors: int) -> list[Outcome]:
        """The main effects (1) or the interactions (2), if they are the answer."""
        effects = self.effects if self.grid.is_crossed else {}
        return [found for effect, found in effects.items() if len(effect) == factors]

    def _judge(
        self, terms: Mapping[Item, Term], names: Mapping[Item, tuple[str, str]], rule: Rule
    ) -> dict[Item, Outcome]:
        outcomes = {}
        for key, found in zip(terms, judge(self._samples, [*terms.values()], rule), strict=True):
            seconds = sum(arm.mean(lambda run: run.result.train_seconds) for arm in terms[key].weights)
            minutes = found.seeds_needed and found.seeds_needed * seconds / 60
            name, against = names[key]
            outcomes[key] = Outcome(**vars(found), name=name, against=against, minutes_needed=minutes)
        return outcomes

    def _covariance(self, arm: Arm, seeds: list[int]) -> np.ndarray | None:
        """A seed whose games are missing shares nothing."""
        games = {run.info.seed: self.games[run] for run in arm.runs if run in self.games}
        if not (games and seeds):
            return None
        missing = np.zeros(arm.runs[0].info.eval.games)
        return games_covariance(np.array([games.get(seed, missing) for seed in seeds], float))

    @cached_property
    def _samples(self) -> dict[Arm, Sample]:
        samples = {}
        for arm in self.arms:
            ended = [run.info.seed for run in arm.runs if run.result.status in ("finished", "failed")]
            seeds = list(takewhile(ended.__contains__, self.plan.seeds)) if self.plan else ended
            values = np.array([self.values.get(arm, {}).get(seed, math.nan) for seed in seeds])
            bias = {-1 for run in arm.finished if self.metric.cut_short(run)}
            if len(ended) > len(arm.finished):  # a seed that fails would hardly have been a good one
                bias |= {self.metric.better} if self.metric.better else {1, -1}
            samples[arm] = Sample(values, self._covariance(arm, seeds), frozenset(bias), self.copies.get(arm))
        return samples

    def _deciding_sweep(self, runs: list[Run]) -> tuple[SweepRecord | None, Analysis]:
        """The sweep whose question stands. Its plan and its grid hold only for its own runs."""
        sweeps = list({id(run.sweep): run.sweep for run in runs if run.sweep and run.sweep.analysis}.values())
        folders = {run.folder for run in self.runs}
        whole_plans = [each for each in sweeps if each.plan and folders <= each.runs]
        sweep = (whole_plans or sweeps)[-1] if sweeps else None
        analysis = sweep.analysis if sweep and sweep.analysis else Analysis()
        if not whole_plans and any(each.plan for each in sweeps):
            self.notes.append(
                "These runs come from several sweeps, and some got their seeds by a plan that stops at "
                "a verdict. Only that sweep's own report allows for this."
            )
            analysis = analysis.model_copy(update={"plan": None})
        if not all(any(run.sweep is sweep for run in arm.asked) for arm in self.arms):
            analysis = analysis.model_copy(update={"factors": None})
        return sweep, analysis

    def _recorded_baseline(self, sweep: SweepRecord | None) -> tuple[Arm | None, str | None, str]:
        """The baseline, the name that it was given, and why it was chosen if that is not plain.

        Scores have no say.
        """
        name = sweep.baseline_name if sweep else None
        if not sweep and (naming := [run for run in self.runs if run.info.baseline]):
            name = max(naming, key=lambda run: run.started).info.baseline
        fitting = [arm for arm in self.arms if arm.answers_to(name)] if name else self.scored[:1]
        marked = [(arm, run.sweep) for arm in self.arms for run in arm.asked if run.is_baseline]
        if not (matches := [arm for arm, each in marked if each is sweep] or fitting):
            return None, name, ""
        base = max(matches, key=lambda arm: max(run.started for run in arm.runs))
        if len({*matches, *(arm for arm, _ in marked)}) > 1:
            return base, name, f"Several arms have been the baseline, so it is the latest: {base.label}."
        why = f"No baseline was named, so the first arm stands in: {base.label}. Choose one with baseline=."
        return base, name, "" if name else why
