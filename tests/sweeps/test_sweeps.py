import json
import os
import signal

import psutil
import pytest

from tests.commands import command, finish, start, wait_for
from twenty48.storage import record

SWEEP = ["-m", "+exp=teacher", "budget=smoke", "tracker=none", "eval.games=4", "eval.times=0"]
TWO_AT_ONCE = "hydra.launcher.n_jobs=2"


def results(tmp_path):
    return [
        record.read_result(path.parent) for path in sorted(tmp_path.glob("outputs/runs/teacher*/result.json"))
    ]


def training(process, tmp_path, count):
    wait_for(
        lambda: (
            sum(bool(path.stat().st_size) for path in tmp_path.glob("outputs/runs/*/metrics.jsonl")) >= count
        )
    )
    children = psutil.Process(process.pid).children(recursive=True)
    return [child for child in children if child.ppid() != process.pid]  # the forks of its server


def test_a_failing_job_does_not_stop_the_others_and_a_rerun_trains_only_what_is_new(tmp_path):
    rates = ["teacher.coherence=false", "steps=100k"]
    output = command("train", *SWEEP, *rates, "teacher.learning_rate=50,0.1", code=1, cwd=tmp_path)
    assert sorted(result.status for result in results(tmp_path)) == ["failed", "finished"]
    assert "diverged" in output and "diverged" in (tmp_path / "outputs/runs/report/report.md").read_text()
    output = command(
        "train", *SWEEP, *rates, "teacher.learning_rate=0.1", "seed=0,1", "hydra/launcher=basic", cwd=tmp_path
    )
    assert output.count("Reusing") == 1 and "seed 1: finished" in output and "seed 0: finished" not in output


@pytest.mark.parametrize("victim", ["job", pytest.param("fork server", marks=pytest.mark.soak)])
def test_a_killed_process_does_not_stop_the_others(tmp_path, victim):
    process = start("train", *SWEEP, TWO_AT_ONCE, "steps=2M", "seed=0,1,2", cwd=tmp_path)
    job = training(process, tmp_path, 2)[0]
    (job if victim == "job" else job.parent()).kill()
    output = finish(process, code=int(victim == "job"))
    failed = [result.error for result in results(tmp_path) if result.status != "finished"]
    assert len(results(tmp_path)) == 3
    assert failed == (["the process was killed by SIGKILL"] if victim == "job" else []), output


@pytest.mark.parametrize("how", ["Ctrl-C", pytest.param("SIGTERM", marks=pytest.mark.soak), "SIGKILL"])
def test_stopping_a_sweep_saves_its_jobs_and_starts_no_more(tmp_path, how):
    process = start(
        "train", *SWEEP, TWO_AT_ONCE, "steps=200M", "seed=0,1,2", cwd=tmp_path, start_new_session=True
    )
    jobs = training(process, tmp_path, 2)
    if how == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)
    else:
        process.send_signal(getattr(signal, how))
    assert "Traceback" not in finish(process, -9 if how == "SIGKILL" else 130)
    assert not psutil.wait_procs(jobs, timeout=60)[1]
    assert [result.status for result in results(tmp_path)] == ["interrupted"] * 2
    assert len(list(tmp_path.glob("outputs/runs/*/checkpoint.safetensors"))) == 2


def test_jobs_share_the_cores_and_one_teacher(tmp_path):
    words = ["+exp=labels", "budget=smoke", "tracker=none", "seed=0,1", "+labels.teacher.agent.set.seed=0"]
    command("train", "-m", *words, "+labels.teacher.agent.set.steps=20k", "steps=300", cwd=tmp_path)
    assert len(results(tmp_path)) == 1
    for folder in tmp_path.glob("outputs/runs/labels*"):
        hardware = record.read_info(folder).starts[0].hardware
        assert hardware["threads"] == max(1, hardware["cores"] // 2)


HOOK = """
from hydra.experimental.callback import Callback

class Hook(Callback):
    def on_job_start(self, config, **_): print("started", config.seed)
    def on_job_end(self, config, job_return, **_): print("ended", config.seed, job_return.status.name)
"""
PROBE = """
import json, os, numba, threadpoolctl
from twenty48.learners.ntuple.learner import TeacherLearner

seeds = []

class Probe(TeacherLearner):
    def save(self):
        seeds.append(self.config.seed)
        pools = {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
        print(json.dumps([seeds, os.environ["NUMBER"], [*pools], numba.config.NUMBA_NUM_THREADS]))
        super().save()
"""


def test_each_job_has_fresh_modules_its_threads_and_hydras_variables_and_callbacks(write, tmp_path):
    write("hook.py", HOOK)
    write("probe.py", PROBE)
    words = ["learner._target_=probe.Probe", "steps=2k", "seed=0,1", "threads=1", "hydra.launcher.n_jobs=1"]
    words += ["+hydra.callbacks.hook._target_=hook.Hook", "+hydra.job.env_set.NUMBER=n${hydra:job.num}"]
    output = command("train", *SWEEP, *words, cwd=tmp_path)
    for seed, log in enumerate(sorted(tmp_path.glob(f"outputs/runs/*/{record.LOG}"))):
        assert json.loads(log.read_text()) == [[seed], f"n{seed}", [1], 1]
    assert seed == 1 and "started 1" in output and "ended 1 COMPLETED" in output


def test_joblibs_other_keys_reach_joblib(tmp_path):
    output = command(
        "train", *SWEEP, "steps=2k", "seed=0,1", TWO_AT_ONCE, "hydra.launcher.verbose=10", cwd=tmp_path
    )
    assert "[Parallel(n_jobs=2)]" in output
