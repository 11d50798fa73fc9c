"""Handing jobs to the configured Hydra launcher."""

import itertools
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus, env_override
from hydra.types import HydraContext
from hydra.utils import instantiate
from hydra_plugins.hydra_joblib_launcher.config import JobLibLauncherConf
from omegaconf import DictConfig, OmegaConf, open_dict, read_write

from twenty48.core import interrupt
from twenty48.core.errors import InputError
from twenty48.core.machine import require_sweeps, usable_cores, usable_memory
from twenty48.networks.devices import cards_for
from twenty48.runs.job import Job, shortened
from twenty48.sweeps.adapter.composer import as_current_job, is_slurm
from twenty48.sweeps.adapter.overrides import escaped
from twenty48.sweeps.supervisor import KILLED, Supervisor, record_failure, thread_limits

_QUEUE_EVERY = 15  # seconds between questions to Slurm
_LARGEST_ARRAY = 1000  # within Slurm's default MaxArraySize
_NO_FOLDER = "${oc.select:output_dir,outputs}/.launcher"


def check_settings(settings: DictConfig) -> None:
    """Refuse what Hydra's own settings ask for in vain."""
    raw: Any = OmegaConf.to_container(settings)
    for key in ("run", "sweep"):
        if raw[key]["dir"] != _NO_FOLDER:
            raise InputError(f"hydra.{key}.dir has no effect, because runs are shared: set output_dir")
    if settings.launcher._target_.endswith(".JoblibLauncher"):
        for key, value in raw["launcher"].items():
            if key != "n_jobs" and value != getattr(JobLibLauncherConf, key, None):
                raise InputError(f"hydra.launcher.{key} has no effect: of joblib's keys, only n_jobs is used")
    if is_slurm(settings) and not shutil.which("sbatch"):
        raise InputError("hydra/launcher=slurm needs Slurm, and sbatch is not on the PATH")


@dataclass(frozen=True)
class _Resolved:
    """A launcher's config loader. The jobs are resolved already, so it composes nothing."""

    supervisor: Supervisor

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
        number = int(sweep_overrides[0].removeprefix("job="))
        config = OmegaConf.masked_copy(master_config, "hydra")
        with open_dict(config):
            config.update(escaped(self.supervisor.read(number).values))
            config.hydra.job.num, config.hydra.job.id = number, str(number)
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


