"""The train command: expand a sweep, check every job, launch what is missing, and report."""

import shlex
import shutil
from collections.abc import Sequence
from itertools import groupby

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig

from twenty48 import interrupt
from twenty48.config.composer import Composer
from twenty48.errors import InputError
from twenty48.runs.job import Job
from twenty48.runs.provenance import usable_cores
from twenty48.sweeps.closing import close
from twenty48.sweeps.launcher import Launcher
from twenty48.sweeps.plan import Planner
from twenty48.sweeps.progress import watching
from twenty48.sweeps.reuse import reuse_notes, unfinished

_MOST_JOBS = 10_000


def train(composer: Composer, overrides: list[str], multirun: bool, arguments: Sequence[str]) -> int:
    """Carry out a command line, and return its exit code."""
    master = composer.compose(overrides, RunMode.MULTIRUN)
    on_cluster = master.hydra.launcher._target_.endswith("SlurmLauncher")
    multirun = multirun or on_cluster or master.hydra.mode == RunMode.MULTIRUN
    if on_cluster and not shutil.which("sbatch"):
        raise InputError("hydra/launcher=slurm needs Slurm, and sbatch is not on the PATH")
    command = shlex.join(["python", "-m", "twenty48.train", *arguments])
    jobs = expand_sweep(composer, master) if multirun else [overrides]
    planned = Planner(composer, command, local=not on_cluster).plan(jobs)
    for note in reuse_notes(planned):
        print(note, flush=True)

    waiting = sorted(unfinished(planned), key=lambda entry: entry.level)
    launcher = Launcher(composer, master, on_cluster) if multirun else None
    interrupt.listen()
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
