"""Handing jobs to the configured Hydra launcher."""

import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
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
from twenty48.learners.base import checked_config
from twenty48.networks.devices import cards_for, memory_to_share
from twenty48.runs.job import Job, shortened
from twenty48.storage.claims import LAUNCHER
from twenty48.sweeps.adapter.composer import as_current_job, is_slurm
from twenty48.sweeps.adapter.overrides import escaped
from twenty48.sweeps.supervisor import KILLED, Supervisor, record_failure, thread_limits

_QUEUE_EVERY = 15  # seconds between questions to Slurm
_CUDA_LIBRARIES = 2_000_000_000  # bytes of the machine's memory, for each job on a GPU
_LARGEST_ARRAY = 1000  # within Slurm's default MaxArraySize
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
class _Batch:
    """What a launcher asks of Hydra: the callbacks, and each job's config, which is resolved already."""

    master: DictConfig
    supervisor: Supervisor
    callbacks: list[Any]

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
        number = int(sweep_overrides[0].removeprefix("job="))
        config = OmegaConf.masked_copy(master_config, "hydra")
        with open_dict(config):
            config.update(escaped(self.supervisor.read(number).values))
            config.hydra.job.num, config.hydra.job.id = number, str(number)
        return config

    def on_job_start(self, **arguments: Any) -> None:
        for callback in self.callbacks:
            callback.on_job_start(**arguments)

    def on_job_end(self, **arguments: Any) -> None:
        for callback in reversed(self.callbacks):
            callback.on_job_end(**arguments)

    def run_job(self, number: int) -> None:
        """As Hydra's own `run_job`, but for several threads at once."""
        if self.supervisor.is_stopped():
            return
        config = self.load_sweep_config(self.master, [f"job={number}"])
        with as_current_job(config, number):
            variables = dict(config.hydra.job.env_set)
            self.on_job_start(config=config, task_function=self.supervisor.run)
        self.supervisor.run(number, variables)
        with as_current_job(config, number):
            self.on_job_end(config=config, job_return=JobReturn(cfg=config, status=JobStatus.COMPLETED))

    def start_plugin(self, numbers: list[int]) -> Future[None]:
        """On a daemon thread, because it may wait for ever for a job that has died."""
        plugin = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(self, self),  # type: ignore[arg-type]
            task_function=lambda _: self.supervisor.run(HydraConfig.get().job.num, {}),
            config=self.master,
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


