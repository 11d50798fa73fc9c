"""The rules on real runs. Each file in real_runs/ holds a command, then the metrics that rules read."""

import json
import re
from dataclasses import replace
from pathlib import Path

import hydra
import pytest
from omegaconf import OmegaConf

import twenty48
from tests.reports.made_up import STUDENT, write_run
from twenty48.core.parts import imported
from twenty48.learners.report_spec import spec_of_learner
from twenty48.reports.diagnosis import diagnose
from twenty48.reports.folders import read_runs
from twenty48.storage import record

REAL = Path(__file__).parent / "real_runs"
FAULTS = {
    "runE": {"the critic explains nothing"},
    "high_rate": {"KL is running away"},
    "no_clipping": {"KL is running away", "entropy has collapsed"},
    "cosine_to_zero": {"the schedule ran out early"},
    "dagger_unturned": {"play falls while agreement holds"},
}


def load(name, root):
    header, *rows = (REAL / f"{name}.jsonl").read_text().splitlines(keepends=True)
    settings = STUDENT if name.startswith("dagger") else None
    folder = write_run(
        root, name, 0, None, status="running", steps=json.loads(header)["steps"], settings=settings
    )
    (folder / record.METRICS).write_text("".join(rows))
    return read_runs([folder])[0][0]


def cut(run, rows):
    metrics = {key: values[:rows] for key, values in run.metrics.items()}
    return replace(run, metrics=metrics, steps=int(max(metrics["global_step"], default=0)))


def names(run):
    return {finding.name for finding in diagnose(run)}


@pytest.mark.parametrize("name", sorted({path.stem for path in REAL.glob("*.jsonl")} | set(FAULTS)))
def test_a_run_ends_with_its_faults_and_never_shows_another(name, tmp_path):
    run = load(name, tmp_path)
    assert names(run) == FAULTS.get(name, set())
    for rows in range(len(run.metrics["global_step"])):
        assert names(cut(run, rows)) <= FAULTS.get(name, set())


def test_a_blind_critic_is_named_early_with_evidence_and_a_setting(tmp_path):
    (finding,) = diagnose(cut(load("runE", tmp_path), 8))
    assert finding.evidence == "Explained variance is 0.00 at step 65,536."
    assert "vecnormalize=on" in finding.advice


def test_one_odd_update_raises_no_alarm(tmp_path):
    run = load("runD", tmp_path)
    for key, value in {"approx_kl": 9, "entropy": 0, "explained_variance": float("nan")}.items():
        run.metrics[f"train/{key}"][-1] = value
    assert not diagnose(run)


@pytest.mark.parametrize("arm", ["runD", "student"])
def test_advice_names_only_keys_that_exist(arm):
    with twenty48.initialize():
        config = hydra.compose("train", [f"+exp={arm}", "schedule=linear"])
    spec = spec_of_learner(imported(config.learner._target_))
    advice = " ".join(diagnosis.advice for diagnosis in spec.diagnoses.values())
    keys = re.findall(r"\b[a-z]+(?:[._][a-z]+)+", advice)
    assert keys and [key for key in keys if OmegaConf.select(config, key) is None] == []