class Launcher:
    def __init__(self, master: DictConfig, output_dir: Path) -> None:
        require_sweeps()
        self._master, self._options, self._output_dir = master, master.hydra.launcher, output_dir
        self._callbacks = _Callbacks([instantiate(each) for each in master.hydra.callbacks.values()])
        self._numbers = itertools.count()

    def launch(self, jobs: list[Job]) -> None:
        """Returns when all have ended, or after a stop."""
        size = self._master.hydra.sweeper.max_batch_size or len(jobs)
        launch_batch = self._launch_here
        if is_slurm(self._master.hydra):
            size, launch_batch = min(size, _LARGEST_ARRAY), self._launch_on_slurm
        for start in range(0, len(jobs), size):
            interrupt.check()
            folder = self._output_dir / ".launcher" / f"sweep-{secrets.token_hex(4)}"
            with read_write(self._master.hydra):
                self._master.hydra.sweep.dir = escaped(str(folder))
            launch_batch({next(self._numbers): job for job in jobs[start : start + size]}, folder)

    def _launch_here(self, batch: dict[int, Job], folder: Path) -> None:
        jobs, kind = list(batch.values()), self._options._target_.rpartition(".")[2]
        at_once = 1 if kind == "BasicLauncher" else len(jobs)
        if (asked := self._options.get("n_jobs")) is not None:
            at_once = min(at_once, asked if asked > 0 else fitting_at_once(jobs))
        threads = max(1, usable_cores() // at_once)
        supervisor = Supervisor(folder, threads, _cards(jobs), _modules_to_preload(jobs))
        try:
            supervisor.write(batch)
            with env_override(thread_limits(threads)):  # libraries start their threads as they are imported
                if kind in ("BasicLauncher", "JoblibLauncher"):
                    # The joblib plugin insists on worker processes, which would only wait for the jobs' own.
                    with ThreadPoolExecutor(at_once) as pool:
                        list(pool.map(partial(self._run_job, supervisor), batch))
                else:
                    plugin = self._start_plugin(supervisor, list(batch))
                    while wait([plugin], timeout=0.1).not_done:
                        if interrupt.requested.is_set():
                            supervisor.stop()
                    interrupt.check()  # Ctrl-C also reaches a launcher's own processes, which then fail
                    plugin.result()
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _run_job(self, supervisor: Supervisor, number: int) -> None:
        """With its callbacks and its variables, as a launcher would."""
        if supervisor.is_stopped():
            return
        config = _Resolved(supervisor).load_sweep_config(self._master, [f"job={number}"])
        with as_current_job(config, number):
            variables = dict(config.hydra.job.env_set)
            self._callbacks.on_job_start(config=config, task_function=supervisor.run)
        supervisor.run(number, variables)
        with as_current_job(config, number):
            outcome = JobReturn(cfg=config, status=JobStatus.COMPLETED)
            self._callbacks.on_job_end(config=config, job_return=outcome)

    def _start_plugin(self, supervisor: Supervisor, numbers: list[int]) -> Future[None]:
        """On a daemon thread, because it may wait for ever for a job that has died."""
        plugin = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(_Resolved(supervisor), self._callbacks),  # type: ignore[arg-type]
            task_function=lambda _: supervisor.run(HydraConfig.get().job.num, {}),
            config=self._master,
        )
        ended: Future[None] = Future()

        def launch() -> None:
            try:
                for outcome in plugin.launch([[f"job={number}"] for number in numbers], numbers[0]):
                    _ = outcome.return_value  # raises what the supervisor raised
                ended.set_result(None)
            except Exception as error:
                ended.set_exception(error)

        Thread(target=launch, daemon=True).start()
        return ended

    def _launch_on_slurm(self, batch: dict[int, Job], folder: Path) -> None:
        """The plugin gives up at the first job that dies, or waits for it forever, so the queue decides."""
        supervisor, logs = Supervisor(folder), folder / "slurm"  # they stay, for jobs that are still queued
        supervisor.write(batch)
        with read_write(self._master.hydra):
            self._options.submitit_folder = escaped(str(logs / "%j"))
        plugin, asked = self._start_plugin(supervisor, list(batch)), time.monotonic()
        while not plugin.done() or plugin.exception():
            time.sleep(0.1)
            if interrupt.requested.is_set():
                supervisor.stop()
                return
            if plugin.done() and not _slurm_ids(logs):
                raise InputError(f"Slurm took no job: {str(plugin.exception()).strip()}")
            if time.monotonic() > asked + _QUEUE_EVERY:
                asked = time.monotonic()
                if (ids := _slurm_ids(logs)) and not _in_queue(ids):
                    break
        interrupt.check()
        for job in batch.values():
            if job.status() not in ("finished", "failed"):
                record_failure(job, f"{KILLED} when its Slurm job ended: see {shortened(logs)}")


def fitting_at_once(jobs: list[Job]) -> int:
    """By the cores, the memory and the GPUs. No one knows how much of its card a job will take."""
    if any(job.device.startswith(("cuda:", "mps")) for job in jobs):
        return 1
    by_cores = usable_cores() // max(job.values["threads"] or 1 for job in jobs)
    by_memory = usable_memory() // max(job.memory for job in jobs)
    return max(1, min(by_cores, by_memory, len(_cards(jobs)) or by_cores))


def _modules_to_preload(jobs: list[Job]) -> list[str]:
    """For the fork server: the learners that this sweep has checked, and their slow libraries.

    None of the user's modules are among them, so that no job finds in them what another has left.
    """
    if sys.platform != "linux" or _cards(jobs) or any(job.device not in ("cpu", "auto") for job in jobs):
        return []  # neither macOS's libraries nor a GPU's driver survive a fork
    if len(tempfile.gettempdir()) > 70:
        return []  # the path of the server's socket would be too long
    modules = ["twenty48.runs.preload", "twenty48.runs.runner", "twenty48.commands.train", "scipy.special"]
    modules += [name for name in [*sys.modules] if re.match(r"twenty48\.(learners|networks)", name)]
    if "torch" in sys.modules:
        modules.append("torch._dynamo")  # as the first optimiser would
    if any(job.values["tracker"]["name"] == "wandb" for job in jobs):
        modules += ["wandb", "pandas", "twenty48.evaluation.replay"]
    return modules


def _cards(jobs: list[Job]) -> list[str]:
    return max(map(cards_for, {job.device for job in jobs}))


def _slurm_ids(logs: Path) -> set[str]:
    """submitit makes a folder for each job that Slurm has taken, named as 123 or 123_4."""
    return {path.name.partition("_")[0] for path in logs.glob("*") if re.fullmatch(r"\d+(_\d+)?", path.name)}


def _in_queue(ids: set[str]) -> bool:
    """A controller that does not answer counts as a yes."""
    listed = subprocess.run(["squeue", "--me", "--noheader", "--format=%F"], capture_output=True, text=True)
    return bool(listed.returncode or ids & {*listed.stdout.split()})
