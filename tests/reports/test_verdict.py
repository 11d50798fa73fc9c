"""What a verdict rests on, and whether its sentences are true."""

import numpy as np
import pytest

import twenty48
from tests.reports.made_up import grid, write_arm, write_run, write_sweep
from tests.reports.test_answers import CELLS, said, scores
from twenty48.core.errors import InputError
from twenty48.evaluation.games import Games
from twenty48.evaluation.scores import write_games
from twenty48.reports.methods import methods
from twenty48.storage import record
from twenty48.storage.files import read_json, write_json, write_yaml


def edit(folder, kind, **changes):
    path = folder / f"{kind}.json"
    write_json(path, kind, read_json(path, kind) | changes)


def write_played(root, exp, games):
    """An arm whose seeds scored these rows of games."""
    for seed, row in enumerate(games):
        folder = write_run(root, exp, seed, float(row.mean()))
        write_games(folder / record.GAMES, Games(np.arange(len(row)), row, row // 10, row // 20))


@pytest.mark.parametrize(("rows", "verdict"), [([0, 1, 2, 3, 4, 5], "higher"), ([0] * 6, "inconclusive")])
def test_what_seeds_share_is_read_from_their_games(tmp_path, rows, verdict):
    games = np.random.default_rng(0).integers(500, 4500, (2, 6, 1000))
    games += 2500 - games.mean(axis=2, keepdims=True).astype(int)
    write_played(tmp_path, "a", games[0, rows])
    write_played(tmp_path, "b", games[1, rows] + 80)
    text = said(tmp_path)
    assert f"b is {verdict}" in text and "games.csv" not in text
    assert ("eval.games=" in text) == (verdict == "inconclusive")
    (tmp_path / "run0" / record.GAMES).unlink()
    assert "lost their games.csv, so that any luck they share is left out: 1 of 6 in a" in said(tmp_path)


@pytest.mark.usefixtures("blank_figures")
def test_arms_with_the_same_weights_get_no_verdict(tmp_path):
    for exp, shift in {"a": 0, "b": 0, "deeper_search": 900}.items():
        for seed, folder in enumerate(write_arm(tmp_path, exp, [shift + 100, shift + 110, shift + 120])):
            edit(folder, "result", weights=f"w{seed}")
    assert twenty48.results(tmp_path).compare()["verdict"].tolist() == ["same", "higher"]
    assert "b gets no verdict" in said(tmp_path) and "b is the same as a" in said(tmp_path)
    twenty48.results(tmp_path).report(tmp_path / "out", replay_seconds=0)
    assert "b is the same as a" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_cells_with_the_same_weights_count_once(tmp_path):
    def effects(root, cells):
        study = write_sweep(root, cells, lambda cell: [100 * cell["rate"] + e for e in (0, 30, 60)])
        for folder in root.glob("runs/*/run*"):
            edit(folder, "result", weights=str(record.read_result(folder).score_mean))
        return twenty48.results(study).comparison()

    doubled = effects(tmp_path / "grid", grid(rate=[1, 2], batch=[8, 4]))
    rate, batch, _ = doubled.effects.values()
    (alone,) = effects(tmp_path / "one", grid(rate=[1, 2])).differences.values()
    assert batch.verdict == "same" and rate.p == pytest.approx(3 * alone.p)


def test_a_verdict_and_the_methods_name_their_ground(tmp_path):
    for folder in write_arm(tmp_path, "a", [1, 2], settings={"form": "narrow"}):
        edit(folder, "result", parameters=12_345, steps=102_400)
    for folder in write_arm(tmp_path, "b", [3, 4]):
        edit(folder, "result", parameters=200_000)
    for folder in tmp_path.glob("run*"):
        info = record.read_info(folder)
        versions = {"torch": "2.12" if info.exp == "a" else "2.13", "numpy": "2.4", "wandb": info.exp}
        edit(folder, "run", starts=[info.starts[0].model_dump() | {"versions": versions}])
    edit(
        tmp_path / "run0",
        "run",
        accepted=[{"time": "earlier", "command": "earlier", "earlier_code": "earlier"}],
    )
    for text in (said(tmp_path), methods(twenty48.results(tmp_path).comparison())):
        assert "a is in the narrow form" in text and "Parameters: 12,345 in a; 200,000 in b." in text
        assert "different versions of torch: 2.12 for a, 2.13 for b." in text and text.count("versions") == 1
        assert "earlier code, and accepted with accept_old_code=true: 1 of 2 in a." in text
        assert "after 100,000 to 102,400 steps" in text and "unequal" not in text


@pytest.mark.parametrize(
    "question", [{}, {"metric": "auc"}, {"margin": 0.3}, {"baseline": "vecnormalize=off"}]
)
def test_the_methods_say_what_was_chosen_after_the_plan(tmp_path, question):
    plan = {"seeds": [0, 1, 2], "looks": (2, 3), "family": 1}
    found = twenty48.results(write_sweep(tmp_path, CELLS[:2], scores, plan=plan))
    text = methods(found.comparison(**question))
    assert "until a verdict on score_mean" in text
    told = [part for part in ("metric", "margin", "baseline") if f"The {part} of this report did not" in text]
    assert told == [*question]


def test_the_methods_count_the_cost_of_inputs_and_of_theirs(tmp_path):
    def reading(root, seed, source):
        folder = write_run(root, "student", seed, 100, inputs={"sources.0": {"content": "c"}})
        write_yaml(folder / record.CONFIG, "config", {"sources": [str(source)]})
        return folder

    teacher = write_run(tmp_path / "inputs", "teacher", 0, 100)
    dataset = reading(tmp_path / "inputs", 1, teacher)
    students = [reading(tmp_path / "students", seed, dataset) for seed in (0, 1)]
    text = methods(twenty48.results(*students).comparison())
    assert "took another 2 runs and 41 seconds" in text and "leaves out" not in text
    (teacher / record.RESULT).unlink()
    assert "leaves out the cost of inputs" in methods(twenty48.results(*students).comparison())


def test_compare_gives_no_verdicts_that_the_report_withholds(tmp_path):
    found = twenty48.results(write_sweep(tmp_path, CELLS[:4], scores))
    with pytest.raises(InputError, match=r"use effects\(\)"):
        found.compare()
    assert len(found.compare(baseline="model=published vecnormalize=on")) == 3


def test_an_edit_to_the_runs_is_refused_and_its_advice_works(tmp_path):
    write_arm(tmp_path, "a", [1, 2, 3])
    write_arm(tmp_path, "b", [4, 5, 60])
    found = twenty48.results(tmp_path)
    found.runs["mine"] = 1
    found.runs = found.runs.sort_values("score_mean", ascending=False)
    assert found.compare()["difference"].tolist() == [21]
    found.runs = kept = found.runs[found.runs["seed"] < 2]
    with pytest.raises(InputError, match="has been edited"):
        found.compare()
    assert twenty48.results(*kept["folder"]).compare()["difference"].tolist() == [3]


def test_a_metric_that_a_callback_logs_under_eval(tmp_path):
    for exp, value in {"a": 5, "b": 7}.items():
        for folder in write_arm(tmp_path, exp, [1, 2]):
            (folder / record.METRICS).write_text(f'{{"global_step": 1, "eval/greedy": {value}}}\n')
    assert twenty48.results(tmp_path).compare(metric="eval/greedy")["difference"].tolist() == [2]
