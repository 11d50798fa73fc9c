"""Evaluation during training, and `seconds`, for our learners and for a user's."""

import itertools

import numpy as np
import pytest

import twenty48
from tests.commands import curve, plan, train
from twenty48.core import interrupt
from twenty48.core.errors import InputError
from twenty48.evaluation.games import play_games
from twenty48.game.generators import Stream, stream_seeds
from twenty48.runs import clock
from twenty48.runs import curve as learning_curve
from twenty48.storage import record
from twenty48.sweeps.plan import refuse_idle_keys

# Written for 0.4.0: its schedule reads config.steps, and its `save` expects to be called once.
LEARNER = """
import torch
import twenty48

class Config(twenty48.RunConfig):
    network: twenty48.Network

class Drifting(twenty48.Learner):
    config_class, checkpointed = Config, ("network",)

    def __init__(self, config, folder):
        super().__init__(config, folder)
        self.network = config.network.build()

    def advance(self):
        share = self.steps / self.config.steps
        for weight in self.network.parameters():
            weight.data += self.network.training * torch.randn_like(weight) / 100
        self.steps += 100
        return {"train/share": share}

    def save(self):
        next(self.network.eval().parameters()).data *= 2
        twenty48.save_network(self.folder, self.config.network, self.network)
"""
CALLBACK = """
from stable_baselines3.common.callbacks import BaseCallback

class Share(BaseCallback):
    def _on_step(self):
        self.logger.record("locals", self.num_timesteps / self.locals["total_timesteps"])
        self.logger.record("model", self.num_timesteps / self.model._total_timesteps)
        return True
"""
CONFIG = "defaults: [/network: afterstate_small, _self_]\nlearner: {_target_: mine.Drifting}\n"
TEACHER = ["+exp=teacher", "steps=60k", "teacher.stages=[{tile: 128, start: 0.5}]"]
WORDS = {"teacher": TEACHER, "ppo": ["+exp=runD", "steps=3072"], "mine": ["learner=mine", "steps=500"]}


@pytest.fixture
def conf(write):
    write("mine.py", LEARNER)
    return write("conf/learner/mine.yaml", CONFIG).parents[1]


@pytest.fixture
def second_an_advance(monkeypatch):
    """The clock is read before and after each `advance`."""
    ticks = itertools.count()
    monkeypatch.setattr(clock, "now", lambda _: next(ticks))


def points(folder):
    return [row for row in record.read_metrics(folder) if "eval/score" in row]


def weights(folder):
    return (folder / record.MODEL).read_bytes()


@pytest.mark.parametrize("learner", WORDS)
def test_the_curve_scores_the_kept_models_and_changes_no_weight(learner, conf, tmp_path):
    plain = train(tmp_path, *WORDS[learner], "eval.times=0", conf=conf)
    kept = train(tmp_path, *WORDS[learner], "eval.times=3", "eval.keep=true", conf=conf)
    assert plain != kept and weights(plain) == weights(kept) and not points(plain)
    assert curve(plain) == [row for row in curve(kept) if "eval/score" not in row]
    steps = [row["global_step"] for row in points(kept)]
    assert (
        steps
        == {"teacher": [20_100, 40_200, 60_000], "ppo": [1024, 2048, 3072], "mine": [200, 400, 500]}[learner]
    )
    for row in points(kept):
        agent = twenty48.load(kept, step=row["global_step"], trusted="mine")
        seeds = stream_seeds(Stream.MONITORING, 0, row["eval/episodes"])
        # A teacher's saved tables are folded, which can tip a near tie.
        tolerance = 0.5 if learner == "teacher" else 0
        assert play_games(agent, seeds).score.mean() == pytest.approx(row["eval/score"], tolerance)
    assert weights(record.kept_models(kept)[steps[-1]]) == weights(kept)
    with pytest.raises(InputError, match=f"no model of step 7: its steps are {steps[0]}, "):
        twenty48.load(kept, step=7)
    with pytest.raises(InputError, match=r"eval\.keep=true"):
        twenty48.load(plain, step=steps[0])


@pytest.mark.parametrize("stop_at", [2, 5])  # the last is the final model's
def test_a_stop_during_an_evaluation_loses_and_doubles_no_row(stop_at, conf, tmp_path, monkeypatch):
    whole = train(tmp_path / "whole", *WORDS["mine"], conf=conf)
    calls, play = itertools.count(1), learning_curve.Curve._play

    def stopping(self, agent):
        if next(calls) == stop_at:
            raise interrupt.Interrupted
        return play(self, agent)

    monkeypatch.setattr(learning_curve.Curve, "_play", stopping)
    stopped = train(tmp_path, *WORDS["mine"], conf=conf, status="interrupted")
    assert len(points(stopped)) == stop_at - 1 and (stopped / record.MODEL).exists() == (stop_at == 5)
    assert train(tmp_path, *WORDS["mine"], conf=conf) == stopped
    assert curve(stopped) == curve(whole) and weights(stopped) == weights(whole)
    assert {path.name for path in stopped.iterdir() if path.is_dir()} == {record.SOURCE}


