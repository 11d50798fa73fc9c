"""Grids, other metrics, and what a verdict says of its grounds."""

import re
import shutil
import subprocess

import numpy as np
import pytest

import twenty48
from tests.reports.made_up import compared, grid, write_arm, write_run, write_sweep
from twenty48.core.errors import InputError
from twenty48.evaluation.games import play_games
from twenty48.evaluation.move_counts import MoveCounts
from twenty48.game.settings import Game
from twenty48.reports.charts import all_figures
from twenty48.reports.diagnosis import diagnose_play
from twenty48.reports.latex import latex
from twenty48.reports.methods import methods
from twenty48.reports.run import Run
from twenty48.reports.tables import all_tables
from twenty48.reports.verdict import verdict

CELLS = grid(
    **{"ppo.n_epochs": [4, 2, 8], "model": ["published", "afterstate"], "vecnormalize": ["on", "off"]}
)


def said(folder, **question):
    return " ".join(verdict(twenty48.results(folder).comparison(**question)).lines())


def scores(cell):
    return [5000 + 100 * cell["ppo.n_epochs"] + 3000 * (cell["model"] == "afterstate") + e for e in (-50, 50)]


def test_a_grid_is_judged_by_its_effects_under_the_names_that_were_typed(tmp_path):
    found = twenty48.results(folder := write_sweep(tmp_path, CELLS, scores, margin=0.02))
    effects = found.effects().set_index("term")
    assert effects["effect"][:4].round().to_dict() == {
        "ppo.n_epochs=2": -200, "ppo.n_epochs=8": 400, "model=afterstate": 3000, "vecnormalize=off": 0
    }  # fmt: skip
    assert effects["verdict"][:4].tolist() == ["lower", "higher", "higher", "equivalent"]
    assert "model=afterstate × vecnormalize=off" in effects.index and len(effects) == 9
    assert found.effects(baseline="ppo.n_epochs=8 model=afterstate vecnormalize=on")["effect"][
        0
    ] == pytest.approx(-400)
    assert found.runs["arm"][0] == "runD ppo.n_epochs=2 model=afterstate vecnormalize=off"
    assert found.runs.loc[0, ["ppo.n_epochs", "model", "vecnormalize"]].tolist() == [2, "afterstate", "off"]
    assert "model=afterstate, against published, is higher: +3,000" in said(folder) and "Against" not in said(
        folder
    )

    charts = all_figures(found.comparison())["responses"].charts
    (response,) = charts["response_1"].series
    assert (response.x, response.y) == ([2, 4, 8], pytest.approx([6700, 6900, 7300]))
    np.testing.assert_allclose(charts["map_1_2"].values, [[5200, 5400, 5800], [8200, 8400, 8800]])
    assert charts["response_1"].references == pytest.approx(
        {"random play": 1090, "fixed order of moves": 2515}, rel=0.06
    )


def test_a_grid_copes_with_a_missing_cell_and_a_lone_seed(tmp_path):
    def some(cell):
        return scores(cell)[: 0 if cell == CELLS[-1] else 1 if cell == CELLS[3] else 2]

    effects = twenty48.results(write_sweep(tmp_path, CELLS, some)).effects().set_index("term")
    assert effects.loc["model=afterstate", ["effect", "verdict"]].tolist() == [pytest.approx(2990), "higher"]


@pytest.mark.parametrize(("lost", "outcome"), [(3, ["inconclusive", "higher"]), (0, ["higher", ""])])
def test_a_cell_that_always_fails_counts_against_its_levels(tmp_path, lost, outcome):
    cells = grid(rate=[1, 2], batch=[8, 4])

    def some(cell):
        return [None if cell == cells[lost] else 1000 * cell["rate"] + e for e in (-9, 0, 9)]

    found = twenty48.results(write_sweep(tmp_path, cells, some))
    row = found.effects().fillna({"withheld": ""}).set_index("term").loc["rate=2"]
    assert row[["effect", "against", "verdict", "withheld"]].tolist() == [1000, "rate=1", *outcome]
    assert repr(found).startswith("Main effects")


def test_seeds_without_spread_are_told_how_many_would_decide(tmp_path):
    for exp, value in {"a": 100, "b": 200}.items():
        write_arm(tmp_path / "few", exp, [value] * 2)
        write_arm(tmp_path / "more", exp, [value] * 4)
    assert "alike by chance. It would take about 4 more seeds" in said(tmp_path / "few")
    assert "b is higher" in said(tmp_path / "more")


def test_arms_that_change_one_factor_each_are_compared_with_the_first(tmp_path):
    folder = write_sweep(tmp_path, [CELLS[0], CELLS[2], CELLS[4], CELLS[8]], scores)
    assert "Against runD ppo.n_epochs=4 model=published, which" in said(folder)
    (response,) = all_figures(compared([folder]))["responses"].charts["response_1"].series
    assert response.y == [5200, 5400, 5800]


@pytest.mark.parametrize(
    ("metric", "difference"),
    [
        ("score_mean", 3000),
        ("eval/tile_512", (4000 / 10240) ** 2 - (1000 / 10240) ** 2),
        ("train/value_loss", 30),
        ("auc", 3000 * np.trapezoid((np.arange(1, 13) / 12) ** 0.5) / 11),
        ("auc:train/approx_kl", 0),
        ("steps_to:0.8k", 8333 - 66_667),
        ("seconds_to:800", -20.5 * 7 / 12),
    ],
)
def test_other_metrics(tmp_path, metric, difference):
    write_arm(tmp_path, "a", [1000, 1000])
    write_arm(tmp_path, "b", [4000, 4000])
    assert twenty48.results(tmp_path).compare(metric=metric)["difference"][0] == pytest.approx(
        difference, abs=0.01
    )


