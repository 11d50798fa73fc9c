"""The judge's numbers, against games that are played and weighed one move at a time."""

from collections import defaultdict

import numpy as np
import pytest

import twenty48
from tests import reference
from tests.commands import plan, train
from twenty48.commands.evaluate import EvaluateSettings, evaluate
from twenty48.core.errors import InputError
from twenty48.core.settings import checked
from twenty48.evaluation.games import play_games, timesteps
from twenty48.evaluation.judge import Regrets, load_judge
from twenty48.game.settings import Game
from twenty48.reports.charts import all_figures
from twenty48.reports.drawing import draw
from twenty48.storage import record
from twenty48.sweeps.adapter.composer import Composer
from twenty48.sweeps.sweep import checked_metric

GAME = Game(rows=2, columns=3)


def judged(agent, seeds, judge="perfect", game=GAME, batch=4096):
    regrets = Regrets(load_judge(judge, game), np.array(seeds))
    games = play_games(agent, seeds, game=game, batch=batch, watch=regrets.watch)
    return games, regrets.summary(games), regrets.judgement(games)


def test_the_numbers_are_those_of_single_moves():
    agent, judge, seeds = twenty48.load("greedy"), twenty48.load("perfect", game=GAME), range(5, 17)
    moves, is_best, by_stage = {}, [], defaultdict(list)
    for seed in seeds:
        for number, step in enumerate(timesteps(agent.choose, [seed], game=GAME)):
            values = judge.preferences(step.boards)[0]
            regret = values.max() - values[step.moves[0]]
            is_best.append(regret <= 1e-6 * max(values.max(), 100))
            moves[seed, number] = (step.boards[0].tolist(), step.moves[0], values.argmax(), regret)
            by_stage[2 ** int(step.boards.max())].append(regret)
    regrets = np.array([each[3] for each in moves.values()])
    _, summary, judgement = judged(agent, seeds, batch=5)
    assert summary["regret"] == pytest.approx(regrets.sum() / len(seeds))
    assert summary["best_move_share"] == np.mean(is_best)
    assert {each.tile: (each.moves, each.regret * len(seeds)) for each in judgement.stages} == {
        tile: (len(each), pytest.approx(sum(each))) for tile, each in by_stage.items()
    }
    assert [each.regret for each in judgement.worst] == sorted({*regrets}, reverse=True)[:6]
    for each in judgement.worst:
        assert moves[each.seed, each.moves_before] == (each.board, each.played, each.best, each.regret)


def test_perfect_play_is_perfect_whichever_of_equal_moves_it_takes():
    class LastOfEquals(twenty48.Agent):
        def preferences(self, boards):
            return perfect.preferences(boards) + 1e-9 * np.arange(4)

    perfect = twenty48.load("perfect", game=GAME)
    _, summary, judgement = judged(LastOfEquals(), range(50))
    assert summary == {"best_move_share": 1, "regret": 0, "perfect_share": pytest.approx(1)}
    assert not judgement.worst


@pytest.mark.parametrize(("slip", "most_noise"), [(30, 0.5), (3, 1)])
def test_the_share_of_perfect_play_is_the_agents_exact_one_with_less_noise(slip, most_noise):
    class Slipping(twenty48.Agent):
        """On one board in `slip`, it plays the worst move."""

        def preferences(self, boards):
            slips = boards.reshape(-1, 4) @ [1, 7, 49, 343] % slip == 0
            return perfect.preferences(boards) * np.where(slips, -1, 1)[:, None]

    def expected(board):
        if (key := board.tobytes()) not in known:
            known[key] = 0
            if slides := reference.legal_slides(board):
                after, gain = slides[agent.act([board])[0]]
                known[key] = gain + sum(chance * expected(each) for each, chance in reference.spawns(after))
        return known[key]

    game, known = Game(rows=2, columns=2), {}
    perfect, agent = twenty48.load("perfect", game=game), Slipping()
    exact = sum(
        first * second * expected(board)
        for one_tile, first in reference.spawns(np.zeros((2, 2), np.uint8))
        for board, second in reference.spawns(one_tile)
    )
    games, summary, judgement = judged(agent, range(4000), game=game)
    assert exact < perfect.perfect_score - 0.1
    assert abs(summary["perfect_share"] * perfect.perfect_score - exact) < 3.5 * judgement.score_error
    assert judgement.score_error < most_noise * games.score.std(ddof=1) / np.sqrt(4000)


def test_only_an_exact_judge_gives_a_share_of_perfect_play():
    _, summary, judgement = judged(twenty48.load("random"), range(3), "corner", Game())
    assert summary.keys() == {"best_move_share", "regret"} and judgement.best_score is None


