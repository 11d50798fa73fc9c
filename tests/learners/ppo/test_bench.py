"""The benchmark's parts run. What they measure is not checked here."""

import sys

import pytest

from tests.learners.ppo.runs import TINY, config
from twenty48.bench import game, losses, ppo, releases
from twenty48.bench.__main__ import bench
from twenty48.bench.rows import BenchSettings
from twenty48.core.errors import InputError
from twenty48.core.settings import checked, parse_number
from twenty48.sweeps.adapter.composer import Composer


def settings(*overrides):
    return checked(BenchSettings, Composer("bench").values(["seconds=0.001", *overrides]))


def test_the_table_shows_the_ratio_to_the_baseline(monkeypatch, capsys):
    timed = game.calls_a_second
    monkeypatch.setattr(game, "calls_a_second", lambda *given: 1e30 if given[3:] else timed(*given))
    bench(settings("only=[game]", f"pgx_python={sys.executable}"))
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


def test_a_loss_term_is_timed_in_an_update_and_alone(monkeypatch):
    monkeypatch.setattr(losses, "use_machine", lambda *_: None)
    rows = losses.measure(settings("ppo=['budget=smoke']"))
    assert [row.baseline > 0 for row in rows] == [True, True]


@pytest.mark.parametrize("override", ["only=[chess]", "pgx_python=/missing"])
def test_bad_settings_are_named(override):
    with pytest.raises(InputError, match=override.replace("[", "").replace("]", "")):
        bench(settings(override))


@pytest.mark.parametrize("words", releases._LEARNERS.values())
def test_each_learner_is_timed_on_a_short_run(words):
    assert parse_number(Composer("train").values(words.split())["steps"]) <= 10_000_000


def test_the_releases_take_turns_and_their_medians_count(tmp_path):
    turns, seconds = [], iter([1, 10, 3, 20, 8, 90])

    def measure(python):
        turns.append(python)
        return next(seconds)

    row = releases._compared(settings(f"release={tmp_path}", "rounds=3"), "A run", "s", measure)
    assert turns == [sys.executable, str(tmp_path)] * 3
    assert (row.ours, row.baseline) == (3, 20)
