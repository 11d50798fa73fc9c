"""Handing jobs to the configured Hydra launcher."""

import os
import secrets
import shutil
import socket
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf, open_dict, read_write

from twenty48.core import interrupt
from twenty48.core.errors import InputError
from twenty48.core.machine import require_sweeps, usable_cores, usable_memory
from twenty48.networks.devices import cards_for
from twenty48.runs.job import Job, shortened
from twenty48.storage import record
from twenty48.sweeps.adapter.composer import is_slurm
from twenty48.sweeps.adapter.overrides import escaped
from twenty48.sweeps.supervisor import JobFiles, Supervisor, record_failure

_QUEUE_EVERY = 15  # seconds between questions to Slurm
_JOBS_PER_SLOT = 32  # handed over at once: a launcher goes through all that it has, even after a stop
_NO_FOLDER = "${oc.select:output_dir,outputs}/.launcher"


def check_settings(settings: DictConfig) -> None:
    """Refuse what Hydra's own settings ask for in vain."""
    raw: Any = OmegaConf.to_container(settings)
    for key in ("run", "sweep"):
        if raw[key]["dir"] != _NO_FOLDER:
            raise InputError(f"hydra.{key}.dir has no effect, because runs are shared: set output_dir")
    if is_slurm(settings) and not shutil.which("sbatch"):
        raise InputError("hydra/launcher=slurm needs Slurm, and sbatch is not on the PATH")


@dataclass(frozen=True)
class _Resolved:
    """A launcher's config loader. The jobs are resolved already, so it composes nothing."""

    files: JobFiles

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
        config = OmegaConf.masked_copy(master_config, "hydra")
        with open_dict(config):
            config.update(escaped(self.files.read(int(sweep_overrides[0].partition("=")[2])).values))
        return config


@dataclass(frozen=True)
class _Callbacks:
    """Those under hydra.callbacks."""

    callbacks: list[Any]

    def on_job_start(self, **arguments: Any) -> None:
        for callback in self.callbacks:
            callback.on_job_start(**arguments)

    def on_job_end(self, **arguments: Any) -> None:
        for callback in reversed(self.callbacks):
            callback.on_job_end(**arguments)


@dataclass(frozen=True)
class _Task:
    supervisor: Supervisor

    def __call__(self, _config: object) -> None:
        self.supervisor.see_through(HydraConfig.get().job.num)


class Launcher:
    def __init__(self, master: DictConfig, output_dir: Path) -> None:
        require_sweeps()
        self._master, self._options = master, master.hydra.launcher
        self._files = JobFiles(output_dir / ".launcher" / f"sweep-{secrets.token_hex(4)}")
        self._callbacks = _Callbacks([instantiate(each) for each in master.hydra.callbacks.values()])
        self._jobs_at_once = self._options.get("n_jobs")
        self._count = 0
        with read_write(master.hydra):
            master.hydra.sweep.dir = escaped(str(self._files.folder))

    def stop(self) -> None:
        self._files.stop()

    def launch(self, jobs: list[Job]) -> None:
        if is_slurm(self._master.hydra):
            self._launch_on_cluster(jobs)  # its logs stay, and so do the files of jobs that are still queued
            return
        try:
            self._launch_here(jobs)
        finally:
            shutil.rmtree(self._files.folder, ignore_errors=True)

    def _hand_over(self, jobs: list[Job], threads: int | None, cards: Sequence[str] = ()) -> None:
        first, self._count = self._count, self._count + len(jobs)
        for number, job in enumerate(jobs, first):
            self._files.write(number, job)
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(_Resolved(self._files), self._callbacks),  # type: ignore[arg-type]
            task_function=_Task(Supervisor(self._files, threads, socket.gethostname(), os.getpid(), cards)),
            config=self._master,
        )
        for outcome in launcher.launch([[f"job={number}"] for number in range(first, self._count)], first):
            _ = outcome.return_value  # raises what the supervisor raised

    def _launch_here(self, jobs: list[Job]) -> None:
        slots = 1 if self._options._target_.endswith(".BasicLauncher") else len(jobs)
        if self._jobs_at_once is not None:
            slots = min(slots, self._jobs_at_once if self._jobs_at_once > 0 else fitting_at_once(jobs))
            with read_write(self._master.hydra):
                self._options.update(n_jobs=slots, batch_size="1")
        size = self._master.hydra.sweeper.max_batch_size or _JOBS_PER_SLOT * slots
        waiting = list(jobs)
        while waiting and not interrupt.requested.is_set():
            batch, waiting = waiting[:size], waiting[size:]
            starts = _starts(batch)
            try:
                self._hand_over(batch, max(1, usable_cores() // slots), _cards(jobs))
            except BrokenExecutor:
                # One of joblib's workers was killed, and joblib ended the rest. They have their checkpoints.
                if _starts(batch) > starts:
                    waiting = _unsettled(batch) + waiting

    def _launch_on_cluster(self, jobs: list[Job]) -> None:
        """The launcher gives up at the first job that dies, or waits for it forever, so the queue decides."""
        logs = self._files.folder / f"slurm-{self._count}"
        with read_write(self._master.hydra):
            self._options.submitit_folder = escaped(str(logs / "%j"))
        handed: Future[None] = Future()

        def hand_over() -> None:
            try:
                handed.set_result(self._hand_over(jobs, None))  # type: ignore[func-returns-value]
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
        for job in _unsettled(jobs):
            record_failure(job, f"its Slurm job ended before the run did: see {shortened(logs)}")


def fitting_at_once(jobs: list[Job]) -> int:
    """By the cores, the memory and the GPUs. No one knows how much of its card a job will take."""
    limits = [
        usable_cores() // max(job.values["threads"] or 1 for job in jobs),
        usable_memory() // max(job.memory for job in jobs),
        *filter(None, [len(_cards(jobs)), any(job.device.startswith(("cuda:", "mps")) for job in jobs)]),
    ]
    return max(1, min(limits))


def _cards(jobs: list[Job]) -> list[str]:
    return max(map(cards_for, {job.device for job in jobs}))


def _in_queue(ids: set[str]) -> bool:
    """A controller that does not answer counts as a yes."""
    listed = subprocess.run(["squeue", "--me", "--noheader", "--format=%F"], capture_output=True, text=True)
    return bool(listed.returncode or ids & {*listed.stdout.split()})


def _unsettled(jobs: list[Job]) -> list[Job]:
    return [job for job in jobs if job.status() not in ("finished", "failed")]


def _starts(jobs: list[Job]) -> int:
    return sum(len(record.read_info(job.folder).starts) for job in jobs if job.result())
