"""Arms set against a baseline, and a grid's factors against their references."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from twenty48.core.errors import InputError
from twenty48.reports.arms import Arm, find_baseline, group_arms
from twenty48.reports.folders import Run
from twenty48.reports.grid import Grid
from twenty48.reports.metrics import Metric, parse_metric
from twenty48.reports.text import counted, listed, number_format, plain
from twenty48.statistics.contrasts import Contrast, Mean, Weights, contrast, games_covariance, mean_of
from twenty48.statistics.factorial import Effect
from twenty48.statistics.verdicts import Judgement, Rule, Sample, against_baseline, judge, without_copies
from twenty48.storage import record
from twenty48.storage.study import Analysis, SweepRecord


@dataclass(frozen=True)
class Comparison:
    arms: list[Arm]
    baseline: Arm | None  # None while it has no finished run
    named_baseline: str | None
    analysis: Analysis
    notes: list[str]  # what a reader must know to trust the numbers
    recorded: Analysis  # as its sweep had it, before any other metric or margin was asked for

    @property
    def runs(self) -> list[Run]:
        return [run for arm in self.arms for run in arm.runs]

    @property
    def title(self) -> str:
        return plain(", ".join(sorted({run.info.study or "" for run in self.runs} - {""}))) or "Runs"

    @property
    def question(self) -> str:
        return plain(" ".join(dict.fromkeys(run.info.question for run in self.runs)))

    @cached_property
    def metric(self) -> Metric:
        return parse_metric(self.analysis.metric, [arm.runs[0].spec for arm in self.arms])

    @cached_property
    def values(self) -> dict[Arm, dict[int, float]]:
        """By seed, for the arms that have any."""
        found = {
            arm: {run.info.seed: value for run in arm.runs if (value := self.metric.of(run)) is not None}
            for arm in self.arms
        }
        return {arm: values for arm, values in found.items() if values}

    @cached_property
    def scored(self) -> list[Arm]:
        """Statistics know an arm by its place here."""
        return list(self.values)

    @cached_property
    def format(self) -> str:
        return number_format([value for values in self.values.values() for value in values.values()])

    @cached_property
    def means(self) -> list[Mean]:
        return [
            mean_of([*values.values()], self._covariance(arm, [*values]))
            for arm, values in self.values.items()
        ]

    def estimate(self, of: Arm | Weights) -> Contrast:
        if isinstance(of, Arm):
            return contrast(self.means, {self._numbers[of]: 1})
        return contrast(self.means, without_copies(of, self._samples))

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
    def grid(self) -> Grid:
        return Grid.of(self.scored, self.baseline, self.analysis.factors, self._failed)

    @cached_property
    def differences(self) -> dict[Arm, Judgement]:
        if self.baseline not in self.values:
            return {}
        assert self.baseline
        terms = against_baseline(len(self.scored), self._numbers[self.baseline])
        found = judge(self._samples, [*terms.values()], self.rule)
        return {self.scored[number]: each for number, each in zip(terms, found, strict=True)}

    @cached_property
    def effects(self) -> dict[Effect, Judgement]:
        terms = self.grid.effects
        return dict(
            zip(
                terms, judge(self._samples, [*terms.values()], self.rule._replace(together=True)), strict=True
            )
        )

    @property
    def lacks_metric(self) -> bool:
        return not self.values and any(arm.finished for arm in self.arms)

    @property
    def judges_arms(self) -> bool:
        """A grid's answer is its effects. More verdicts would double the chance of a false one."""
        return bool(self.named_baseline) or not self.grid.is_crossed

    @property
    def chosen_afterwards(self) -> list[str]:
        """Those parts of the question that are not as the sweep had them."""
        same = {
            "metric": self.metric.name == parse_metric(self.recorded.metric).name,
            "margin": self.analysis.margin == self.recorded.margin,
            "baseline": not self.baseline or any(run.is_baseline for run in self.baseline.asked),
        }
        return [part for part, is_same in same.items() if not is_same]

    @property
    def rule(self) -> Rule:
        plan = self.analysis.plan
        return Rule(self.analysis.margin, plan.looks, plan.family) if plan else Rule(self.analysis.margin)

    @cached_property
    def _numbers(self) -> dict[Arm, int]:
        return {arm: number for number, arm in enumerate(self.scored)}

    @cached_property
    def _failed(self) -> list[Arm]:
        """Arms with nothing but failures. Their numbers follow those of the scored ones."""
        return [arm for arm in self.arms if all(run.result.status == "failed" for run in arm.runs)]

    def _covariance(self, arm: Arm, seeds: list[int]) -> np.ndarray | None:
        """A seed whose games are missing shares nothing."""
        games = {run.info.seed: self.games[run] for run in arm.runs if run in self.games}
        if not (games and seeds):
            return None
        missing = np.zeros(arm.runs[0].info.eval.games)
        return games_covariance(np.array([games.get(seed, missing) for seed in seeds], float))

    @cached_property
    def _samples(self) -> list[Sample]:
        samples = []
        # A seed that fails would hardly have been a good one.
        survivors = frozenset({self.metric.better} - {0} or {1, -1})
        for arm, values in self.values.items():
            failed = {run.info.seed for run in arm.runs if run.result.status == "failed"}
            ended = {*failed, *(run.info.seed for run in arm.finished)}
            seeds = sorted(ended)
            if plan := self.analysis.plan:
                seeds = plan.seeds[
                    : next((i for i, seed in enumerate(plan.seeds) if seed not in ended), None)
                ]
            bias = frozenset(-1 for run in arm.finished if self.metric.cut_short(run))
            found = np.array([values.get(seed, math.nan) for seed in seeds])
            original = self._numbers[self.copies[arm]] if arm in self.copies else None
            samples.append(
                Sample(found, self._covariance(arm, seeds), bias | survivors if failed else bias, original)
            )
        return samples + [Sample(np.empty(0), bias=survivors) for _ in self._failed]


