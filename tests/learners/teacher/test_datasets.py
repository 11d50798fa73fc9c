import shutil
import tracemalloc

import numpy as np
import pytest

import twenty48
from tests.commands import job, train
from twenty48.core.errors import InputError
from twenty48.data.dataset import Dataset
from twenty48.data.labelling import collect, label
from twenty48.data.rows import joined
from twenty48.game.batch import afterstates, tile_sums
from twenty48.learners.distill.sampling import Mix
from twenty48.runs.runner import run

CORNER = ["+exp=labels", "labels.teacher.agent=corner", "labels.teacher.depth=1", "labels.games_per_shard=20"]


@pytest.fixture(scope="module")
def dataset(outputs):
    return Dataset(train(outputs, *CORNER, "labels.keep=1", "steps=40k"))


def everything(dataset):
    return joined([dataset.shard(number) for number in range(len(dataset.manifest.shards))])


def test_rows_hold_the_teachers_values_and_the_score_still_to_come(dataset):
    rows = everything(dataset)
    after = afterstates(rows.boards)
    expected = np.where(after.legal, twenty48.load("corner", depth=1).preferences(rows.boards), np.nan)
    np.testing.assert_array_equal(rows.values, expected)
    assert (rows.moves == np.nanargmax(expected, axis=1)).all()
    gains = after.gains[np.arange(rows.size), rows.moves]
    for game in (0, 1, rows.games.max()):
        assert (rows.returns[rows.games == game] == gains[rows.games == game][::-1].cumsum()[::-1]).all()
    assert dataset.manifest.teacher["agent"]["_target_"] == "corner_agent"


def test_crowded_starts_add_labelled_boards_with_more_large_tiles_to_their_games(dataset, tmp_path):
    words = ["labels.keep=1", "labels.crowded.starts=30", "labels.crowded.moves=6", "labels.crowded.focus=50"]
    rows = everything(Dataset(train(tmp_path, *CORNER, *words, "labels.turn_boards=false", "steps=1")))
    added, played = (rows.take(np.isnan(rows.returns) == side) for side in (True, False))
    np.testing.assert_array_equal(played.boards, dataset.shard(0).boards)
    assert 20 * 30 * 2 < added.size <= 20 * 30 * 3
    assert (added.moves == twenty48.load("corner", depth=1).act(added.boards)).all()
    large = [np.bitwise_count(tile_sums(each.boards) // 256).mean() for each in (added, played)]
    assert large[0] > large[1] + 0.7
    for game in np.unique(added.games):  # so that no held-out game is trained on
        latest = [tile_sums(each.boards[each.games == game]).max() for each in (added, played)]
        assert latest[0] <= latest[1] + 6 * 4


def test_noise_changes_the_games_and_not_the_labels(dataset, tmp_path):
    rows = everything(
        Dataset(
            train(
                tmp_path, *CORNER, "labels.keep=1", "labels.noise=0.05", "labels.turn_boards=false", "steps=1"
            )
        )
    )
    assert (rows.moves == twenty48.load("corner", depth=1).act(rows.boards)).all()
    assert rows.size < 0.7 * dataset.shard(0).size  # the same seeds, lost sooner


def test_a_users_agent_that_takes_a_depth_plays_at_the_play_depth(tmp_path, write):
    write(
        "deep.py",
        """import numpy as np, twenty48
class Deep(twenty48.Agent):
    def __init__(self, depth=1):
        self.depth = depth
    def preferences(self, boards):
        return np.tile(np.roll([3, 0, 2, 1], self.depth), (len(boards), 1))
""",
    )
    words = ["labels.teacher.agent=deep.Deep", "labels.teacher.depth=2", "labels.play_depth=1", "steps=1"]
    dataset = Dataset(train(tmp_path, "+exp=labels", *words))
    rows = everything(dataset)
    for moves, depth in ((rows.played, 1), (rows.moves, 2)):
        assert (moves == twenty48.load("deep.Deep", depth=depth).act(rows.boards)).all()
    assert dataset.manifest.teacher["depth"] == 2


def test_splits_are_by_whole_game(dataset):
    training, held_out = dataset.training_rows(np.arange(dataset.training_size)), dataset.held_out_rows(10**6)
    assert len({*held_out.games}) > 1 and not {*training.games} & {*held_out.games}
    assert training.size + held_out.size == everything(dataset).size


def test_relabelling_keeps_boards_returns_and_games(dataset, tmp_path):
    again = everything(
        Dataset(
            train(
                tmp_path,
                "+exp=labels",
                "labels.teacher.agent=expectimax",
                "labels.teacher.depth=2",
                f"labels.relabel={dataset.folder}",
                "labels.keep=1",
                "steps=1G",
            )
        )
    )
    rows = everything(dataset)
    for column in ("boards", "returns", "games"):
        np.testing.assert_array_equal(getattr(again, column), getattr(rows, column))
    assert (again.moves[:500] == twenty48.load("expectimax", depth=2).act(rows.boards[:500])).all()


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-5], lambda data: data[:-5] + b"wrong", lambda data: b""]
)
def test_a_damaged_shard_is_named(dataset, tmp_path, damage):
    shard = shutil.copytree(dataset.folder, tmp_path / "copy") / "shard-00001.safetensors"
    shard.write_bytes(damage(shard.read_bytes()))
    with pytest.raises(InputError, match=r"shard-00001\.safetensors is .*damaged"):
        Dataset(shard.parent).held_out_rows(10)


def test_memory_does_not_grow_with_the_rows(tmp_path, dataset):
    def peak(steps):
        planned = job(tmp_path, *CORNER, "labels.keep=1", f"steps={steps}")
        tracemalloc.start()
        run(planned, threads=1)
        try:
            assert planned.status() == "finished"
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak("100k") < 1.6 * peak("20k")


def test_a_mix_follows_its_weights_and_repeats_no_row_early(dataset, outputs):
    other = Dataset(train(outputs, "+exp=labels", "labels.teacher.agent=greedy"))
    rows = Mix([dataset, other], [3, 1], seed=0).rows(100, 32768)
    assert np.isnan(rows.values).all(axis=1).mean() == pytest.approx(0.25, abs=0.01)
    assert (Mix([dataset, other], [3, 1], seed=0).rows(32700, 100).boards == rows.boards[32600:32700]).all()
    alone = Mix([dataset], [1], seed=0).rows(0, 32768)
    assert (
        len({(game, board.tobytes()) for game, board in zip(alone.games, alone.boards, strict=True)}) == 32768
    )


def test_death_tails_are_the_last_boards_of_each_game():
    player, seeds = twenty48.load("greedy"), np.arange(5)
    whole, _ = collect(player, seeds, lambda boards: np.ones(len(boards), bool))
    tails, _ = collect(player, seeds, lambda boards: np.zeros(len(boards), bool), tail=7)
    for game in range(5):
        np.testing.assert_array_equal(
            tails.boards[tails.games == game], whole.boards[whole.games == game][-7:]
        )


def test_a_one_corner_teacher_agrees_with_itself_on_mirrored_boards_only_if_they_are_turned_first():
    teacher = twenty48.load("corner")
    rows, _ = collect(teacher, np.arange(2), lambda boards: boards.max(axis=(1, 2)) >= 8)
    elsewhere = rows.transformed(np.full(rows.size, 2))
    assert (label(teacher, elsewhere).moves == elsewhere.moves).mean() > 0.9
    assert (label(teacher, elsewhere, turn_boards=False).moves == elsewhere.moves).mean() < 0.6
