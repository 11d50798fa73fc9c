"""The rules on real runs. Each file in real_runs/ holds a command, then the metrics that rules read."""

import json
from pathlib import Path

import pytest

from twenty48.reports.diagnosis import diagnose

REAL = Path(__file__).parent / "real_runs"
FAULTS = {
    "runE": {"the critic explains nothing"},
    "high_rate": {"KL is running away"},
    "no_clipping": {"KL is running away", "entropy has collapsed"},
    "cosine_to_zero": {"the schedule ran out early"},
    "dagger_unturned": {"play falls while agreement holds"},
}


def load(name):
    header, *rows = map(json.loads, (REAL / f"{name}.jsonl").read_text().splitlines())
    return rows, header["steps"]


def names(rows, steps):
    return {finding.name for finding in diagnose(rows, steps)}


@pytest.mark.parametrize("name", sorted({path.stem for path in REAL.glob("*.jsonl")} | set(FAULTS)))
def test_a_run_ends_with_its_faults_and_never_shows_another(name):
    rows, steps = load(name)
    assert names(rows, steps) == FAULTS.get(name, set())
    for length in range(len(rows)):
        assert names(rows[:length], steps) <= FAULTS.get(name, set())


def test_a_blind_critic_is_named_early_with_evidence_and_a_setting():
    rows, steps = load("runE")
    (finding,) = diagnose(rows[: len(rows) // 3], steps)
    assert "Explained variance is 0.00 at step 65,536" in finding.evidence
    assert "vecnormalize=on" in finding.advice


def test_one_odd_update_raises_no_alarm():
    rows, steps = load("runD")
    rows[-1] |= {"train/approx_kl": 9, "train/entropy": 0, "train/explained_variance": float("nan")}
    assert not diagnose(rows, steps)
