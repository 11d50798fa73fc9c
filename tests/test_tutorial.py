"""docs/tutorial.md, carried out in a copy of the project at the smoke budget."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from twenty48 import record

ROOT = Path(__file__).parent.parent


def test_the_tutorial_works_as_written(cache):
    # Always the same place, because Numba finds compiled kernels by their source file's path.
    copy = cache.mkdir("tutorial") / "project"
    shutil.rmtree(copy, ignore_errors=True)
    for name in ("twenty48", "conf"):
        shutil.copytree(ROOT / name, copy / name)
    text = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    for name, content in re.findall(r"`(\S+)`:\n\n```(?:python|yaml)\n(.*?)```", text, re.DOTALL):
        (copy / name).write_text(content)

    def run(command):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | {"PATH": path, "COLUMNS": "200"}
        done = subprocess.run(command, shell=True, cwd=copy, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    train, report, play = re.findall(r"```sh\n(.*?)\n```", text, re.DOTALL)
    verdict = run(f"{train} budget=smoke tracker=none")
    assert re.search(r"Against runD reward.corner=0, which scores [\d,]+ over 3 seeds", verdict)
    assert re.search(r"runD reward.corner=5 is \w+: .*95% interval", verdict)
    folders = sorted((copy / "outputs/corner").glob("runD-*"))
    assert sum(record.read_metrics(folder)[-1].get("reward/corner", 0) > 0 for folder in folders) == 3

    assert "Against runD reward.corner=5" in run(f"{report} replay_seconds=600")
    out = copy / "outputs/corner/report"
    assert len(list(csv.DictReader((out / "results.csv").read_text().splitlines()))) == 6
    assert (out / "report.html").read_text(encoding="utf-8").count("<option>runD reward.corner=") == 2

    assert f"Game over: score {record.read_games(folders[0])['score'].max():,} " in run(play)
