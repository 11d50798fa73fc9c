"""Handing jobs to the configured Hydra launcher."""

import os
import secrets
import subprocess
import time
from concurrent.futures import BrokenExecutor, Future
from pathlib import Path
from threading import Thread

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, read_write

from twenty48 import interrupt, record
from twenty48.config.composer import Composer
from twenty48.errors import InputError
from twenty48.runs.provenance import usable_cores
from twenty48.sweeps.plan import Planned
from twenty48.sweeps.supervisor import Supervisor, record_failure

_QUEUE_EVERY = 15  # seconds between questions to Slurm


class Launcher:
    def __init__(self, composer: Composer, master: DictConfig, on_cluster: bool) -> None:
        self._context = HydraContext(composer.hydra.config_loader, Callbacks(master))
        self._master, self._options, self._on_cluster = master, master.hydra.launcher, on_cluster
        self._folder = Path(master.hydra.sweep.dir).expanduser().resolve()
        self._stop_file = self._folder / f"stop-{secrets.token_hex(4)}"
        self._slots = max(0, self._options.get("n_jobs", 1))  # 0: as many as the cores allow
        with read_write(master.hydra):
            master.hydra.sweep.dir = str(self._folder)
            master.hydra.hydra_logging.root.level = "WARNING"

    def stop(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._stop_file.touch()

    def launch(self, entries: list[Planned]) -> None:
        if self._on_cluster:
            self._launch_on_cluster(entries)
        else:
            self._launch_here(entries)

    def _hand_over(self, entries: list[Planned], threads: int | None) -> None:
        supervisor = Supervisor([entry.job for entry in entries], self._stop_file, threads, os.getpid())
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=self._context, task_function=supervisor, config=self._master
        )
        for outcome in launcher.launch([entry.overrides for entry in entries], 0):
            _ = outcome.return_value  # raises what the supervisor raised

    def _launch_here(self, entries: list[Planned]) -> None:
        wanted = max(entry.job.values["threads"] or 1 for entry in entries)
        slots = min(len(entries), self._slots or max(1, usable_cores() // wanted))
        if "n_jobs" in self._options:
            with read_write(self._master.hydra):
                self._options.update(n_jobs=slots, batch_size="1")
        starts = _starts(entries)
        try:
            self._hand_over(entries, max(1, usable_cores() // slots))
        except BrokenExecutor:
            # One of joblib's workers was killed, and joblib ended the rest. They have their checkpoints.
            if (
                (left := _unsettled(entries))
                and _starts(entries) > starts
                and not interrupt.requested.is_set()
            ):
                self._launch_here(left)

    def _launch_on_cluster(self, entries: list[Planned]) -> None:
        """The launcher gives up at the first job that dies, or waits for it forever, so the queue decides."""
        logs = self._folder / f"slurm-{secrets.token_hex(4)}"
        with read_write(self._master.hydra):
            self._options.submitit_folder = str(logs / "%j")
        handed: Future[None] = Future()

        def hand_over() -> None:
            try:
                handed.set_result(self._hand_over(entries, None))  # type: ignore[func-returns-value]
            except Exception as error:
                handed.set_exception(error)

        Thread(target=hand_over, daemon=True).start()
        asked = time.monotonic()
        while not (handed.done() and not handed.exception()):
            time.sleep(0.5)
            if interrupt.requested.is_set():
                self.stop()
                return
            ids = {path.name.partition("_")[0] for path in logs.glob("[0-9]*")}
            if handed.done() and not ids:
                raise InputError(f"Slurm took no job: {str(handed.exception()).strip().splitlines()[0]}")
            if ids and time.monotonic() > asked + _QUEUE_EVERY:
                asked = time.monotonic()
                if not _in_queue(ids):
                    break
        for entry in _unsettled(entries):
            record_failure(entry.job, f"its Slurm job ended before the run did: see {logs}")


def _in_queue(ids: set[str]) -> bool:
    """A controller that does not answer counts as a yes."""
    listed = subprocess.run(["squeue", "--me", "--noheader", "--format=%F"], capture_output=True, text=True)
    return bool(listed.returncode or ids & {*listed.stdout.split()})


def _unsettled(entries: list[Planned]) -> list[Planned]:
    return [entry for entry in entries if entry.job.status() not in ("finished", "failed")]


def _starts(entries: list[Planned]) -> int:
    return sum(len(record.read_info(entry.job.folder).starts) for entry in entries if entry.job.status())
