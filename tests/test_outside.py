"""docs/examples and docs/tutorial.md, as someone meets them who has only installed our wheel."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

import twenty48
from tests.commands import command, curve, finish, start, train, wait_for
from twenty48.storage import record

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """With a wheel that was built from the sdist, and installed once for all workers."""
    base = tmp_path_factory.getbasetemp()
    site = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "site"
    with FileLock(f"{site}.lock"):
        if not site.exists():
            options = {"check": True, "capture_output": True}
            subprocess.run(
                [sys.executable, "-m", "build", "--no-isolation", "--outdir", base, ROOT], **options
            )
            pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site]
            subprocess.run([*pip, *base.glob("*.whl")], **options)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {"PYTHONPATH": str(site), "PATH": path, "COLUMNS": "200"}


@pytest.fixture
def examples(tmp_path):
    return shutil.copytree(ROOT / "docs/examples", tmp_path / "their ideas")


def test_the_examples_are_swept_against_run_d_to_a_report(environment, examples, tmp_path):
    options = {"cwd": examples, "env": environment}
    assert f"{environment['PYTHONPATH']}/twenty48/conf" in command("train", "--info", "searchpath", **options)
    assert "Mean score" in command("evaluate", "agent=my_ideas.MyAgent", "games=5", **options)
    assert "Mean score" in command("evaluate", "agent=student", "games=1", **options)

    words = ["+study=ideas", "budget=smoke", "seed=0", "tracker=none", "--config-dir", examples / "conf"]
    words.insert(1, "eval.times=1")
    others = ["corner", "curriculum", "dormant", "dqn", "hl_gauss", "mine", "symmetry", "taught"]
    words.insert(1, f"+exp=runD,{','.join(others)}")
    words.insert(1, "+eval.metrics.cornered._target_=cornered.cornered")
    assert "Against runD" in command("train", *words, cwd=tmp_path, env=environment)
    found = twenty48.results(tmp_path / "outputs/ideas")
    assert found.compare()["arm"].tolist() == others
    assert found.runs["cornered"].between(0, 1).all() and found.runs["cornered"].any()
    for metric in ("reward/corner", "loss/symmetry", "dormant/trunks.0.linear"):
        (arm,) = found.curves.dropna(subset=metric)["arm"].unique()
        assert arm in metric
    page = (tmp_path / "outputs/ideas/report/report.html").read_text(encoding="utf-8")
    assert "<option>dqn</option>" in page and "needs the module" not in page
    assert "<h2>Q-learning</h2>" in page and found.runs.dropna(subset="td_loss")["arm"].tolist() == ["dqn"]


def test_the_dqn_learns_and_a_killed_one_ends_alike(examples, write, tmp_path):
    words = ["+exp=dqn", "network.hidden=[64,32]", "steps=80k", "eval.games=200", "checkpoint_seconds=0"]
    words.append("eval.times=2")
    whole = train(tmp_path / "whole", *words, conf=examples / "conf")
    assert record.read_result(whole).score_mean > 3000  # random play has 1,100, and a fixed order 2,500

    folder = examples / "outputs/runs" / whole.name
    process = start("train", *words, "budget=smoke", "threads=1", "device=cpu", "-cd", "conf", cwd=examples)
    wait_for(lambda: len(record.read_metrics(folder)) > 5 or process.poll() is not None)
    process.kill()
    finish(process, -signal.SIGKILL)
    assert "needs the module 'my_dqn'" in command("train", f"resume={folder}", cwd=examples, code=2)
    assert "W&B ran offline" in command("train", f"resume={folder}", "trusted=my_dqn", cwd=examples)
    assert 0 < record.read_info(folder).starts[-1].from_step < 80_000 and curve(folder) == curve(whole)
    assert (folder / record.MODEL).read_bytes() == (whole / record.MODEL).read_bytes()


def test_the_tutorial_works_as_written(environment, tmp_path):
    text = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    for name, content in re.findall(r"`(\S+)`:\n\n```(?:python|yaml)\n(.*?)```", text, re.DOTALL):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)

    def run(line):
        done = subprocess.run(line, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    sweep, look, play = re.findall(r"```sh\n(.*?)\n```", text, re.DOTALL)
    verdict = run(f"{sweep} budget=smoke tracker=none seed=0,1 max_seeds=2 eval.times=1")
    assert re.search(r"corner is \w+: .*95% interval", verdict)
    assert (tmp_path / re.search(r"`(\S+\.pdf)`", text)[1]).read_bytes().startswith(b"%PDF")
    assert "difference" in run(look)
    folder = min(tmp_path.glob("outputs/runs/corner-*"))
    assert record.read_metrics(folder)[-2]["reward/corner"] > 0
    assert f"Game over: score {record.read_games(folder)['score'].max():,} " in run(play)
