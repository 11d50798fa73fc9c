"""Defaults on machines other than this one."""

import errno
import fcntl
import os
import socket
import subprocess
import sys
import threading
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch

import twenty48
from tests.commands import job, plan, train
from tests.fake_device import NAME, FakeDevice
from tests.learners.distill.test_training import learner as distill_learner
from tests.learners.ppo.runs import learner as ppo_learner
from twenty48.commands.train import train as train_command
from twenty48.core import machine
from twenty48.core.errors import InputError
from twenty48.networks.devices import pick_device
from twenty48.storage import locks, record
from twenty48.sweeps.adapter import launcher
from twenty48.sweeps.supervisor import Supervisor


@pytest.fixture
def mps(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", cache(lambda: True))  # torch unwraps it


def test_the_fake_device_catches_a_misplaced_tensor():
    with FakeDevice():
        layer = torch.nn.Linear(2, 2).to(NAME)
        assert layer(torch.ones(2).to(NAME)).cpu().detach().numpy().shape == (2,)
        with pytest.raises(RuntimeError, match="on the device and on the CPU"):
            layer(torch.ones(2))
        with pytest.raises(TypeError, match="cannot become an array"):
            layer.bias.detach().numpy()


@pytest.mark.parametrize(
    "words",
    [
        "+exp=runD",
        "+exp=best steps=1 ppo.n_envs=2048 ppo.n_steps=1 thinning=0.5 ppo.target_kl=1 ppo.clip_range_vf=1",
        "+exp=student_tiny distill.dagger.share=0.3 steps=1024 distill.loss.regret_weight=1",
        "+exp=reflex steps=256",
    ],
)
def test_no_tensor_is_misplaced_on_another_device(words, outputs, mps):
    words = [*words.split(), "seed=77", "eval.games=2", "eval.times=2"]
    job(outputs, *words)  # its inputs
    with FakeDevice():
        folder = train(outputs, *words, f"device={NAME}")
    assert record.read_info(folder).starts[0].hardware["device"] == NAME


@pytest.mark.parametrize(
    "words", ["+exp=runD", "+exp=best_longest network.hidden=[8] network.canonical=true"]
)
def test_a_rollout_step_makes_one_round_trip_and_a_minibatch_none(words):
    def transfers(steps, batch_size):
        sizes = ["ppo.n_envs=1100", f"ppo.n_steps={steps}", f"ppo.batch_size={batch_size}", "ppo.n_epochs=1"]
        with FakeDevice() as device:
            run = ppo_learner(*words.split(), *sizes, f"device={NAME}")
            run.seeded_advance()
            device.uploads = device.waits = 0
            run.model.collect_rollouts(run.model.env, run._callback, run.model.rollout_buffer, steps)
            run.model.train()
        return device.uploads, device.waits

    assert np.subtract(transfers(2, 550), transfers(1, 1100)).tolist() == [1, 1]


@pytest.mark.parametrize("network", ["afterstate_tiny", "transformer_tiny"])
def test_a_students_update_uploads_its_rows_and_waits_for_nothing(network, outputs, mps):
    words = ["+exp=student", f"network={network}", "distill.micro_batch=64", "steps=1M"]
    job(outputs, *words)  # its inputs
    with FakeDevice() as device:
        run = distill_learner(outputs, *words, f"device={NAME}")
        run.advance(), run.advance()
        device.uploads = device.waits = 0
        run.advance()
    assert (device.uploads, device.waits) == (5, 0)  # boards, illegal moves, moves, and the two targets


@pytest.fixture
def cards(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(launcher, "usable_cores", lambda: 16)
    monkeypatch.setattr(launcher, "usable_memory", lambda: 64 << 30)


def test_a_mac_trains_on_its_cpu(mps, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert pick_device("auto") == "cpu"


def test_jobs_share_a_card_as_far_as_they_fit_and_small_networks_get_the_cores(cards, tmp_path, monkeypatch):
    def answer(text):
        (tool := tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho {text}")
        tool.chmod(0o755)

    quick, full, huge, timed = (
        job(tmp_path, "+exp=runD", "budget=full", word, "device=auto")
        for word in ("form=narrow", "form=published", "ppo.batch_size=32768", "seconds=9")
    )
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (quick.device, launcher.fitting_at_once([quick]), launcher.fitting_at_once([full])) == (
        "cpu",
        16,
        2,
    )
    answers = {
        "80000, Default": [16, 4, 2],
        "9000, Default": [6, 2, 2],
        "80000, Exclusive_Process": [2, 2, 2],
    }
    for text, expected in answers.items():
        answer(text)
        assert [launcher.fitting_at_once([full, other]) for other in (quick, huge, timed)] == expected
    supervisor = Supervisor(tmp_path, 1, launcher._cards([full]))
    with supervisor._least_used_card(full) as first, supervisor._least_used_card(full) as second:
        assert (first, second) == ("3", "5")


def test_no_card_chooses_bf16_and_one_that_emulates_it_is_refused(cards, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation=True: including_emulation)
    words = ["+exp=student", "device=cuda"]
    assert plan(tmp_path, *words).config.distill.precision == "float32"
    assert not torch.backends.cudnn.allow_tf32
    with pytest.raises(InputError, match="only emulates bf16"):
        plan(tmp_path, *words, "distill.precision=bf16")


@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/job/memory.limit_in_bytes")],
)
def test_a_containers_memory_limits_tables_and_jobs(tmp_path, monkeypatch, line, file):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text("1000000000\n")
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / "own").write_text(line + "\n")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    assert launcher.fitting_at_once([job(tmp_path, "+exp=runD")]) == 1
    with pytest.raises(InputError, match=r"this machine has 1\.0 GB"):
        plan(tmp_path, "+exp=teacher", "budget=full")


def test_make_refuses_another_python_and_leaves_nothing(tmp_path):
    (python := tmp_path / "old").write_text(
        f'#!/bin/sh\nexec {sys.executable} -c "import sys; sys.version_info = 3, 9; $2"'
    )
    python.chmod(0o755)
    makefile = Path(__file__).parent.parent / "Makefile"
    done = subprocess.run(
        ["make", "-f", makefile, ".venv/bin/python", f"PYTHON={python}"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode and "make PYTHON=python3.14" in done.stderr and not (tmp_path / ".venv").exists()


def test_sweeps_on_windows_are_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(machine, "sys", type("Windows", (), {"platform": "win32"}))
    words = ["-m", "+exp=runD", "budget=smoke", f"output_dir={tmp_path}"]
    for start in (lambda: twenty48.sweep(*words), lambda: train_command(words)):
        with pytest.raises(InputError, match="use WSL"):
            start()


def test_without_flock_a_living_holder_is_waited_for_and_a_dead_nodes_lock_is_taken_over(
    tmp_path, monkeypatch
):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "no flock")

    def take():
        with locks.locked(tmp_path):
            taken.set()

    monkeypatch.setattr(fcntl, "flock", unsupported)
    monkeypatch.setattr(locks, "_LEASE_SECONDS", 1)
    taken = threading.Event()
    with locks.locked(tmp_path):
        threading.Thread(target=take, daemon=True).start()
        claim = (tmp_path / ".lease").read_text()
        assert not taken.wait(1.6)
    assert taken.wait(30)
    with locks.locked(tmp_path):
        pass
    (tmp_path / ".lease").write_text(claim.replace(socket.gethostname(), "dead-node"))
    taken.clear()
    threading.Thread(target=take, daemon=True).start()
    assert not taken.wait(0.3) and taken.wait(30)
    with locks.locked(tmp_path), locks.lock_if_free(tmp_path) as is_free:
        assert not is_free
    (tmp_path / ".lease").write_text(claim.replace(socket.gethostname(), "dead-node"))
    os.utime(tmp_path / ".lease", (0, 0))
    with locks.lock_if_free(tmp_path) as is_free:  # as sync asks
        assert is_free