class Launcher:
    def __init__(self, master: DictConfig, output_dir: Path) -> None:
        require_sweeps()
        self._master, self._options, self._output_dir = master, master.hydra.launcher, output_dir
        self._callbacks = [instantiate(each) for each in master.hydra.callbacks.values()]
        self._n_jobs, self._launched = self._options.get("n_jobs"), 0

    def launch(self, jobs: list[Job]) -> None:
        """Returns when all have ended, or after a stop."""
        size = self._master.hydra.sweeper.max_batch_size or len(jobs)
        launch_batch = self._launch_here
        if is_slurm(self._master.hydra):
            size, launch_batch = min(size, _LARGEST_ARRAY), self._launch_on_slurm
        for start in range(0, len(jobs), size):
            interrupt.check()
            folder = self._output_dir / LAUNCHER / f"sweep-{secrets.token_hex(4)}"
            with read_write(self._master.hydra):
                self._master.hydra.sweep.dir = escaped(str(folder))
                launch_batch(dict(enumerate(jobs[start : start + size], self._launched + start)), folder)
        self._launched += len(jobs)

    def _launch_here(self, numbered: dict[int, Job], folder: Path) -> None:
        jobs = list(numbered.values())
        at_once = 1 if self._options._target_.endswith(".BasicLauncher") else len(jobs)
        if self._n_jobs is not None:
            at_once = min(at_once, self._n_jobs if self._n_jobs > 0 else fitting_at_once(jobs))
            self._options.n_jobs = at_once
        threads = max(1, usable_cores() // at_once)
        supervisor = Supervisor(folder, threads, _cards(jobs), _modules_to_preload(jobs))
        batch = _Batch(self._master, supervisor, self._callbacks)
        try:
            supervisor.write(numbered)
            with env_override(thread_limits(threads)):  # libraries start their threads as they are imported
                if _only_waits(self._options):
                    with ThreadPoolExecutor(at_once) as pool:
                        list(pool.map(batch.run_job, numbered))
                    return
                plugin = batch.start_plugin(list(numbered))
                while wait([plugin], timeout=0.1).not_done:
                    if interrupt.requested.is_set():
                        supervisor.stop()
                interrupt.check()  # Ctrl-C also reaches a launcher's own processes, which then fail
                plugin.result()
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _launch_on_slurm(self, numbered: dict[int, Job], folder: Path) -> None:
        """The plugin gives up at the first job that dies, or waits for it forever, so the queue decides."""
        supervisor, logs = Supervisor(folder), folder / "slurm"  # they stay, for jobs that are still queued
        supervisor.write(numbered)
        self._options.submitit_folder = escaped(str(logs / "%j"))
        plugin = _Batch(self._master, supervisor, self._callbacks).start_plugin(list(numbered))
        asked = time.monotonic()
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
        for job in numbered.values():
            if job.status() not in ("finished", "failed"):
                record_failure(job, f"{KILLED} when its Slurm job ended: see {shortened(logs)}")


def _only_waits(options: DictConfig) -> bool:
    """Then threads stand in for the launcher, whose worker processes would only wait for the jobs' own."""
    if options._target_.endswith(".JoblibLauncher"):
        return options == OmegaConf.structured(JobLibLauncherConf(n_jobs=options.n_jobs))
    return options._target_.endswith(".BasicLauncher")


def fitting_at_once(jobs: list[Job]) -> int:
    """By the cores, the memory and the GPUs."""
    if any(job.device.startswith(("cuda:", "mps")) for job in jobs):
        return 1
    by_cores = usable_cores() // max(job.values["threads"] or 1 for job in jobs)
    cards = _cards(jobs)
    by_memory = usable_memory() // (max(job.memory for job in jobs) + (_CUDA_LIBRARIES if cards else 0))
    by_cards = len(cards) * _sharing_a_card(jobs, cards) if cards else by_cores
    return max(1, min(by_cores, by_memory, by_cards))


def _sharing_a_card(jobs: list[Job], cards: list[str]) -> int:
    configs = [checked_config(job.values) for job in jobs if job.device != "cpu"]
    # A GPU's seconds are the wall clock's, so a timed run would lose steps to the others.
    needs = [None if config.seconds else config.card_memory() for config in configs]
    free = min(map(memory_to_share, cards))
    return max(1, min(free // need if need else 0 for need in needs))


def _modules_to_preload(jobs: list[Job]) -> list[str]:
    """For the fork server: the learners that this sweep has checked, and their slow libraries.

    None of the user's modules are among them, so that no job finds in them what another has left.
    """
    if sys.platform != "linux" or _cards(jobs) or any(job.device not in ("cpu", "auto") for job in jobs):
        return []  # neither macOS's libraries nor a GPU's driver survive a fork
    if len(tempfile.gettempdir()) > 70:
        return []  # the path of the server's socket would be too long
    modules = ["twenty48.runs.preload", "twenty48.runs.runner", "twenty48.commands.train", "scipy.special"]
    modules += [name for name in [*sys.modules] if re.match(r"twenty48\.(learners|networks|envs)", name)]
    if "torch" in sys.modules:
        modules.append("torch._dynamo")  # as most optimisers would
    if any(job.values["tracker"]["name"] == "wandb" for job in jobs):
        modules += ["wandb", "pandas", "twenty48.evaluation.replay", "PIL.GifImagePlugin"]
    return [*modules, "twenty48.runs.warm_up"]


def _cards(jobs: list[Job]) -> list[str]:
    return max(map(cards_for, {job.device for job in jobs}))


def _slurm_ids(logs: Path) -> set[str]:
    """submitit makes a folder for each job that Slurm has taken, named as 123 or 123_4."""
    return {path.name.partition("_")[0] for path in logs.glob("*") if re.fullmatch(r"\d+(_\d+)?", path.name)}


def _in_queue(ids: set[str]) -> bool:
    """A controller that does not answer counts as a yes."""
    listed = subprocess.run(["squeue", "--me", "--noheader", "--format=%F"], capture_output=True, text=True)
    return bool(listed.returncode or ids & {*listed.stdout.split()})