def compare_runs(
    runs: list[Run],
    notes: list[str],
    baseline: str | None = None,
    metric: str | None = None,
    margin: float | None = None,
) -> Comparison:
    """What is not given is as the latest sweep had it."""
    notes = list(notes)
    arms = _arms(runs, notes)
    sweeps = list({id(run.sweep): run.sweep for run in runs if run.sweep and run.sweep.analysis}.values())
    sweep, recorded = _deciding_sweep(arms, sweeps, notes)
    analysis = recorded.model_copy(
        update={"metric": metric or recorded.metric, "margin": margin or recorded.margin}
    )
    base, name, why = _recorded_baseline(arms, sweep)
    if baseline:
        base, name, why = find_baseline(arms, baseline), baseline, ""
    comparison = Comparison(arms, base, name, analysis, [], recorded)
    if why and comparison.scored[1:] and comparison.judges_arms and not analysis.tuned:
        notes.insert(0, why)
    if lacking := [arm.label for arm in arms if arm.finished and arm not in comparison.values]:
        notes.append(f"These arms have no {analysis.metric}: {listed(lacking)}.")
    comparison.notes.extend(map(plain, notes))
    return comparison if base in comparison.values else replace(comparison, baseline=None)


def _arms(runs: list[Run], notes: list[str]) -> list[Arm]:
    """Adds a note on each kind of run that is left out."""
    current = [run for run in runs if not run.replaced]
    if replaced := len(runs) - len(current):
        notes.append(
            f"Left out: {counted(replaced, 'run')} of arms that were trained anew, as after an edit. "
            'In twenty48.results().runs their status is "replaced".'
        )
    agents = [run for run in current if run.score is not None or run.result.status != "finished"]
    if datasets := len(current) - len(agents):
        notes.append(f"Left out: {counted(datasets, 'run')} without a score, such as a dataset.")
    arms, repeats = group_arms(agents)
    if repeats:
        seeds = listed([f"{run.info.exp} seed {run.info.seed} ({run.result.status})" for run in repeats])
        notes.append(f"A seed counts once, so these further copies are left out: {seeds}.")
    if any(arm.abridged for arm in arms):
        notes.append("Some arms differ in more settings than their labels show: the report lists them all.")
    return arms


def _deciding_sweep(
    arms: list[Arm], sweeps: list[SweepRecord], notes: list[str]
) -> tuple[SweepRecord | None, Analysis]:
    """The sweep whose question stands. Its plan holds only for its own runs, and its grid for its arms."""
    folders = {run.folder for arm in arms for run in arm.runs}
    whole_plans = [sweep for sweep in sweeps if sweep.plan and folders <= sweep.runs]
    sweep = (whole_plans or sweeps)[-1] if sweeps else None
    analysis = sweep.analysis if sweep and sweep.analysis else Analysis()
    if not whole_plans and any(each.plan for each in sweeps):
        notes.append(
            "These runs come from several sweeps, and some got their seeds by a plan that stops at "
            "a verdict. Only that sweep's own report allows for this."
        )
        analysis = analysis.model_copy(update={"plan": None})
    if not all(any(run.sweep is sweep for run in arm.asked) for arm in arms):
        analysis = analysis.model_copy(update={"factors": None})
    return sweep, analysis


def _recorded_baseline(arms: list[Arm], sweep: SweepRecord | None) -> tuple[Arm | None, str | None, str]:
    """The baseline, the name that it was given, and why it was chosen if that is not plain.

    Scores have no say.
    """
    if sweep:
        name = sweep.baseline_name
    else:
        naming = [run for arm in arms for run in arm.runs if run.info.baseline]
        name = max(naming, key=lambda run: run.started).info.baseline if naming else None
    matches = [arm for arm in arms if any(run.is_baseline and run.sweep is sweep for run in arm.asked)]
    if name and not matches:
        matches = [arm for arm in arms if arm.answers_to(name)]
    if not matches and name:
        return None, name, ""
    if not matches:
        first = next((arm for arm in arms if arm.scores), None)
        why = f"No baseline was named, so the first arm stands in: {first and first.label}."
        return first, None, f"{why} Choose one with baseline=."
    base = max(matches, key=lambda arm: max(run.started for run in arm.runs))
    if len(matches) > 1 or any(run.is_baseline for arm in arms if arm is not base for run in arm.asked):
        return base, name, f"Several arms have been the baseline, so it is the latest: {base.label}."
    unnamed = "No baseline was named, so it is the sweep's first arm. Choose another with baseline=."
    return base, name, "" if name else unnamed
