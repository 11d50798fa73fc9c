"""`design=tune`: a search with Optuna, whose winner then meets the baseline on fresh seeds and games.

The sampler is seeded and is told the same scores in the same order, so a repeated command asks for the same
trials, and reuses their runs.
"""

import csv
import io
import itertools
import math
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from twenty48.core.errors import InputError
from twenty48.core.sources import digest
from twenty48.reports.folders import read_runs
from twenty48.reports.metrics import unknown_metric
from twenty48.reports.text import counted, plain, significant, spreadsheet
from twenty48.runs.job import Job, shortened
from twenty48.runs.keys import with_value
from twenty48.storage.files import write_text
from twenty48.sweeps.adapter.composer import Composer
from twenty48.sweeps.designs import MOST_JOBS, Design
from twenty48.sweeps.idle import refuse_idle_keys
from twenty48.sweeps.plan import Planner, Request
from twenty48.sweeps.space import Interval, first_trials, read_dimension
from twenty48.sweeps.store import file_name
from twenty48.sweeps.supervisor import was_killed
from twenty48.sweeps.sweep import Jobs, Sweep, Tuned, checked_metric, lone_study, study_folder, study_name


class Trial(NamedTuple):
    words: list[str]
    score: float | None  # None if any of its seeds failed, or never reached the metric's score


