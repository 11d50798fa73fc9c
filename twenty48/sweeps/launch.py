"""The train command: expand a sweep, check every job, launch what is missing, and report."""

import os
import secrets
import shlex
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from itertools import groupby
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, read_write

from twenty48 import interrupt, record
from twenty48.config.composer import Composer
from twenty48.errors import InputError
from twenty48.runs.job import Job
from twenty48.runs.provenance import usable_cores
from twenty48.sweeps.closing import close
from twenty48.sweeps.plan import Planned, Planner
from twenty48.sweeps.progress import watching
from twenty48.sweeps.reuse import reuse_notes, unfinished
from twenty48.sweeps.supervisor import Supervisor

_MOST_JOBS = 10_000


def train(composer: Composer, overrides: list[str], multirun: bool, arguments: Sequence[str]) -> int:
    """Carry out a command line, and return its exit code."""
    master = composer.compose(overrides, RunMode.MULTIRUN)
    multirun = multirun or master.hydra.mode == RunMode.MULTIRUN
    on_cluster = multirun and "submitit" in master.hydra.launcher._target_
    command = shlex.join(["python", "-m", "twenty48.train", *arguments])
    jobs = expand_sweep(composer, master) if multirun else [overrides]
    planned = Planner(composer, command, local=not on_cluster).plan(jobs)
    for note in reuse_notes(planned):
        print(note, flush=True)

    waiting = sorted(unfinished(planned), key=lambda entry: entry.level)
    launcher = Launcher(composer, master, on_cluster) if multirun else None
    interrupt.listen(at_once=on_cluster)
    with watching([entry.job for entry in waiting], on_stop=launcher.stop if launcher else lambda: None):
        for _, level in groupby(waiting, lambda entry: entry.level):
            ready = [entry for entry in level if not unfinished(entry.needs)]
            if launcher and ready and not interrupt.requested.is_set():
                launcher.launch(ready)
            elif not launcher:
                for entry in ready:
                    _run_here(entry.job)
    return close([entry.job for entry in planned], [entry.job for entry in waiting], multirun)


def _run_here(job: Job) -> None:
    from twenty48.runs.runner import run

    if not interrupt.requested.is_set():
        run(job, usable_cores())


def expand_sweep(composer: Composer, master: DictConfig) -> list[list[str]]:
    sweeper = master.hydra.sweeper
    if not sweeper._target_.endswith(BasicSweeper.__name__):
        raise InputError("sweeps are grids: only Hydra's basic sweeper is supported")
    named = [f"{key}={values}" for key, values in (sweeper.params or {}).items()]
    parsed = composer.parse([*named, *master.hydra.overrides.task])
    size = 1
    for override in {override.key_or_group: override for override in parsed}.values():
        if override.is_sweep_override() and override.is_discrete_sweep():
            size *= len([*zip(range(_MOST_JOBS + 1), override.sweep_iterator(), strict=False)])
    if not 0 < size <= _MOST_JOBS:
        raise InputError(f"a sweep has from 1 to {_MOST_JOBS:,} jobs")
    try:
        return BasicSweeper.split_arguments(parsed, None)[0]
    except HydraException as error:
        raise InputError(str(error)) from None


class Launcher:
    """Hands jobs to the configured Hydra launcher."""

    def __init__(self, composer: Composer, master: DictConfig, on_cluster: bool) -> None:
        self._context = HydraContext(composer.hydra.config_loader, Callbacks(master))
        self._master, self._on_cluster = master, on_cluster
        self._stop_file = Path(master.hydra.sweep.dir).expanduser().resolve() / f"stop-{secrets.token_hex(4)}"
        options = master.hydra.launcher
        self._slots = options.get("n_jobs", 1) if options.get("n_jobs", 1) > 0 else None
        with read_write(master.hydra):
            master.hydra.sweep.dir = str(self._stop_file.parent)
            master.hydra.hydra_logging.root.level = "WARNING"

    def stop(self) -> None:
        self._stop_file.parent.mkdir(parents=True, exist_ok=True)
        self._stop_file.touch()

    def launch(self, entries: list[Planned]) -> None:
        wanted = max(entry.job.values["threads"] or 1 for entry in entries)
        slots = min(len(entries), self._slots or max(1, usable_cores() // wanted))
        if "n_jobs" in self._master.hydra.launcher:
            with read_write(self._master.hydra):
                self._master.hydra.launcher.update(n_jobs=slots, batch_size="1")
        threads = None if self._on_cluster else max(1, usable_cores() // slots)
        supervisor = Supervisor([entry.job for entry in entries], self._stop_file, threads, os.getpid())
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=self._context, task_function=supervisor, config=self._master
        )
        starts = _starts(entries)
        try:
            for outcome in launcher.launch([entry.overrides for entry in entries], 0):
                _ = outcome.return_value  # raises what the supervisor raised
        except interrupt.Interrupted:
            self.stop()
        except BrokenExecutor:
            # One of joblib's workers was killed, and joblib ended the rest. They have their checkpoints.
            left = [entry for entry in entries if entry.job.status() not in ("finished", "failed")]
            if left and _starts(entries) > starts and not interrupt.requested.is_set():
                self.launch(left)


def _starts(entries: list[Planned]) -> int:
    return sum(len(record.read_info(entry.job.folder).starts) for entry in entries if entry.job.status())