def run_evaluate(*words):
    evaluate(checked(EvaluateSettings, Composer("evaluate").values(["games=20", "threads=1", *words])))


def test_evaluate_judges_a_small_game_unless_told_not_to(capsys):
    run_evaluate("agent=greedy", "game.rows=2", "game.columns=3")
    printed = capsys.readouterr().out
    assert "of 480.26 points" in printed and "The worst moves" in printed
    run_evaluate("agent=greedy", "game=2x3", "judge=null")
    assert "Best moves" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        ("judge=greedy", "judge: this agent gives no action values"),
        ("judge=perfect", "judge: .*at most 9 cells"),
        ("judge=nobody", "judge: no agent at nobody"),
    ],
)
def test_an_unfit_judge_is_refused(words, fault):
    with pytest.raises(InputError, match=fault):
        run_evaluate("agent=greedy", *words.split())


def test_a_run_is_judged_without_training_again(tmp_path, write):
    words = ["+exp=teacher", "game=2x3", "eval.times=0"]
    folder = train(tmp_path, *words, "judge=null")
    assert "regret" not in record.read_result(folder).evaluation
    assert train(tmp_path, *words) == folder and len(record.read_info(folder).starts) == 1
    *_, scores = record.read_result(folder).evaluations.values()
    _, summary, judgement = judged(twenty48.load(folder), range(10**6, 10**6 + scores.eval.games))
    assert scores.judgement == judgement and summary.items() <= scores.summary.items()
    assert plan(tmp_path, *words, "judge=perfect").config.evaluation == scores.eval

    train(tmp_path, f"resume={folder}", f"judge={folder.relative_to(tmp_path)}")  # by its own values
    *_, scores = record.read_result(folder).evaluations.values()
    assert scores.summary["best_move_share"] == 1 and not scores.judgement.in_points

    train(tmp_path, *words, "eval.game.four_chance=0.5")
    *_, scores = record.read_result(folder).evaluations.values()
    assert (
        scores.judgement.best_score
        == twenty48.load("perfect", game={**dict(GAME), "four_chance": 0.5}).perfect_score
    )
    with pytest.raises(
        InputError, match="judge: this agent's values are for 2x3, and the game is 2x3 with 50%"
    ):
        plan(tmp_path, *words, "eval.game.four_chance=0.5", f"judge={folder}")

    own = "import twenty48\nclass Mine(twenty48.Agent):\n gives_values = True\n preferences = lambda s, b: {}"
    for values, has_regret in (("0 * b[:, 0, [0] * 4]", False), ("twenty48.afterstates(b).gains", True)):
        write("judges.py", own.format(values))
        train(tmp_path, *words, "judge=judges.Mine")
        assert bool(record.read_result(folder).evaluation["regret"]) == has_regret
    assert len(record.read_info(folder).starts) == 1


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        ("+exp=teacher judge=greedy", "judge: this agent gives no action values"),
        ("+exp=labels judge=corner", "judge has no effect, since a dataset is not evaluated"),
        ("+exp=teacher metric=regret", "metric=regret needs a judge"),
        ("+exp=teacher metric=perfect_share judge=corner", "metric=perfect_share needs judge=perfect"),
    ],
)
def test_an_unfit_judge_is_refused_before_training(tmp_path, words, fault):
    with pytest.raises(InputError, match=fault):
        checked_metric(plan(tmp_path, *words.split()))


def test_the_report_charts_each_arms_judgement(tmp_path):
    arms = [[], ["teacher.learning_rate=0.01"]]
    runs = [
        [train(tmp_path, "+exp=teacher", "game=2x3", "eval.times=0", f"seed={seed}", *arm) for seed in (0, 1)]
        for arm in arms
    ]
    (comparison,) = twenty48.results(tmp_path).comparisons()
    charts = all_figures(comparison)["judge"].charts
    scores = [[[*record.read_result(run).evaluations.values()][-1] for run in arm] for arm in runs]

    def means(key):
        return pytest.approx(sorted(np.mean([each.summary[key] for each in arm]) for arm in scores))

    assert sorted(row.value / 100 for row in charts["perfect_share"].rows) == means("perfect_share")
    assert sorted(series.y.sum() for series in charts["regret"].series) == means("regret")
    worst = [max(each.judgement.worst[0].regret for each in arm) for arm in scores]
    assert sorted(row[0].regret for row in charts["worst_moves"].rows.values()) == sorted(worst)
    assert b", not " in draw(charts["worst_moves"])["svg"]
