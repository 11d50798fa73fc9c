"""`dry_run=true`: what a command would train and reuse, and how long that would take. It writes nothing."""

import shutil
from collections import Counter
from pathlib import Path
from textwrap import TextWrapper
from typing import NamedTuple

from twenty48.core.machine import usable_cores
from twenty48.reports.listing import aligned, duration_text, run_names
from twenty48.reports.text import counted, plain
from twenty48.storage import record
from twenty48.sweeps.earlier import Action
from twenty48.sweeps.forecast import Forecast, Forecaster
from twenty48.sweeps.plan import Request
from twenty48.sweeps.store import Store
from twenty48.sweeps.sweep import Sweep
from twenty48.sweeps.trainer import batches
from twenty48.sweeps.tuning import NoWinner, Tuner

_TRAINING = ("train", "resume", "extend")


class Row(NamedTuple):
    request: Request
    action: Action
    forecast: Forecast | None = None
    note: str = ""


def dry_run(output_dir: Path, alone: list[Request], sweeps: list[Sweep], tuners: list[Tuner]) -> None:
    listing = _Listing(output_dir)
    listing.add(alone)
    for tuner in tuners:
        listing.add_search(tuner)
    for sweep in sweeps:
        listing.add_sweep(sweep)
    listing.show()


class _Listing:
    def __init__(self, output_dir: Path) -> None:
        self._store, self._forecaster = Store(command=""), Forecaster(output_dir)
        self._rows: dict[object, Row] = {}
        self._to_train: set[str] = set()
        self._later: list[str] = []  # what depends on scores that do not exist yet

    def add(self, requests: list[Request]) -> bool:
        """List these runs and their inputs. True if they have all finished."""
        for batch in batches(requests):
            self._store.identify([each for each in batch if all(map(_is_trained, each.needs.values()))])
            for request in batch:
                key = request.arm_id, request.config.seed, request.config.evaluation
                if key not in self._rows:
                    self._rows[key] = self._row(request)
        return all(each.job and each.job.status() == "finished" for each in requests)

    def add_sweep(self, sweep: Sweep) -> None:
        """Its rounds are followed for as long as their runs have finished."""
        if not all(map(self.add, sweep.rounds())) and (more := sweep.most_runs - sweep.run_count) > 0:
            self._later.append(f"If more seeds are needed, up to {counted(more, 'more run')} will follow.")

    def add_search(self, tuner: Tuner) -> None:
        while left := tuner.trials_left:
            if not self.add(tuner.ask()):
                later = max(0, left - tuner.first.keys.tuning.at_once)
                trials = f"{counted(later, 'more trial')}, and then " if later else ""
                runs = counted(2 * tuner.first.keys.tuning.fresh_seeds, "run")
                self._later.append(f"The search goes on with {trials}{runs} to confirm its winner.")
                return
            tuner.tell()
        try:
            self.add_sweep(tuner.confirmation())
        except NoWinner as error:
            self._later.append(f"As before, {error}.")

    def _row(self, request: Request) -> Row:
        if job := request.job:
            action, note = self._store.explain(job)
            so_far = job.result() or (record.read_result(job.extends) if job.extends else None)
        else:
            action, so_far, note = "train", None, ""
        if action not in _TRAINING:
            return Row(request, action, note=note if action == "accept" else "")
        if request.training_id in self._to_train:
            return Row(request, "evaluate", note="It takes the weights of a run above.")
        self._to_train.add(request.training_id)
        return Row(request, action, self._forecaster.time_left(request, so_far), note)

    def show(self) -> None:
        rows = list(self._rows.values())
        names = run_names([(each.config.exp, each.factors, each.config.seed) for each, *_ in rows])
        cells = [[row.action, name, _time(row), _folder(row)] for row, name in zip(rows, names, strict=True)]
        heading, *lines = aligned([["Action", "Run", "CPU time", "Folder"], *cells]).splitlines()
        indent, width = " " * 4, shutil.get_terminal_size((1000, 0)).columns
        wrapper = TextWrapper(width, indent, indent, break_long_words=False, break_on_hyphens=False)
        print(heading)
        for row, line in zip(rows, lines, strict=True):
            print(line)
            if row.note and row.action != "resume":
                print(wrapper.fill(plain(row.note)))
        actions = Counter(row.action for row in rows)
        counts = ", ".join(f"{count:,} to {action}" for action, count in actions.items())
        print(f"\nThe command has {counted(len(rows), 'run')}: {counts}.")
        forecasts = [row.forecast for row in rows if row.action in _TRAINING]
        print(
            *_total(forecasts), *self._later, "This was a dry run: nothing was trained or written.", sep="\n"
        )


def _is_trained(request: Request) -> bool:
    return bool(request.job and (result := request.job.result()) and result.status == "finished")


def _time(row: Row) -> str:
    if not row.forecast:
        return "unknown" if row.action in _TRAINING else ""
    return duration_text(row.forecast.seconds) + ("?" if row.forecast.is_rough else "")


def _folder(row: Row) -> str:
    if job := row.request.job:
        return str(job.shown()) if job.folder.exists() else "new"
    awaited = dict.fromkeys(need.config.exp for need in row.request.needs.values() if not _is_trained(need))
    return f"new, after {' and '.join(awaited)}"


def _total(forecasts: list[Forecast | None]) -> list[str]:
    if not (known := [each for each in forecasts if each]):
        return ["No earlier run tells how long the training will take."] if forecasts else []
    seconds, unknown = sum(each.seconds for each in known), len(forecasts) - len(known)
    lines = [f"Training will take about {duration_text(seconds)} of CPU time"]
    if (cores := min(usable_cores(), len(known))) > 1:
        lines[0] += f", or {duration_text(seconds / cores)} on {cores} idle cores"
    lines[0] += "."
    if unknown:
        lines.append(f"That leaves out {counted(unknown, 'run')}, of which no earlier run tells.")
    if any(each.is_rough for each in known):
        lines.append("A time with ? comes from runs of the same name that had other settings.")
    return lines
