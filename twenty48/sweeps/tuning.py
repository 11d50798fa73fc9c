"""`design=tune`: a search with Optuna, whose winner then meets the baseline on fresh seeds and games.

The sampler is seeded and is told the same scores in the same order, so a repeated command asks for the same
trials, and reuses their runs.
"""

import itertools
import math
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from twenty48.core.errors import InputError
from twenty48.core.sources import digest
from twenty48.reports.folders import read_runs
from twenty48.reports.metrics import unknown_metric
from twenty48.reports.text import counted, csv_text, plain, significant
from twenty48.runs.job import Job, shortened
from twenty48.runs.keys import with_value
from twenty48.storage.files import write_text
from twenty48.sweeps.designs import Design
from twenty48.sweeps.plan import Planner, Request, jobs_of, refuse_idle_keys
from twenty48.sweeps.space import Dimension, first_trials, read_dimension
from twenty48.sweeps.store import file_name
from twenty48.sweeps.supervisor import was_cut_off
from twenty48.sweeps.sweep import Sweep, checked_metric, lone_study, study_folder, study_of
from twenty48.sweeps.trainer import Trainer


class NoWinner(RuntimeError):
    """A search could not be finished, or no trial has a score."""


class Trial(NamedTuple):
    words: list[str]
    score: float | None  # None if any of its seeds failed, or never reached the metric's score


def _start_optuna(space: list[Dimension]) -> Any:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    first = first_trials(space)
    sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=len(first), constant_liar=True)
    search = optuna.create_study(sampler=sampler, direction="maximize")
    for values in first:
        search.enqueue_trial(values)
    return search