def test_an_arm_that_never_reaches_a_score_is_not_called_quicker(tmp_path):
    write_arm(tmp_path, "a", [9000, 9100, 9200, 9300, 9400], steps=900_000)
    write_arm(tmp_path, "b", [100, 110, 120, 130, 140], steps=1000)
    text = said(tmp_path, metric="steps_to:3700")
    assert "b is inconclusive" in text and "not called lower" in text and "never got there" in text


def test_an_arm_whose_seeds_diverge_is_not_called_better(tmp_path):
    arms = {1: [2000, 2100, 2200, 2050, 2150], 2: [9000, 9100, None, None, 9200]}
    text = said(folder := write_sweep(tmp_path, grid(rate=[1, 2]), lambda cell: arms[cell["rate"]]))
    assert "rate=2 is inconclusive: +7,000" in text and "not called higher" in text
    assert "only the survivors count: 2 of 5 in runD rate=2" in text
    assert twenty48.results(folder).compare(baseline="rate=2")["verdict"].tolist() == ["inconclusive"]


def test_a_verdict_names_its_metric_and_budget_and_what_is_unequal(tmp_path):
    write_arm(tmp_path, "a", [1, 2])
    write_arm(tmp_path, "b", [3, 4], evaluation={"fixed_order_share": 0.97})
    text = said(tmp_path)
    assert (
        "the mean score in 1,000 greedy games, after 100,000 steps (budget quick)" in text
        and "unequal" not in text
    )
    assert "Seeds that ignore the board, and play one fixed order of moves: 2 of 2 in b." in text
    assert re.search(r"b is inconclusive: .* about \d more seeds an arm, and \d min of training", text)
    write_arm(tmp_path, "c", [3, 4], budget="full", steps=500, eval={"games": 1000, "first_seed": 7})
    assert re.findall(r"unequal (\w+)", said(tmp_path)) == ["budgets", "steps", "games"]


@pytest.mark.parametrize(
    ("agent", "low", "high"), [("fixed_order", 1, 1), ("greedy", 0.3, 0.85), ("random", 0.2, 0.4)]
)
def test_the_share_of_moves_in_one_fixed_order(agent, low, high):
    play_games(twenty48.load(agent), range(20), watch=(counts := MoveCounts()).watch)
    assert low <= counts.fixed_order_share() <= high


def test_an_agent_that_beats_every_fixed_order_is_not_said_to_play_one():
    def is_said(score, game):
        evaluation = {"fixed_order_share": 0.96, "score_low": score}
        return bool(diagnose_play(Run(exp="a", seed=0, choices=[], evaluation=evaluation, game=game)))

    assert is_said(2450, Game()) and not is_said(3300, Game())
    assert not is_said(2450, Game(rows=3, columns=3))


def test_a_baseline_that_fits_several_arms_is_refused(tmp_path):
    with pytest.raises(InputError, match="fits several arms"):
        twenty48.results(write_sweep(tmp_path, CELLS[:4], scores)).compare(baseline="model=published")


def test_robust_summaries_appear_with_enough_seeds(tmp_path):
    for exp, values in {"a": range(100, 108), "b": range(104, 112), "c": range(100, 107)}.items():
        write_arm(tmp_path, exp, list(values))
    assert all_tables(compared([tmp_path]))["robust"].rows == [["a", "104", "–"], ["b", "108", "88%"]]


def test_the_methods_are_those_of_the_runs(tmp_path):
    plan = {"seeds": [0, 1, 2], "looks": (2, 3), "family": 1}
    text = methods(compared([write_sweep(tmp_path, CELLS[:2], scores, margin=0.1, plan=plan)]))
    for fact in (
        "2 configurations on 2 seeds",
        "Z80",
        "4 runs and 82 seconds of training, in CPU time",
        "looks at 2, 3 seeds",
        "within 10%",
    ):
        assert fact in text


AWKWARD = "[x] a_b 50% #1 & $5 {\\input{x}} ~^ <|> -- γ é 🎲"


def test_latex_escapes_text():
    assert latex("a_b & \\input{x} -5") == r"a\_b \& \textbackslash{}input\{x\} $-$5"


def test_files_for_a_paper(tmp_path):
    write_arm(tmp_path, AWKWARD, [1000, 1100], notes=AWKWARD)
    write_arm(tmp_path, "plain", [2000, 2100], rows=0)
    write_run(tmp_path, "plain", 2, None, status="failed", error=AWKWARD)
    twenty48.results(tmp_path).report(out := tmp_path / "out")
    width = re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", (out / "figures/scores.pdf").read_bytes())[1]
    assert float(width) == 3.25 * 72 and "a_b 50% #1 &amp; $5" in (out / "figures/scores.svg").read_text(
        encoding="utf-8"
    )
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    parts = [rf"\input{{{path.relative_to(out)}}}" for path in sorted(out.rglob("*.tex"))]
    head = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    parts.append(r"\includegraphics{figures/scores}")
    (out / "paper.tex").write_text("\n".join([head, *parts, r"\end{document}"]))
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=out, capture_output=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stdout[-1000:]
    assert not re.search(rb"Overfull .hbox \(\d{2,}|Float too large", done.stdout)
