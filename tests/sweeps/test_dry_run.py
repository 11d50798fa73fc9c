"""`dry_run=true` says what the same command then does, and forecasts by CPU time."""

import json
import re
from pathlib import Path

import pytest

import twenty48
from tests.commands import interrupt, job
from tests.sweeps.test_designs import PLANNED, TOY, WORDS, run  # noqa: F401
from twenty48.commands.train import train
from twenty48.core.errors import InputError
from twenty48.storage import record
from twenty48.sweeps.progress import SweepView

ALONE = [*WORDS[1:], "+exp=toy"]


def contents():
    files = (path for path in Path("outputs").rglob("*") if path.name != ".lock")
    return {path: path.is_file() and path.read_bytes() for path in files}


@pytest.fixture
def dry(run, capsys, monkeypatch):  # noqa: F811
    """The listing's lines, with single spaces. It must leave the folder as it was."""
    monkeypatch.setenv("COLUMNS", "1000")  # so that no note is wrapped

    def dry(*words):
        capsys.readouterr()
        before = contents()
        assert train([*words, "dry_run=true"]).exit_code == 0
        assert contents() == before
        return re.sub(r" +", " ", capsys.readouterr().out)

    return dry


def set_result(pattern, **values):
    for path in Path("outputs/runs").glob(f"{pattern}/{record.RESULT}"):
        path.write_text(json.dumps(json.loads(path.read_text()) | values))


def test_a_first_dry_run_lists_inputs_once_and_makes_no_folder(dry):
    listing = dry(*WORDS, "+exp=taught", "y=0,5", "seed=0,1", "max_seeds=5")
    assert listing.count("train toy seed") == 2
    assert "train taught y=5 seed 1 unknown new, after toy\n" in listing
    assert "6 runs: 6 to train" in listing and "up to 6 more runs" in listing
    assert "No earlier run tells" in listing and not Path("outputs").exists()


def test_it_says_what_is_reused_why_not_and_for_how_long_it_trains(dry, run, write):  # noqa: F811
    run("seed=0,1", "steps=10")
    set_result("toy-*", cpu_seconds=600, train_seconds=9999)
    (second,) = Path("outputs/runs").glob("toy-seed1*")
    interrupt(second)
    set_result(second.name, steps=4, cpu_seconds=240)
    listing = dry(*WORDS, "+exp=toy", "seed=0,1,2", "steps=10")
    assert "reuse toy seed 0 outputs/runs/toy-seed0" in listing
    assert "resume toy seed 1 6 minutes" in listing and "train toy seed 2 10 minutes new" in listing
    assert "about 16 minutes of CPU time" in listing

    assert "evaluate toy seed 0" in dry(*ALONE, "steps=10", "eval.games=3")
    assert "train toy seed 0 20 minutes new" in dry(*ALONE, "steps=20")
    assert "train toy seed 0 unknown" in dry(*ALONE, "steps=1000")
    assert "train toy seed 0 45 s" in dry(*ALONE, "seconds=45")
    assert re.search(r"10 minutes\? new\n Not reusing .*: x was 0, is now 1", dry(*ALONE, "steps=10", "x=1"))
    (first,) = Path("outputs/runs").glob("toy-seed0*")
    assert "extend toy seed 0 5 minutes" in dry(f"resume={first}", "steps=15", "trusted=toy")

    write("toy.py", TOY.replace("100 -", "200 -"))
    assert "the code that trained it has changed, in toy" in dry(*ALONE, "steps=10")
    assert "accept toy seed 0" in dry(*ALONE, "steps=10", "accept_old_code=true")


def test_it_follows_the_rounds_of_a_plan_and_of_a_search_that_have_finished(dry, run):  # noqa: F811
    runs = len(run(*PLANNED).runs)
    assert f"{runs} runs: {runs} to reuse.\nThis was" in dry(*WORDS, "+exp=toy", *PLANNED)
    search = [
        "design=tune",
        "trials=5",
        "tuning.fresh_seeds=2",
        "x=interval(0,8)",
        "output_dir=outputs/tuned",
    ]
    listing = dry(*WORDS, "+exp=toy", *search)
    assert "4 to train" in listing and "goes on with 1 more trial, and then 4 runs" in listing
    run(*search)
    assert "9 runs: 9 to reuse" in dry(*WORDS, "+exp=toy", *search)


def test_a_recipe_takes_the_game_of_each_run_that_needs_it(dry, run):  # noqa: F811
    words = ["+exp=taught", "game=2x2,2x3", "judge=null"]
    assert "4 runs: 4 to train" in dry(*WORDS, *words)
    run(*words)
    games = [record.read_config(folder)["game"]["columns"] for folder in Path("outputs/runs").glob("toy-*")]
    assert sorted(games) == [2, 3]


def test_bad_input_is_refused_as_ever(run):  # noqa: F811
    for words, fault in [("x=1,2 baseline=tyo", "names no arm"), ("dry_run=true,false", "cannot be swept")]:
        with pytest.raises(InputError, match=fault):
            run("dry_run=true", *words.split())
    with pytest.raises(InputError, match="a dry run has no results"):
        twenty48.sweep("+exp=runD", "dry_run=true")


def test_a_sweeps_progress_forecasts_each_arm_by_its_own_cpu_time(run):  # noqa: F811
    arms = [["steps=10"], ["steps=10", "seed=1"], ["steps=20"], ["seconds=50"]]
    view = SweepView([job("outputs", "+exp=toy", *words, conf="conf") for words in arms])
    assert view.seconds_left() is None
    begun = record.Result(status="running", exp="toy", seed=0, budget="smoke", train_seconds=999)
    view.runs[0].result = begun.updated(steps=2, progress=0.2, cpu_seconds=4)
    view.runs[2].result = begun.updated(steps=10, progress=0.5, cpu_seconds=100)
    view.runs[3].result = begun.updated(steps=10**6, progress=0.4, cpu_seconds=20)
    assert view.seconds_left() == 16 + 20 + 100 + 30
    assert view.runs[3].cells()[::4] == [" 40%", "0:00:30 of CPU left"]
