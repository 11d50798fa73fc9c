"""`design=tune`: a search with Optuna, whose winner then meets the baseline on fresh seeds and games.

The sampler is seeded and is told the same scores in the same order, so a repeated command asks for the same
trials, and reuses their runs.
"""

import csv
import io
import math
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from twenty48.core.errors import InputError
from twenty48.core.settings import parse_number
from twenty48.learners.report_spec import spec_of_learner
from twenty48.reports.folders import read_runs
from twenty48.reports.metrics import parse_metric, unknown_metric
from twenty48.reports.text import counted, plain, significant, spreadsheet
from twenty48.runs.identity import digest
from twenty48.runs.job import shortened
from twenty48.runs.keys import with_value
from twenty48.storage.files import write_text
from twenty48.sweeps.adapter.composer import MOST_JOBS, Composer
from twenty48.sweeps.designs import Design
from twenty48.sweeps.inquiry import Inquiry, asked, checked_metric, study_folder
from twenty48.sweeps.plan import Planner, Request
from twenty48.sweeps.store import Store, file_name


class Trial(NamedTuple):
    words: list[str]
    score: float | None  # None if any of its seeds failed


class Search:
    def __init__(self, design: Design, composer: Composer, planner: Planner, store: Store) -> None:
        if not find_spec("optuna"):
            raise InputError('design=tune needs an extra: pip install ".[tune]" in the project')
        assert design.space
        self._jobs, self._space = design.jobs, design.space
        self._composer, self._planner, self._store = composer, planner, store
        self._first = first = planner.plan(design.jobs)[0]
        self._metric = parse_metric(checked_metric(first), [spec_of_learner(first.config.learner.factory)])
        self._tuning = first.keys.tuning
        self._sign = {"max": 1, "min": -1, None: self._metric.better}[self._tuning.goal]
        if not self._sign:
            raise InputError(
                f"say whether more {self._metric.name} is better: add tuning.goal=max or tuning.goal=min"
            )
        if self.size[1] > MOST_JOBS:
            raise InputError(f"this search may take more than the {MOST_JOBS:,} jobs that a sweep can have")
        for end in (0, -1):  # so that a wrong key or range is refused at once
            planner.plan([self._with([self._ends(key)[end] for key in self._space], self._jobs[0])])
        for key in self._space:
            self._check_fractions(key)
        planner.plan([self._baseline(self._jobs[0])])
        seeds = [request.config.seed for request in planner.plan(self._jobs)]
        self._first_fresh_seed = max(seeds) + 1
        question = [self._space, first.factors, seeds, self._metric.name, self._sign, first.keys.trials]
        name = f"tune_{first.config.exp}_{digest(*question)[:6]}"
        self.name = first.config.study.name if first.config.study else name
        self.folder = study_folder(first).with_name(file_name(self.name))
        self.trials: list[Trial] = []
        self._folders: list[Path] = []
        self.confirmation: Inquiry | None = None

    @property
    def size(self) -> tuple[int, int]:
        trials, fresh = self._first.keys.trials * len(self._jobs), self._tuning.fresh_seeds
        return len(self._jobs) + 2 * fresh, trials + 2 * max(fresh, asked(self._first, "max_seeds") or 0)

    def rounds(self) -> Iterator[list[Request]]:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        total = self._first.keys.trials
        at_random = 2 + 2 * len(self._space)  # whatever the total, so that a longer search begins alike
        sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=at_random, constant_liar=True)
        study = optuna.create_study(sampler=sampler, direction="maximize")
        while left := total - len(self.trials):
            tickets = [study.ask() for _ in range(min(left, self._tuning.at_once))]
            chosen = [[self._suggest(ticket, key) for key in self._space] for ticket in tickets]
            batch = [self._requests(words) for words in chosen]
            if any(batch):
                yield [request for requests in batch for request in requests]
            for ticket, words, requests in zip(tickets, chosen, batch, strict=True):
                self.trials.append(trial := Trial(words, self._score(requests)))
                study.tell(ticket, -math.inf if trial.score is None else self._sign * trial.score)
                outcome = "failed" if trial.score is None else significant(trial.score)
                print(plain(f"Trial {len(self.trials)} of {total}: {' '.join(words)}: {outcome}"), flush=True)
            self._write_trials()
        if scored := [trial for trial in self.trials if trial.score is not None]:
            self.confirmation = self._confirmation(
                max(scored, key=lambda trial: self._sign * (trial.score or 0))
            )
            yield from self.confirmation.rounds()

    def _ends(self, key: str) -> list[str]:
        override = self._composer.parse(self._space[key][0])
        if not override.is_interval_sweep():
            return self._space[key]
        span: Any = override.value()
        if not span.start < span.end or ("log" in span.tags and span.start <= 0):
            raise InputError(
                f"{self._space[key][0]}: an interval must rise, and a logarithmic one start above 0"
            )
        return [f"{override.get_key_element()}={end}" for end in (span.start, span.end)]

    def _check_fractions(self, key: str) -> None:
        """Hydra reads interval(1,10) as real numbers, whose ends also suit a key that takes whole ones."""
        override = self._composer.parse(self._space[key][0])
        span: Any = override.value()
        if override.is_interval_sweep() and isinstance(span.start, float) and span.end - span.start >= 1:
            others = [self._ends(other)[0] for other in self._space if other != key]
            fraction = f"{override.get_key_element()}={span.start + 0.5}"
            try:
                self._planner.plan([self._with([*others, fraction], self._jobs[0])])
            except InputError as error:
                whole = f"int(interval({span.start:.0f},{span.end:.0f}))"
                raise InputError(f"{error}. To search whole numbers, write '{key}={whole}'") from None

    def _suggest(self, ticket: Any, key: str) -> str:
        words = self._space[key]
        override = self._composer.parse(words[0])
        if override.is_interval_sweep():
            span: Any = override.value()
            if isinstance(span.start, int):
                value = ticket.suggest_int(key, span.start, span.end, log="log" in span.tags)
            else:
                value = _rounded(
                    ticket.suggest_float(key, span.start, span.end, log="log" in span.tags), span
                )
            return f"{override.get_key_element()}={value}"
        numbers = {word: parse_number(word.partition("=")[2]) for word in words}
        if any(isinstance(number, str) for number in numbers.values()):
            return ticket.suggest_categorical(key, words)
        return sorted(words, key=numbers.__getitem__)[ticket.suggest_int(key, 0, len(words) - 1)]

    def _with(self, words: list[str], job: list[str]) -> list[str]:
        """The job with these overrides in place of its own for the same keys."""
        return [each[0] for each in (self._composer.axes(job) | self._composer.axes(words)).values()]

    def _baseline(self, job: list[str]) -> list[str]:
        named = (asked(self._first, "baseline") or "").split()
        return self._with([word if "=" in word else f"+exp={word}" for word in named], job)

    def _requests(self, words: list[str]) -> list[Request]:
        try:
            return self._planner.plan([self._with(words, job) for job in self._jobs])
        except InputError as error:  # values that are each allowed may still not go together
            print(plain(f"Skipping {' '.join(words)}: {error}"), flush=True)
            return []

    def _score(self, requests: list[Request]) -> float | None:
        jobs = [self._store.jobs.get(request) for request in requests]
        self._folders += [job.folder for job in jobs if job]
        if not jobs or not all(job and job.status() == "finished" for job in jobs):
            return None
        runs, _ = read_runs([], [Inquiry(requests, self._planner, self._store, is_sweep=False).study()])
        values = [value for run in runs if (value := self._metric.of(run)) is not None]
        if not values:
            raise unknown_metric(self._metric.name, runs)
        return sum(values) / len(values)

    def _confirmation(self, winner: Trial) -> Inquiry:
        """The winner's score in the search is the highest of many noisy ones, and so says too much."""
        played = self._first.config.eval
        start = self._first_fresh_seed
        fresh = [
            self._with([f"seed={seed}", f"eval.first_seed={played.first_seed + played.games}"], self._jobs[0])
            for seed in range(start, start + self._tuning.fresh_seeds)
        ]
        arms = [self._planner.plan([*map(self._baseline, fresh)])]
        arms += [self._planner.plan([self._with(winner.words, job) for job in fresh])]
        if arms[0][0].config == arms[1][0].config:
            arms.pop()
        inquiry = Inquiry(
            [request for arm in arms for request in arm], self._planner, self._store, against_first=True
        )
        path = self._write_arm(arms[-1][0])
        tuned = (
            f"{' '.join(winner.words)} won a search of "
            f"{counted(len(self.trials), 'trial')}, on other seeds and games "
            f"than these{'' if arms[1:] else ', and is the baseline itself'}."
        )
        if len({trial.score for trial in self.trials} - {None}) == 1 < len(self.trials):
            tuned += " No trial scored above another, so it is only the first."
        inquiry.folder, inquiry.name, inquiry.trials = self.folder, self.name, self._folders
        inquiry.analysis = inquiry.analysis.model_copy(update={"tuned": tuned})
        inquiry.check_plan()
        folder = shortened(self.folder)
        print(plain(f"The winner is an arm now: +exp={path.stem} --config-dir {folder}"), flush=True)
        return inquiry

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
        name = f"{file_name(request.config.exp)}_tuned"
        heading = (
            f"# @package _global_\n# The winner of {plain(self.name)}, "
            f"at budget={plain(request.config.budget)}.\n"
        )
        content = yaml.safe_dump(
            {"defaults": [*defaults, "_self_"], **values}, sort_keys=False, allow_unicode=True
        )
        (path := self.folder / "exp" / f"{name}.yaml").parent.mkdir(parents=True, exist_ok=True)
        write_text(path, heading + content)
        return path

    def _write_trials(self) -> None:
        rows: list[list[Any]] = [
            [number, *(word.partition("=")[2] for word in trial.words), trial.score]
            for number, trial in enumerate(self.trials, 1)
        ]
        header = ["trial", *self._space, self._metric.name]
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows(
            map(spreadsheet, row) for row in [header, *rows]
        )
        self.folder.mkdir(parents=True, exist_ok=True)
        write_text(self.folder / "trials.csv", text.getvalue())


def _rounded(value: float, span: Any) -> float:
    """To a label's length, but finely enough for an interval such as 0.99 to 0.999."""
    scale = min(abs(value) or math.inf, span.end - span.start)
    return min(span.end, max(span.start, round(value, 2 - math.floor(math.log10(scale)))))
