"""`starts` chooses the boards that training games begin from."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.commands import job, plan
from tests.learners.ppo.runs import learner
from twenty48.core.errors import InputError
from twenty48.envs.sb3 import Game2048VecEnv
from twenty48.learners.state import State, restored
from twenty48.storage.migrations import Stored, migrate


def cornered(boards, rng, share=0.5):
    boards[rng.random(len(boards)) < share, 0, 0] = 12
    return boards


def by_progress(boards, rng, progress):
    boards[:, 0, 0] = 10 + 4 * progress
    return boards


class Counting:
    """Its choice depends on every move and every start so far, and on chance."""

    def __init__(self):
        self.count = 0

    def watch(self, games):
        self.count += int(games.boards.sum())

    def __call__(self, boards, rng, envs):
        self.count += int(envs.sum())
        boards[:, 0, 0] = 3 + self.count % 5 + rng.integers(3, size=len(boards))
        return boards

    def state_dict(self):
        return {"count": self.count}

    def load_state_dict(self, state):
        self.count = state["count"]


def games(env, moves):
    """Each finished game's first board, and whether it was reported."""
    first, finished = env.reset(), []
    for _ in range(moves):
        boards, _, dones, infos = env.step(env.action_masks().argmax(axis=1))
        finished += [(first[index].copy(), "episode" in infos[index]) for index in np.flatnonzero(dones)]
        first[dones] = boards[dones]
    return np.array([board for board, _ in finished]), np.array([reported for _, reported in finished])


@pytest.mark.parametrize("size", [{}, {"rows": 2, "columns": 3}])
def test_games_begin_from_the_chosen_boards_and_only_unchanged_ones_are_reported(size):
    first, reported = games(Game2048VecEnv(64, observation="exponents", starts=cornered, **size), 1000)
    np.testing.assert_array_equal(reported, first[:, 0, 0] != 12)
    assert 0.4 < reported.mean() < 0.6


def test_a_chooser_that_changes_nothing_changes_no_game():
    plain, idle = (
        games(Game2048VecEnv(8, observation="exponents", starts=starts), 600)[0]
        for starts in (None, lambda boards, rng: boards)
    )
    np.testing.assert_array_equal(plain, idle)


def test_late_starts_choose_first_and_the_user_gets_the_other_games():
    given = []

    def chooser(boards, rng):
        given.extend(np.count_nonzero(boards, axis=(1, 2)))
        return boards

    _, reported = games(Game2048VecEnv(32, observation="exponents", starts=chooser, late_starts=0.5), 1000)
    assert set(given) == {2} and 0 <= len(given) - reported.sum() <= 32 < (~reported).sum()


def test_a_curriculum_follows_the_runs_progress():
    run, tiles = learner("ppo.n_envs=20", "steps=7200", f"+starts={{_target_:{__name__}.by_progress}}"), []
    while not run.finished:
        assert "play/score" not in run.seeded_advance()
        tiles.append(run.games.batch.boards.max())
    assert tiles[0] == 10 and tiles[-1] == 13


def test_a_chooser_with_state_resumes_exactly():
    whole, resumed = (learner(f"+starts={{_target_:{__name__}.Counting}}", "ppo.n_steps=200") for _ in "12")
    whole.seeded_advance()
    state = whole.state()
    resumed.restore(State(state.arrays, json.loads(json.dumps(state.facts))))
    assert resumed.seeded_advance() == whole.seeded_advance()
    assert resumed.state().facts == whole.state().facts


def test_a_late_start_in_a_checkpoint_of_release_0_4_0_stays_unreported():
    env = Game2048VecEnv(3, late_starts=0.5)
    games = {"stateful": {"dict": [["late.began_at", {"array": "began"}]]}}
    stored = Stored(
        Path(), {"learner": {"games": games}, "train_seconds": 1}, {"began": np.array([0, 256, 7])}
    )
    migrate("checkpoint", 3, stored)
    restored({"games": env}, State(stored.arrays, stored.content["learner"]))
    assert env.state_dict()["changed"].tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("body", "word", "fault"),
    [
        ("boards[:] = 5", "", "starts: .* should be returned"),
        ("return 0 * boards", "", "has no legal move"),
        ("return boards * (progress < 0.9)", "", "has no legal move"),
        ("return boards[:1]", "", "each of 64 boards, but 1 were"),
        ("return boards[0]", "", "put a single board in a list"),
        ("return boards[:, :3]", "", r"shape \(N, 4, 4\), not \(64, 3, 4\)"),
        ("return [[[1] * 4] * 4] * len(boards)", "game=2x3", r"shape \(N, 2, 3\)"),
        ("return boards + 512.0", "", "not tile values"),
        ("return boards[rng.integers(len(boards) - 1, size=len(boards))]", "", r"ideas.py, line 2"),
        ("return boards", "+exp=student", "unknown key starts"),
    ],
)
def test_faulty_starts_are_refused_before_training(write, tmp_path, body, word, fault):
    write("ideas.py", f"def starts(boards, rng, progress):\n {body}")
    with pytest.raises(InputError, match=fault):
        plan(tmp_path, "++starts._target_=ideas.starts", *word.split())


def test_starts_that_answer_otherwise_are_another_run(write, tmp_path, monkeypatch):
    write("ideas.py", "import os\ndef starts(boards, rng): return boards * int(os.environ['FACTOR'])")
    folders = []
    for factor in "223":
        monkeypatch.setenv("FACTOR", factor)
        folders.append(job(tmp_path, "++starts._target_=ideas.starts").folder)
    assert folders[0] == folders[1] != folders[2]
