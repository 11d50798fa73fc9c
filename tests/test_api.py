"""twenty48.sweep, results and load."""

import json
import subprocess
import sys

import pytest

import twenty48
from tests.reports.made_up import write_arm, write_run

SCRIPT = """
import json, logging, os, pathlib, random, signal, sys, threading
import hydra, psutil, twenty48
from hydra.core.global_hydra import GlobalHydra

def process():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    state = [os.getcwd(), dict(os.environ), list(sys.path), list(sys.argv), random.getstate()]
    others = [psutil.Process().children(), threading.active_count(), list(logging.root.handlers)]
    return [handlers, state, others, GlobalHydra.instance().is_initialized(), "torch" in sys.modules]

def sweep(depth):
    pathlib.Path("ideas.py").write_text(
        f"import twenty48\\nclass Mine(twenty48.Learner):\\n uses_torch = False\\n"
        f" def advance(self): self.steps += 1; return dict(depth={depth})\\n"
        " def save(self): from twenty48.evaluation.loading import save_model; import numpy;"
        " save_model(self.folder, 'ideas.load', twenty48.Settings(), dict(a=numpy.zeros(1)))\\n"
        "def load(spec, arrays): return twenty48.load('greedy')"
    )
    return twenty48.sweep("learner=mine", "seed=0,1", "tracker=none", "eval.games=3", config_dir="conf")

twenty48.results, twenty48.Results
before = process()
first, again, edited = sweep(1), sweep(1), sweep(20)
with twenty48.initialize("conf"):
    config = hydra.compose("train", ["learner=mine", "tracker=none", "eval.games=3"], return_hydra_config=True)
composed = twenty48.sweep(config, config_dir="conf")
try:
    twenty48.sweep("stpes=5")
except twenty48.InputError as error:
    refusal = str(error)
print(json.dumps({
    "untouched": process() == before,
    "ids": [found.runs["id"].tolist() for found in (first, again, edited, composed)],
    "depths": edited.curves["depth"].dropna().tolist(),
    "refusal": refusal,
}))
"""


def test_sweeps_in_a_plain_script_see_edits_and_leave_the_process_as_it_was(write):
    write("conf/learner/mine.yaml", "learner: {_target_: ideas.Mine}\nsteps: 2")
    done = subprocess.run([sys.executable, write("script.py", SCRIPT)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout.splitlines()[-1])
    first, again, edited, composed = found["ids"]
    assert found["untouched"] and found["refusal"] == "unknown key stpes" and found["depths"] == [20] * 4
    assert first == again and not {*first} & {*edited} and composed == edited[:1]


def test_a_module_that_sweeps_as_it_is_imported_is_refused(write, capsys):
    """Output that is captured, as in a notebook, still gets what the sweep prints."""
    write("ideas.py", "import twenty48\nprint('imported')\ntwenty48.sweep('+exp=runD')")
    with pytest.raises(twenty48.InputError, match="move the call to another file"):
        twenty48.sweep("learner._target_=ideas.Mine")
    assert capsys.readouterr().out == "imported\n"


def test_results_as_frames(tmp_path):
    for gamma, scores in {0.9: [100, 110, 120], 0.99: [200, 210, 220]}.items():
        write_arm(tmp_path, "runD", scores, settings={"ppo.gamma": gamma, "ppo.n_envs": 8})
    write_run(tmp_path, "runD", 3, None, settings={"ppo.gamma": 0.9, "ppo.n_envs": 8}, status="failed")
    found = twenty48.results(tmp_path)
    assert found.runs.groupby("ppo.gamma")["score_mean"].mean().to_dict() == {0.9: 110, 0.99: 210}
    assert len(found.runs) == 7 and "ppo.n_envs" not in found.runs
    assert len(found.curves) == 6 * 12 + 6
    assert (
        found.curves.merge(found.runs[["id", "ppo.gamma"]]).groupby("ppo.gamma")["play/score"].max()[0.99]
        == 198
    )

    (row,) = found.compare(baseline="ppo.gamma=0.99").to_dict("records")
    assert (row["arm"], row["difference"], row["verdict"]) == ("runD ppo.gamma=0.9", -100, "lower")
    assert (row["low"], row["high"]) == pytest.approx((-122.67, -77.33), abs=0.01)
    assert found.compare(metric="train_score")["difference"].tolist() == pytest.approx([90])
    with pytest.raises(twenty48.InputError, match=r"metric=luck.*score_mean"):
        found.compare(metric="luck")
