"""Several games in one report, and curves that may be compared."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import twenty48
from tests.reports.made_up import STUDENT, compared, write_arm
from tests.reports.test_verdict import edit
from twenty48.core.errors import InputError
from twenty48.reports.charts import all_figures
from twenty48.reports.documents import Contents
from twenty48.reports.methods import methods
from twenty48.reports.tables import all_tables
from twenty48.statistics import robust
from twenty48.storage import record

SMALL = {"game.rows": 3, "game.columns": 3}
SCORES = {
    ("4x4", "a"): [9000, 10_000, 11_000],
    ("4x4", "b"): [19_000, 20_000, 21_000],
    ("3x3", "a"): [90, 100, 110],
    ("3x3", "b"): [116, 126, 136],
}
FRAME = pd.DataFrame(
    [(*cell, seed, score) for cell in SCORES for seed, score in enumerate(SCORES[cell])],
    columns=["game", "arm", "seed", "score_mean"],
)


@pytest.fixture
def two_games(tmp_path):
    for (game, exp), scores in SCORES.items():
        write_arm(tmp_path, exp, scores, settings={"variant": exp} | (SMALL if game == "3x3" else {}))
    return tmp_path


def edit_rows(folder, change):
    rows = map(change, record.read_metrics(folder))
    (folder / record.METRICS).write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_arms_are_compared_within_each_game_and_share_the_chance_of_an_error(two_games):
    alone = twenty48.compare(FRAME[FRAME["game"] == "3x3"])
    assert alone["verdict"].tolist() == ["higher"]
    for source in (two_games, FRAME):
        found = twenty48.compare(source).set_index("game")
        assert found["difference"].to_dict() == {"4x4": 10_000, "3x3": 26}
        assert found.loc["3x3", ["verdict", "p"]].tolist() == [
            "inconclusive",
            pytest.approx(2 * alone["p"][0]),
        ]


def test_no_chart_has_raw_scores_of_two_games(two_games):
    contents = Contents(twenty48.results(two_games).comparisons())
    across, large, small = contents.parts
    for part, game in ((large, "4x4"), (small, "3x3")):
        chart = part.figures["scores"].charts["scores"]
        assert [row.points for row in chart.rows] == [SCORES[game, "a"], SCORES[game, "b"]]
        assert (chart.references["random play"] < 300) == (game == "3x3")
    assert across.tables["across"].rows[1][:3] == ["b", "1.63", "+0.63"]
    assert "over 2 comparisons" in contents.methods and "4 configurations" in contents.methods


def test_a_run_that_is_scored_under_other_odds_is_of_that_game(tmp_path):
    odds = {"games": 1000, "first_seed": 0, "four_chance": 0.5}
    write_arm(tmp_path, "moved", [1, 2], eval=odds)
    write_arm(tmp_path, "native", [3, 4], settings={"game.four_chance": 0.5})
    write_arm(tmp_path, "standard", [5, 6])
    other, standard = twenty48.results(tmp_path).comparisons()
    assert (other.game, [arm.label for arm in other.arms]) == ("4x4 with 50% fours", ["moved", "native"])
    assert "moved trained on 4x4." in methods(other, standard)
    assert {len(chart.series) for chart in all_figures(other)["curves"].charts.values()} == {1}
    assert len(twenty48.results(tmp_path).comparisons(metric="auc")) == 3


def test_a_table_without_games_is_refused_beside_several(two_games):
    with pytest.raises(InputError, match="needs a column `game`"):
        twenty48.compare([two_games, FRAME[:3].drop(columns="game")])


def test_the_summary_across_games_needs_every_game_and_a_baseline_above_zero():
    lone = FRAME[:3].assign(arm="c")
    found = twenty48.results(pd.concat([FRAME, lone]))
    assert found.across_games()["arm"].tolist() == ["a", "b"] and "Not in every game" in repr(found)
    with pytest.raises(InputError, match="must be above 0"):
        twenty48.results(FRAME.assign(score_mean=FRAME["score_mean"] - 500)).across_games()


def test_each_game_weighs_the_same_in_the_interquartile_mean_and_the_profile():
    scores = np.random.default_rng(0).lognormal(size=(3, 4))
    assert robust.interquartile_mean(scores) == pytest.approx(stats.trim_mean(scores, 0.25, axis=None))
    uneven = [[1, np.nan, np.nan, np.nan], [2, 3, 4, 5]]
    assert robust.interquartile_mean(uneven) == stats.trim_mean([1, 1, 1, 1, 2, 3, 4, 5], 0.25)
    assert robust.performance_profile(uneven)[1].tolist() == [0.5, 0.375, 0.25, 0.125, 0]


@pytest.mark.parametrize("runs_per_seed", [3, 1])
def test_the_interval_across_games_holds_with_three_seeds_also_if_one_run_plays_all_games(runs_per_seed):
    draws = np.random.default_rng(0).normal(1, 0.15, (300, 2, runs_per_seed, 3)) * [[1], [10], [100]]
    intervals = np.array([robust.gain_across_games(*arms).interval() for arms in draws])
    assert (intervals.prod(axis=1) > 0).mean() < 0.06 and np.median(intervals[:, 1]) < 0.45


def test_tile_rates_suit_the_board_and_a_judged_verdict_has_each_share(tmp_path):
    for exp, share in {"a": 0.25, "b": 0.5}.items():
        rates = {"tile_16": 1, "tile_32": 1, "tile_64": share, "tile_128": 0, "tile_512": 0, "tile_1024": 0}
        for folder in write_arm(tmp_path, exp, [1, 2], settings=SMALL | {"variant": exp}):
            edit(folder, "result", evaluation=rates | {"perfect_share": share})
    assert all_tables(compared([tmp_path]))["tiles"].header == ["Arm", "32", "64"]
    text = repr(twenty48.results(tmp_path))
    assert "Share of perfect play's score: b 50.0%, a 25.0%." in text and "greedy games of 3x3" in text


def test_training_scores_of_two_learners_are_never_ranked_in_place_of_greedy_ones(tmp_path):
    def as_earlier(folders):
        for folder in folders:
            edit_rows(
                folder, lambda row: {key: row[key] for key in row.keys() - {"eval/score", "cpu_seconds"}}
            )
            edit(folder, "result", clock="wall")

    as_earlier(write_arm(tmp_path, "a", [1000, 1100]) + write_arm(tmp_path, "b", [2000, 2100]))
    assert twenty48.results(tmp_path).comparison(metric="auc").metric.key == "play/score"
    students = write_arm(tmp_path, "student", [3000, 3100], settings=STUDENT)
    comparison = twenty48.results(tmp_path).comparison(metric="auc")
    assert [arm.label for arm in comparison.scored] == ["student"]
    as_earlier(students)
    with pytest.raises(InputError, match="needs the greedy evaluations"):
        twenty48.results(tmp_path).compare(metric="auc")
    comparison = twenty48.results(tmp_path).comparison(metric="train_score")
    assert "can rank them otherwise" in methods(comparison)
    assert [len(chart.series) for chart in all_figures(comparison)["curves"].charts.values()] == [2, 1]


def test_a_study_of_equal_time_says_so_and_aligns_its_seeds_by_time(tmp_path):
    for exp, steps in {"a": 1000, "b": 90_000}.items():
        for seed, folder in enumerate(write_arm(tmp_path, exp, [100, 300], steps=steps)):
            edit(folder, "run", settings={"seconds": 60, "variant": exp})
            edit(folder, "result", clock="wall" if exp == "b" else "cpu")
            edit_rows(
                folder,
                lambda row, seed=seed: (
                    row
                    | {
                        "global_step": row["global_step"] * (1 + seed),
                        "cpu_seconds": 60 * row["cpu_seconds"] / (20 + seed),
                    }
                ),
            )
    text = methods(comparison := compared([tmp_path]))
    assert "after 60 seconds of training" in text and "unequal" not in text
    assert "CPU time in training, but wall-clock time for b" in text
    by_steps = all_figures(comparison)["curves"].charts["curves"].series[0]
    assert (by_steps.x[-1], by_steps.y[-1]) == pytest.approx((1500, 200))


def test_a_verdict_on_time_warns_of_other_hardware(tmp_path):
    write_arm(tmp_path, "a", [1, 2])
    for folder in write_arm(tmp_path, "b", [3, 4]):
        (run := folder / "run.json").write_text(run.read_text().replace("Z80", "6502"))
    found = twenty48.results(tmp_path)
    assert "hardware (cpu): Z80 for a, 6502 for b" in methods(found.comparison(metric="cpu_seconds"))
    assert "unequal" not in methods(found.comparison())


def test_own_metrics_display_names_and_further_charts(tmp_path):
    for exp, value in {"a": 0.25, "b": 0.75}.items():
        write_arm(tmp_path, exp, [1, 2], evaluation={"cornered": value})
    found = twenty48.results(tmp_path)
    asked = {"metric": "cornered", "baseline": "b", "names": {"b": r"Run \1"}, "charts": "train/entropy"}
    (comparison,) = found.comparisons(**asked)
    assert [(each.against, each.value) for each in comparison.outcomes] == [(r"Run \1", -0.5)]
    assert "the cornered in 1,000 greedy games" in methods(comparison)
    assert [*all_figures(comparison)["logged"].charts] == ["logged_train_entropy"]
    for wrong, fault in [
        ({"names": {"c": "C"}}, "names: c names no arm"),
        ({"names": {"a": "b"}}, "a name of its own"),
        ({"charts": ["train/entropie"]}, "no run has logged train/entropie.*train/entropy"),
    ]:
        with pytest.raises(InputError, match=fault):
            found.comparisons(**wrong)
