"""Each kind of run, killed at seeded random moments, must end as an uninterrupted one does."""

import signal
import time

import numpy as np
import pytest

from tests.commands import QUIET, curve, finish, job, start, train, wait_for
from twenty48.storage import record

HEURISTIC = ["labels.teacher.agent=corner", "labels.games_per_shard=2"]
KINDS = {
    "ppo": ["+exp=runD", "eval.times=4"],
    "ppo_afterstate": ["+exp=best", "eval.times=4", "ppo.n_envs=32"],
    "teacher": ["+exp=teacher", "eval.times=4"],
    "labels": ["+exp=labels", *HEURISTIC],
    "distill": ["+exp=dagger", "network=afterstate_tiny", "eval.times=4", "distill.symmetry=augment"],
}
STEPS_A_KILL = {
    "ppo": 16_000,
    "ppo_afterstate": 20_000,
    "teacher": 1_000_000,
    "labels": 10_000,
    "distill": 20_000,
}


def products(folder):
    paths = [
        *folder.glob("shard-*"),
        *(folder / name for name in (record.MODEL, record.GAMES, record.DATASET)),
    ]
    return {path.name: path.read_bytes() for path in paths if path.exists()}


def survives(kind, tmp_path, seed, signals):
    words = [*KINDS[kind], f"seed={seed}", f"steps={STEPS_A_KILL[kind] * len(signals)}"]
    whole = train(tmp_path, *words).rename(tmp_path / "whole")
    overrides = [*words, "checkpoint_seconds=0"]
    folder, random = job(tmp_path, *overrides).folder, np.random.default_rng(seed)

    def rows():
        return (
            (folder / record.METRICS).read_bytes().count(b"\n") if (folder / record.METRICS).exists() else 0
        )

    for share, number in zip(np.sort(random.uniform(0.1, 0.7, len(signals))), signals, strict=True):
        wanted = max(rows() + 1, share * len(curve(whole)))
        process = start("train", *QUIET, f"output_dir={tmp_path}", *overrides)
        wait_for(lambda: rows() >= wanted or process.poll() is not None)  # noqa: B023
        time.sleep(random.uniform(0, 0.02))
        process.send_signal(number)
        finish(process, -9 if number == signal.SIGKILL else 130)
        assert record.read_result(folder).status == ("running" if number == signal.SIGKILL else "interrupted")

    assert train(tmp_path, *overrides) == folder
    starts = record.read_info(folder).starts
    assert len(starts) == len(signals) + 1 and starts[-1].from_step > 0
    assert curve(folder) == curve(whole)
    assert products(folder) == products(whole)


@pytest.mark.parametrize(
    ("kind", "signals"),
    {
        "ppo": "TERM",
        "teacher": "TERM KILL",
        "labels": "KILL",
        "distill": "TERM",
    }.items(),
)
def test_a_killed_run_ends_as_an_uninterrupted_one(kind, signals, tmp_path):
    survives(kind, tmp_path, 0, [getattr(signal, f"SIG{name}") for name in signals.split()])


@pytest.mark.soak
@pytest.mark.parametrize("kind", KINDS)
def test_many_kills(kind, tmp_path):
    survives(
        kind, tmp_path, 1, [signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM, signal.SIGKILL]
    )
