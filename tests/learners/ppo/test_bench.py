"""The benchmark's parts run. What they measure is not checked here."""

import pytest

from tests.learners.ppo.runs import TINY, config
from twenty48.bench import game, ppo
from twenty48.bench.__main__ import bench
from twenty48.bench.rows import BenchSettings
from twenty48.core.errors import InputError
from twenty48.core.settings import checked
from twenty48.sweeps.adapter.composer import Composer


def settings(*overrides):
    return checked(BenchSettings, Composer("bench").values(["seconds=0.001", *overrides]))


def test_the_table_shows_the_ratio_to_the_baseline(monkeypatch, capsys):
    monkeypatch.setattr(game, "_pgx_steps_a_second", lambda _: 1e30)
    bench(settings("only=[game]"))
    assert "0.00x" in capsys.readouterr().out


@pytest.mark.parametrize("stack", [ppo._ours, ppo._stock])
def test_both_stacks_are_timed_on_whole_iterations(stack, monkeypatch):
    ran = []

    def watched(run):
        iteration = stack(run)
        return lambda: (iteration(), ran.append(run.ppo.rollout))

    monkeypatch.setattr(ppo, "use_machine", lambda *_: None)
    ppo._time(watched, config(*TINY), threads=1, seconds=0)
    assert ran == [128, 450]


@pytest.mark.parametrize("override", ["only=[chess]", "pgx_python=missing"])
def test_bad_settings_are_named(override):
    with pytest.raises(InputError, match=override.replace("[", "").replace("]", "")):
        bench(settings(override))
