"""A sweep on a real one-node Slurm, which lives on loopback in a network namespace of its own."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.commands import curve, finish, start, train, wait_for
from twenty48.storage import record

pytestmark = pytest.mark.slurm

SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket={home}/munge.socket,cred_expire=10
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
KillWait=10
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=32000
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def run(*words):
    return subprocess.run(words, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def slurm():
    assert shutil.which("slurmctld"), "install slurmctld, slurmd, slurm-client, munge and iproute2"
    assert "UP" not in run("ip", "-brief", "link"), "run this through `make test-slurm`"
    run("ip", "link", "set", "lo", "up")
    run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")  # name lookups need an address besides 127.0.0.1
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        home = Path(name)
        (home / "slurm.conf").write_text(SETTINGS.format(host=socket.gethostname().split(".")[0], home=home))
        (home / "munge.key").write_bytes(os.urandom(128))
        patch.setenv("SLURM_CONF", str(home / "slurm.conf"))
        files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
        daemons = [
            subprocess.Popen(["munged", "--foreground", "--force", f"--socket={home}/munge.socket", *files])
        ]
        try:
            wait_for((home / "munge.socket").exists, 30)
            daemons += [subprocess.Popen([daemon, "-D"]) for daemon in ("slurmctld", "slurmd")]
            wait_for(lambda: "idle" in run("sinfo", "--noheader"), 60)
            yield
        finally:
            run("scancel", "--user=root")
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()


def test_a_preempted_and_a_warned_run_are_requeued_and_end_as_uninterrupted_ones(slurm, tmp_path):
    settings = ["+exp=teacher", "budget=smoke", "tracker=none", "threads=1", "steps=20M"]
    process = start("train", "-m", *settings, "seed=0,1", "hydra/launcher=slurm", cwd=tmp_path)

    def folder(seed):
        return next(tmp_path.glob(f"outputs/runs/teacher-seed{seed}-*"), None)

    wait_for(lambda: all(folder(seed) and record.read_metrics(folder(seed)) for seed in (0, 1)), 120)
    preempted, warned = run("squeue", "--noheader", "--array", "--format=%i").split()
    run("scontrol", "requeue", preempted)  # what Slurm does on pre-emption
    run("scancel", "--signal=USR2", warned)  # what it sends before a time-out
    finish(process)
    for seed in (0, 1):
        first, second = record.read_info(folder(seed)).starts
        assert first.from_step == 0 < second.from_step < 20_000_000
        whole = train(tmp_path / "whole", *settings, f"seed={seed}")
        assert curve(folder(seed)) == curve(whole)
        assert (folder(seed) / record.MODEL).read_bytes() == (whole / record.MODEL).read_bytes()


def test_a_cancelled_job_is_reported_beside_the_survivor(slurm, tmp_path):
    settings = ["+exp=teacher", "budget=smoke", "tracker=none", "threads=1", "steps=10M"]
    process = start("train", *settings, "seed=0,1", "hydra/launcher=slurm", cwd=tmp_path)
    wait_for(lambda: len(list(tmp_path.glob("outputs/runs/*/metrics.jsonl"))) == 2, 120)
    run("scancel", run("squeue", "--noheader", "--array", "--format=%i").split()[0])
    assert "its Slurm job ended" in finish(process, code=1)
    statuses = [record.read_result(folder).status for folder in tmp_path.glob("outputs/runs/teacher-*")]
    assert sorted(statuses) == ["failed", "finished"]
