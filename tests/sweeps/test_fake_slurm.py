"""What a sweep makes of Slurm's answers, with scripts in place of its commands."""

import os

import pytest

from twenty48.commands.train import train
from twenty48.core.errors import InputError
from twenty48.storage import record
from twenty48.sweeps.adapter import launcher

SWEEP = ["-m", "+exp=teacher", "budget=smoke", "tracker=none", "hydra/launcher=slurm"]


@pytest.fixture
def sbatch(write, tmp_path, monkeypatch):
    """Sets what sbatch does. The queue is always empty."""
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(launcher, "_QUEUE_EVERY", 0.2)

    def lost(_job):  # or submitit's thread would go on asking Slurm after the test
        raise RuntimeError("the job has left no result")

    monkeypatch.setattr("submitit.Job.results", lost)

    def script(name, text=""):
        write(f"bin/{name}", f"#!/bin/sh\n{text}\n").chmod(0o755)

    for name in ("srun", "squeue"):
        script(name)
    return lambda text: script("sbatch", text)


def test_a_refused_array_shows_slurms_message_and_fails_no_run(sbatch, tmp_path):
    sbatch("echo 'sbatch: error: invalid partition' >&2; echo 'sbatch: error: Batch job failed' >&2; exit 1")
    with pytest.raises(InputError, match=r"Slurm took no job: .*invalid partition\n.*Batch job failed"):
        train([*SWEEP, "seed=range(12)"])
    assert not list(tmp_path.glob(f"outputs/runs/*/{record.RESULT}"))


def test_a_large_sweep_is_several_arrays_and_jobs_that_vanish_count_as_killed(sbatch, tmp_path, monkeypatch):
    assert launcher._LARGEST_ARRAY <= 1001
    monkeypatch.setattr(launcher, "_LARGEST_ARRAY", 3)
    monkeypatch.setattr("twenty48.reports.results.Results.report", lambda *_: None)
    sbatch('grep -o -e "--array=[0-9-]*" "$1" >> arrays; echo "Submitted batch job $$"')
    assert train([*SWEEP, "seed=range(5)"]).exit_code == 1
    assert (tmp_path / "arrays").read_text().split() == ["--array=0-2", "--array=0-1"]
    errors = [record.read_result(folder).error for folder in tmp_path.glob("outputs/runs/teacher*")]
    assert len(errors) == 5 and all(error.startswith(launcher.KILLED) for error in errors)