def test_seconds_end_a_run_and_drive_its_schedule(conf, tmp_path, second_an_advance):
    folder = train(tmp_path, "learner=mine", "seconds=20", "eval.times=4", conf=conf)
    result, shares = record.read_result(folder), [row.get("train/share") for row in curve(folder)]
    assert (result.steps, result.cpu_seconds, result.clock) == (2000, 20, "cpu")  # smoke has 1,500 steps
    assert [share for share in shares if share is not None] == pytest.approx(np.arange(20) / 20)
    assert [row["cpu_seconds"] for row in points(folder)] == [5, 10, 15, 20]

    longer = train(tmp_path, f"resume={folder}", "seconds=25", "trusted=mine", conf=conf)
    assert longer.name == f"{folder.name}-to25" and record.read_result(longer).steps == 2500
    for word in ("steps=9000", "eval.keep=true"):
        with pytest.raises(InputError, match="keeps the run's settings"):
            plan(tmp_path, f"resume={folder}", word, "trusted=mine", conf=conf)


def test_a_timed_run_takes_no_spare_cores(conf, tmp_path, second_an_advance, monkeypatch):
    monkeypatch.setattr("twenty48.sweeps.trainer.usable_cores", lambda: 2)
    folder = train(tmp_path, "learner=mine", "seconds=2", "eval.times=0", "threads=null", conf=conf)
    assert record.read_info(folder).starts[0].hardware["threads"] == 1


def test_seconds_survive_a_stop(conf, tmp_path, monkeypatch):
    ticks = itertools.count()

    def now(_):
        if (tick := next(ticks)) == 5:
            interrupt.requested.set()
        return tick

    monkeypatch.setattr(clock, "now", now)
    words = ["learner=mine", "seconds=8", "eval.times=0"]
    with pytest.raises(interrupt.Interrupted):
        train(tmp_path, *words, conf=conf)
    assert [record.read_result(run).cpu_seconds for run in tmp_path.glob("runs/*")] == [3]
    interrupt.requested.clear()
    shares = [row["train/share"] for row in curve(train(tmp_path, *words, conf=conf))]
    assert shares == pytest.approx(np.arange(8) / 8)


@pytest.mark.parametrize(
    "words",
    [["+exp=runD", "schedule=linear"], ["+exp=teacher", "teacher.cooldown=1"], ["+exp=student"]],
    ids=["ppo", "teacher", "student"],
)
def test_our_learners_rates_fall_with_the_time(words, outputs, second_an_advance):
    seconds = {"+exp=runD": 4, "+exp=teacher": 6, "+exp=student": 100}[words[0]]
    folder = train(outputs, *words, f"seconds={seconds}", "eval.times=1")
    rates = [row["train/learning_rate"] for row in curve(folder) if "train/learning_rate" in row]
    assert seconds - 1 <= record.read_result(folder).cpu_seconds <= seconds + 2
    assert rates[-1] <= 0.3 * max(rates) and len(points(folder)) == 1
    assert "steps" not in record.read_info(folder).settings


def test_a_students_checks_take_none_of_its_seconds(outputs, second_an_advance):
    folder = train(outputs, "+exp=student", "seconds=6", "eval.times=0")
    batch = record.read_config(folder)["distill"]["batch_size"]
    result = record.read_result(folder)
    assert (result.steps, result.cpu_seconds) == (6 * batch, 6)


def test_a_callback_sees_a_timed_runs_length(write, tmp_path, second_an_advance):
    write("share.py", CALLBACK)
    folder = train(tmp_path, "+exp=runD", "seconds=2", "eval.times=0", "+callbacks.a._target_=share.Share")
    assert [curve(folder)[-1][key] for key in ("locals", "model")] == [1, 1]


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        ("+exp=runD seconds=5 steps=100", "steps has no effect"),
        ("+exp=student distill.optimiser.seconds=5", "is gone: use seconds,"),
        ("+exp=runD seconds=0", "seconds=0"),
        ("+exp=runD eval.times=0 eval.keep=true", "keep=true has no effect with times=0"),
        ("+exp=endgame_table seconds=5", "solved to its end"),
        ("+exp=endgame_table eval.times=5", "eval.times has no effect, since a table"),
    ],
)
def test_keys_that_cannot_act_are_refused(words, fault, tmp_path):
    with pytest.raises(InputError, match=fault):
        refuse_idle_keys([plan(tmp_path, *words.split())])


@pytest.mark.parametrize("game", ["game.four_chance=0.5", "game=4x3"])
def test_a_learner_that_ignores_the_game_is_stopped(tmp_path, conf, game):
    folder = train(tmp_path, *WORDS["mine"], game, conf=conf, status="failed")
    assert "saved a model of the game 4x4, and its run's game is 4x" in record.read_result(folder).error
