"""One progress view for a run or a whole sweep. It reads the run folders, so it works with any launcher."""

import json
import os
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from datetime import timedelta
from functools import partial
from statistics import fmean

from rich.console import Console
from rich.live import Live
from rich.progress import track
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from twenty48.core.errors import InputError
from twenty48.core.sources import digest
from twenty48.reports.diagnosis import diagnose
from twenty48.reports.folders import read_runs
from twenty48.reports.listing import run_names
from twenty48.runs.job import Job, seconds_left
from twenty48.storage import record
from twenty48.storage.upload import read_upload

_TICK, _PLAIN_EVERY, _DIAGNOSE_EVERY = 0.5, 15, 30  # seconds
_TAIL_BYTES = 32768


class JobProgress:
    """What the folder of one job says now."""

    def __init__(self, job: Job, name: str) -> None:
        self.job, self.name, self.arm = job, name, digest(record.with_recipes(job.settings, job.inputs))
        self.status, self.outcome = "waiting", ""
        self.result: record.Result | None = None  # once this command has started it
        self.latest: dict[str, float] = {}
        self._told: set[str] = set()  # its URL and its diagnoses
        self._stale = self._stamp()  # a result left by an earlier attempt

    def _stamp(self) -> int:
        path = self.job.folder / record.RESULT
        return path.stat().st_mtime_ns if path.exists() else 0

    def news(self, diagnosing: bool) -> Iterator[str]:
        """Read its folder again, and give what has happened since."""
        before = self.status
        self._refresh()
        if self.status == "waiting":
            return
        if (upload := read_upload(self.job.folder)) and upload.url and upload.url not in self._told:
            self._told.add(upload.url)
            yield upload.url
        if ended := self.status not in (before, "running"):
            yield ", ".join(filter(None, [self.status, self.outcome]))
        if ended or (diagnosing and self.status == "running"):
            (run,), _ = read_runs([self.job.folder])
            for finding in diagnose(run):
                if finding.name not in self._told:
                    self._told.add(finding.name)
                    yield f"{finding.name}. {finding.evidence} {finding.advice}"

    def _refresh(self) -> None:
        if self._stamp() == self._stale or not (result := self.job.result()):
            return
        status, scores = self.job.status(), self.job.scores(result)
        if result.status == "finished" and status == "interrupted":  # another job had it, for other games
            return
        self.status, self.result = status or result.status, result
        self.outcome = f"evaluation {scores['score_mean']:,.0f}" if scores else result.error or ""
        with suppress(FileNotFoundError, ValueError), (self.job.folder / record.METRICS).open("rb") as file:
            if file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES)):
                file.readline()  # the end of a row
            for line in file.read().split(b"\n")[:-1]:
                self.latest |= json.loads(line)

    @property
    def progress(self) -> float:
        return self.result.progress if self.result else 0

    @property
    def seconds_left(self) -> float | None:
        """Of CPU time, which other work on the machine does not change."""
        return seconds_left(self.job.values["steps"], self.job.values["seconds"], self.result)

    def cells(self) -> list[str]:
        score, tile, speed = (self.latest.get(name) for name in ("play/score", "play/max_tile", "speed"))
        return [
            f"{self.progress:4.0%}",
            f"score {score:,.0f}" if score else "",
            f"tile {tile:.0f}" if tile else "",
            f"{speed:,.0f}/s" if speed else "",
            _time_left(self.seconds_left, [self]) or "starting" if self.progress < 1 else "evaluating",
        ]


class SweepView:
    def __init__(self, jobs: list[Job]) -> None:
        self.console = Console(highlight=False, markup=False, emoji=False)
        self._say = partial(self.console.print, soft_wrap=True)
        names = run_names([(job.values["exp"], job.factors, job.values["seed"]) for job in jobs])
        counts = Counter(names)
        self.runs = [
            JobProgress(job, name if counts[name] == 1 else job.folder.name)
            for job, name in zip(jobs, names, strict=True)
        ]
        self._printed = self._diagnosed = time.monotonic()

    def update(self) -> None:
        now = time.monotonic()
        if diagnosing := now > self._diagnosed + _DIAGNOSE_EVERY:
            self._diagnosed = now
        for run in self.runs:
            if run.status != "finished":
                with suppress(InputError, OSError):  # a shared file system can be a moment behind
                    for line in run.news(diagnosing):
                        self._say(f"{run.name}: {line}")
        if not self.console.is_terminal and now > self._printed + _PLAIN_EVERY:
            self._printed = now
            for run in self._running():
                self._say("  ".join(filter(None, [run.name, *run.cells()])))

    def _running(self) -> list[JobProgress]:
        return [run for run in self.runs if run.status == "running"]

    def seconds_left(self) -> float | None:
        """A run that has not begun will take as long as the others of its arm, or else as the mean of all."""
        totals = defaultdict(list)
        for run in self.runs:
            if run.result and run.progress and run.status != "failed":
                totals[run.arm].append(run.result.cpu_seconds + (run.seconds_left or 0))
        of_arm = {arm: fmean(seconds) for arm, seconds in totals.items()}
        usual = fmean(of_arm.values()) if of_arm else None
        left = [
            of_arm.get(run.arm, usual) if run.seconds_left is None else run.seconds_left
            for run in self.runs
            if run.status not in ("finished", "failed")
        ]
        return None if None in left else sum(filter(None, left))

    def __rich__(self) -> Table:
        table = Table.grid(padding=(0, 2))
        width = max(5, min(30, self.console.width - 96))
        for run in self._running()[: max(1, self.console.height - 3)]:
            table.add_row(Text(run.name), ProgressBar(1, run.progress, width), *run.cells())
        if len(self.runs) > 1:
            done = [run for run in self.runs if run.status in ("finished", "failed")]
            share = (len(done) + sum(run.progress for run in self._running())) / len(self.runs)
            left = _time_left(self.seconds_left(), self.runs)
            count = f"{len(done)} of {len(self.runs)} runs"
            table.add_row(
                count, ProgressBar(1, share, width), f"{share:4.0%}", "", "", "", left, style="bold"
            )
        return table


@contextmanager
def watching(jobs: list[Job]) -> Iterator[None]:
    """Show the jobs' progress while the block runs."""
    view, over = SweepView(jobs), threading.Event()

    def watch() -> None:
        while not over.wait(_TICK):
            with suppress(OSError):  # the terminal may be gone
                view.update()

    thread = threading.Thread(target=watch, daemon=True)
    live = Live(view, console=view.console, transient=True, refresh_per_second=1 / _TICK)
    with live if view.console.is_terminal else nullcontext():
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()
            view.update()


def counting[Item](items: Sequence[Item], what: str) -> Iterable[Item]:
    """With a bar, if the list is long."""
    return track(items, what, transient=True) if len(items) > 200 and sys.stdout.isatty() else items


def _time_left(seconds: float | None, runs: list[JobProgress]) -> str:
    if seconds is None:
        return ""
    on_gpu = any(run.result and run.result.clock == "wall" for run in runs)
    return f"{timedelta(seconds=round(seconds))} of {'GPU' if on_gpu else 'CPU'} left"