class Tuner:
    def __init__(self, design: Design, composer: Composer, planner: Planner, jobs: Jobs) -> None:
        if not find_spec("optuna"):
            raise InputError('design=tune needs an extra: pip install ".[tune]" in the project')
        assert design.space
        self._composer, self._planner, self._jobs = composer, planner, jobs
        self._plain_jobs = design.jobs  # one for each seed
        self._space = [read_dimension(composer, words) for words in design.space.values()]
        requests = planner.plan(design.jobs)
        self.first = first = requests[0]
        self._metric, self._settings = checked_metric(first), first.keys.tuning
        self._sign = {"max": 1, "min": -1, None: self._metric.better}[self._settings.goal]
        self._check()
        self._seeds = [request.config.seed for request in requests]
        question = [
            design.space,
            first.factors,
            self._seeds,
            self._metric.name,
            self._sign,
            first.keys.trials,
        ]
        self._name = study_name(first) or f"tune_{first.config.exp}_{digest(*question)[:6]}"
        self.folder = study_folder(first, self._name)
        self._trials: list[Trial] = []
        self._trial_jobs: dict[Path, Job] = {}
        self.confirmation: Sweep | None = None
        self.fault: str | None = None  # why the search has no winner

    @property
    def size(self) -> tuple[int, int]:
        """The fewest and the most runs that it may take."""
        keys, seeds, fresh = self.first.keys, len(self._plain_jobs), self._settings.fresh_seeds
        return seeds + 2 * fresh, keys.trials * seeds + 2 * max(fresh, keys.max_seeds or 0)

    def rounds(self) -> Iterator[list[Request]]:
        """Each is carried out before the next is asked for."""
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        total, first = self.first.keys.trials, first_trials(self._space)
        sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=len(first), constant_liar=True)
        search = optuna.create_study(sampler=sampler, direction="maximize")
        for values in first:
            search.enqueue_trial(values)
        while left := total - len(self._trials):
            asked = [search.ask() for _ in range(min(left, self._settings.at_once))]
            chosen = [[dimension.suggest(each) for dimension in self._space] for each in asked]
            batch = [self._requests(words) for words in chosen]
            if requests := [request for seeds in batch for request in seeds]:
                yield requests
            if self._has_lost_a_run(requests):
                self.fault = "the search has stopped, because a trial was cut off: run the same command again"
                return
            for each, words, seeds in zip(asked, chosen, batch, strict=True):
                score = self._score(seeds)
                self._trials.append(Trial(words, score))
                search.tell(each, -math.inf if score is None else self._sign * score)
                outcome = "no score" if score is None else significant(score)
                print(
                    plain(f"Trial {len(self._trials)} of {total}: {' '.join(words)}: {outcome}"), flush=True
                )
            self._write_trials()
        if scored := [trial for trial in self._trials if trial.score is not None]:
            self.confirmation = self._confirm(max(scored, key=lambda trial: self._sign * (trial.score or 0)))
            yield from self.confirmation.rounds()
        else:
            self.fault = plain(f"the search has no winner: no trial gave {self._metric.name} on every seed")

    def _check(self) -> None:
        """Refuse a wrong key or range before any trial trains."""
        if not self._sign:
            raise InputError(
                f"say whether more {self._metric.name} is better: add tuning.goal=max or tuning.goal=min"
            )
        if self.size[1] > MOST_JOBS:
            raise InputError(f"this search may take more than the {MOST_JOBS:,} jobs that a sweep can have")
        lows, highs = zip(*(dimension.ends for dimension in self._space), strict=True)
        refuse_idle_keys([self._plan_one(words) for words in (lows, highs, self._baseline_words())])
        for each in self._space:
            # Hydra reads interval(1,10) as real numbers, whose ends also suit a key that takes whole ones.
            if isinstance(each, Interval) and not each.is_whole and each.high - each.low >= 1:
                try:
                    self._plan_one([*lows, f"{each.key}={each.low + 0.5}"])
                except InputError as error:
                    whole = f"{each.key}=int(interval({each.low:.0f},{each.high:.0f}))"
                    raise InputError(f"{error}. To search whole numbers, write '{whole}'") from None

    def _plan_one(self, words: Sequence[str]) -> Request:
        return self._planner.plan([self._composer.replaced(self._plain_jobs[0], words)])[0]

    def _baseline_words(self) -> list[str]:
        return [word if "=" in word else f"+exp={word}" for word in (self.first.keys.baseline or "").split()]

    def _requests(self, words: list[str]) -> list[Request]:
        try:
            return self._planner.plan([self._composer.replaced(job, words) for job in self._plain_jobs])
        except InputError as error:  # values that are each allowed may still not go together
            print(plain(f"Skipping {' '.join(words)}: {error}"), flush=True)
            return []

    def _has_lost_a_run(self, requests: list[Request]) -> bool:
        """A run that was killed or never started says nothing of its values."""
        jobs = [
            self._jobs[each] for request in requests for each in request.with_needs() if each in self._jobs
        ]
        return any(was_killed(job) or job.status() not in ("finished", "failed") for job in jobs)

    def _score(self, requests: list[Request]) -> float | None:
        jobs = [self._jobs[request] for request in requests if request in self._jobs]
        self._trial_jobs |= {job.folder: job for job in jobs}
        if not requests or sum(job.status() == "finished" for job in jobs) < len(requests):
            return None
        runs, _ = read_runs([], [lone_study(requests, self._jobs)])
        values = [value for run in runs if (value := self._metric.of(run)) is not None]
        if not values:
            raise unknown_metric(self._metric.name, runs)
        if any(self._metric.cut_short(run) for run in runs):
            return None
        return sum(values) / len(values)

    def _confirm(self, winner: Trial) -> Sweep:
        """The winner's score in the search is the highest of many noisy ones, and so says too much."""
        played, start = self.first.config.eval, max(self._seeds) + 1
        games = f"eval.first_seed={played.first_seed + played.games}"

        def on_fresh_seeds(words: list[str]) -> list[Request]:
            job = self._composer.replaced(self._plain_jobs[0], [games, *words])
            seeds = range(start, start + self._settings.fresh_seeds)
            return self._planner.plan([self._composer.replaced(job, [f"seed={seed}"]) for seed in seeds])

        baseline, tuned = on_fresh_seeds(self._baseline_words()), on_fresh_seeds(winner.words)
        is_baseline = baseline[0].arm_id == tuned[0].arm_id
        search = Tuned(self._name, self._sentence(winner, is_baseline), [*self._trial_jobs])
        sweep = Sweep(baseline if is_baseline else baseline + tuned, self._planner, self._jobs, search)
        path, folder = self._write_arm(tuned[0]), shortened(self.folder)
        print(plain(f"The winner is an arm now: +exp={path.stem} --config-dir {folder}"), flush=True)
        return sweep

    def _sentence(self, winner: Trial, is_baseline: bool) -> str:
        seconds = sum(result.train_seconds for job in self._trial_jobs.values() if (result := job.result()))
        sentences = [
            f"{' '.join(winner.words)} won a search of {counted(len(self._trials), 'trial')}, "
            "on other seeds and games than these.",
            f"The search took {counted(len(self._trial_jobs), 'run')} "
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
        heading = plain(f"The winner of {self._name}, at budget={request.config.budget}.")
        text = f"# @package _global_\n# {heading}\n"
        text += yaml.safe_dump(
            {"defaults": [*defaults, "_self_"], **values}, sort_keys=False, allow_unicode=True
        )
        # A file with other content is an earlier winner, or has been edited since.
        stem = f"{file_name(request.config.exp)}_tuned"
        names = itertools.chain([stem], (f"{stem}{number}" for number in itertools.count(2)))
        paths = (self.folder / "exp" / f"{name}.yaml" for name in names)
        path = next(path for path in paths if not path.exists() or path.read_bytes() == text.encode())
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, text)
        return path

    def _write_trials(self) -> None:
        header = ["trial", *(dimension.key.lstrip("+") for dimension in self._space), self._metric.name]
        rows: list[list[Any]] = [
            [number, *(word.partition("=")[2] for word in trial.words), trial.score]
            for number, trial in enumerate(self._trials, 1)
        ]
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(spreadsheet, row) for row in [header, *rows])
        self.folder.mkdir(parents=True, exist_ok=True)
        write_text(self.folder / "trials.csv", text.getvalue())