class Tuner:
    def __init__(self, design: Design, planner: Planner) -> None:
        if not find_spec("optuna"):
            raise InputError('design=tune needs an extra: pip install ".[tune]" in the project')
        assert design.space
        self._planner, self._composer = planner, planner.composer
        self._plain_job = design.jobs[0]  # the others differ in their seeds
        self._space = [read_dimension(self._composer, words) for words in design.space.values()]
        requests = planner.plan(design.jobs)
        self.first = first = requests[0]
        self._seeds = [request.config.seed for request in requests]
        baseline = (first.keys.baseline or "").split()
        self._baseline = [word if "=" in word else f"+exp={word}" for word in baseline]
        self._metric = checked_metric(first)
        self._sign = {"max": 1, "min": -1, None: self._metric.better}[first.keys.tuning.goal]
        self._check()
        asked = design.space, first.factors, self._seeds, self._metric.name, self._sign, first.keys.trials
        self._study = study_of(first, f"tune_{first.config.exp}_{digest(*asked)[:6]}")
        self._folder = study_folder(first, self._study)
        self._trials: list[Trial] = []
        self._optuna = _start_optuna(self._space)
        self._asked: list[
            tuple[Any, list[str], list[Request]]
        ] = []  # Optuna's trials that await their scores
        self.requests: list[Request] = []  # of the trials so far

    @property
    def trials_left(self) -> int:
        return self.first.keys.trials - len(self._trials)

    def search(self, trainer: Trainer) -> Sweep:
        """Train the trials, and give the sweep that compares their winner with the baseline."""
        total = self.first.keys.trials
        print(f"Searching with {counted(total, 'trial')} on {counted(len(self._seeds), 'seed')}.", flush=True)
        while self.trials_left:
            done = len(self._trials)
            trainer.train(self.ask())
            self.tell()
            for number, (words, score) in enumerate(self._trials[done:], done + 1):
                outcome = "no score" if score is None else significant(score)
                print(plain(f"Trial {number} of {total}: {' '.join(words)}: {outcome}"), flush=True)
            self._write_trials()
        sweep = self.confirmation()
        (winner,) = self._plan(self._winner().words, self._seeds[:1])
        path, folder = self._write_arm(winner), shortened(self._folder)
        print(plain(f"The winner is an arm now: +exp={path.stem} --config-dir {folder}"), flush=True)
        return sweep

    def ask(self) -> list[Request]:
        """The runs of the next trials. Train them, and then call `tell`."""
        self._asked = []
        for _ in range(min(self.trials_left, self.first.keys.tuning.at_once)):
            trial, requests = self._optuna.ask(), []
            words = [dimension.suggest(trial) for dimension in self._space]
            try:
                requests = self._plan(words, self._seeds)
            except InputError as error:  # values that are each allowed may still not go together
                print(plain(f"Skipping {' '.join(words)}: {error}"), flush=True)
            self._asked.append((trial, words, requests))
            self.requests += requests
        return [request for *_, requests in self._asked for request in requests]

    def tell(self) -> None:
        jobs = [job for *_, requests in self._asked for job in jobs_of(requests)]
        if any(map(was_cut_off, jobs)):  # such a run says nothing of its values
            raise NoWinner("the search has stopped, because a trial was cut off: run the same command again")
        for asked, words, requests in self._asked:
            self._trials.append(trial := Trial(words, self._score(requests)))
            self._optuna.tell(asked, self._merit(trial))

    def _check(self) -> None:
        """Refuse a wrong key or range before any trial trains."""
        if not self._sign:
            raise InputError(
                f"say whether more {self._metric.name} is better: add tuning.goal=max or tuning.goal=min"
            )
        lows, highs = ([each.word_at(share) for each in self._space] for share in (0, 1))
        refuse_idle_keys([self._plan(words, self._seeds[:1])[0] for words in (lows, highs, self._baseline)])
        for each in self._space:
            # Hydra reads interval(1,10) as real numbers, whose ends also suit a key that takes whole ones.
            if (span := each.interval) and isinstance(span.start, float) and span.end - span.start >= 1:
                try:
                    self._plan([*lows, f"{each.key}={span.start + 0.5}"], self._seeds[:1])
                except InputError as error:
                    whole = f"{each.key}=int(interval({span.start:.0f},{span.end:.0f}))"
                    raise InputError(f"{error}. To search whole numbers, write '{whole}'") from None

    def _plan(self, words: Sequence[str], seeds: Sequence[int]) -> list[Request]:
        """The plain job, changed by these words."""
        jobs = [self._composer.replaced(self._plain_job, [*words, f"seed={seed}"]) for seed in seeds]
        requests = self._planner.plan(jobs)
        ours, theirs = (each.config.evaluation_game for each in (self.first, requests[0]))
        if theirs != ours:
            raise InputError(
                f"design=tune cannot search games: scores on {theirs} do not compare with those on {ours}"
            )
        return requests

    def _score(self, requests: list[Request]) -> float | None:
        if not (requests and all(each.job and each.job.status() == "finished" for each in requests)):
            return None
        runs, _ = read_runs([], [lone_study(requests)])
        values = [value for run in runs if (value := self._metric.of(run)) is not None]
        if not values:
            raise unknown_metric(self._metric.name, runs)
        return None if any(map(self._metric.cut_short, runs)) else sum(values) / len(values)

    def _merit(self, trial: Trial) -> float:
        return -math.inf if trial.score is None else self._sign * trial.score

    def _winner(self) -> Trial:
        if (winner := max(self._trials, key=self._merit)).score is None:
            raise NoWinner(
                plain(f"the search has no winner: no trial gave {self._metric.name} on every seed")
            )
        return winner

    def confirmation(self) -> Sweep:
        """The winner's score in the search is the highest of many noisy ones, and so says too much."""
        winner, played, start = self._winner(), self.first.config.eval, max(self._seeds) + 1
        games = f"eval.first_seed={played.first_seed + played.games}"
        seeds = range(start, start + self.first.keys.tuning.fresh_seeds)
        baseline, tuned = (
            self._plan([games, *self._baseline], seeds),
            self._plan([games, *winner.words], seeds),
        )
        is_baseline = baseline[0].arm_id == tuned[0].arm_id
        requests = baseline if is_baseline else baseline + tuned
        trials = {request.job.folder: request.job for request in self.requests if request.job}
        study = self._study.model_copy(update={"trials": [*trials]})
        return Sweep(requests, self._planner, study, self._in_words(winner, [*trials.values()], is_baseline))

    def _in_words(self, winner: Trial, jobs: list[Job], is_baseline: bool) -> str:
        seconds = sum(result.train_seconds for job in jobs if (result := job.result()))
        sentences = [
            f"{' '.join(winner.words)} won a search of {counted(len(self._trials), 'trial')}, "
            "on other seeds and games than these.",
            f"The search took {counted(len(jobs), 'run')} "
            f"and {significant(round(seconds / 60, 1))} minutes of training.",
        ]
        if is_baseline:
            sentences.append("The winner is the baseline itself.")
        scores = [trial.score for trial in self._trials if trial.score is not None]
        if len(scores) > 1 and len(set(scores)) == 1:
            sentences.append("No trial scored above another, so the winner is only the first.")
        return " ".join(sentences)

    def _write_arm(self, request: Request) -> Path:
        defaults: list[Any] = [request.typed["exp"]] if "exp" in request.typed else []
        values: dict[str, Any] = {}
        for override in map(self._composer.parse, request.source):
            key = override.key_or_group
            if key not in request.factors or key.partition(".")[0] in ("budget", "eval"):
                continue
            if self._composer.is_group(key):
                defaults.append({f"override /{key}": request.typed[key]})
            else:
                values = with_value(values, tuple(key.split(".")), override.value())
        heading = plain(f"The winner of {self._study.name}, at budget={request.config.budget}.")
        text = f"# @package _global_\n# {heading}\n"
        text += yaml.safe_dump(
            {"defaults": [*defaults, "_self_"], **values}, sort_keys=False, allow_unicode=True
        )
        # A file with other content is an earlier winner, or has been edited since.
        stem = f"{file_name(request.config.exp)}_tuned"
        names = itertools.chain([stem], (f"{stem}{number}" for number in itertools.count(2)))
        paths = (self._folder / "exp" / f"{name}.yaml" for name in names)
        path = next(path for path in paths if not path.exists() or path.read_bytes() == text.encode())
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, text)
        return path

    def _write_trials(self) -> None:
        keys = [dimension.key.lstrip("+") for dimension in self._space]
        rows = (
            [number, *(word.partition("=")[2] for word in trial.words), trial.score]
            for number, trial in enumerate(self._trials, 1)
        )
        self._folder.mkdir(parents=True, exist_ok=True)
        write_text(self._folder / "trials.csv", csv_text([["trial", *keys, self._metric.name], *rows]))
