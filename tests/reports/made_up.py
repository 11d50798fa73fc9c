"""Run folders with made-up numbers, written in the stored formats."""

import itertools
import json
from pathlib import Path

import numpy as np

import twenty48
from twenty48.storage import record
from twenty48.storage.files import write_json, write_text
from twenty48.storage.study import Analysis, ArmRecord, Study, SweepRecord, record_study

PPO = "twenty48.learners.ppo.learner.PPOLearner"
STUDENT = {"learner._target_": "twenty48.learners.distill.learner.DistillLearner"}


def write_run(
    root: Path,
    exp: str,
    seed: int,
    score: float | None,
    *,
    settings: dict | None = None,
    status: str = "finished",
    budget: str = "quick",
    steps: int = 100_000,
    rows: int = 12,
    time: str = "2026-01-01T00:00:00",
    command: str = "python -m twenty48.train -m +study=demo",
    error: str | None = None,
    evaluation: dict | None = None,
    **info,
) -> Path:
    folder = root / f"run{len(list(root.glob('run*')))}"
    folder.mkdir(parents=True)
    settings = {"learner._target_": PPO, "steps": steps} | (settings or {"variant": exp})
    start = record.Start(
        time=time, command=command, from_step=0, code="c0de", versions={}, hardware={"cpu": "Z80", "cores": 2}
    )
    defaults = {
        "id": folder.name,
        "study": None,
        "baseline": None,
        "question": "",
        "notes": "",
        "code": "c0de",
        "eval": {"games": 1000, "first_seed": 0},
    }
    run = record.RunInfo(exp=exp, seed=seed, settings=settings, starts=[start], **defaults | info)
    done, student = status == "finished", settings["learner._target_"] == STUDENT["learner._target_"]
    level = score or 1000
    result = record.Result(
        status=status,
        exp=exp,
        seed=seed,
        budget=budget,
        steps=steps if done else 0,
        train_seconds=30 + seed,
        cpu_seconds=20 + seed,
        score_mean=score if done else None,
        evaluation={"score_mean": score, "games": 1000, **(evaluation or {})}
        | {f"tile_{t}": min(1, level / t / 20) ** 2 for t in (512, 1024, 2048)}
        if done
        else {},
        summary=_student_summary(seed) if student and done else {},
        error=error,
    )
    write_json(folder / record.RUN, "run", run.model_dump())
    write_json(folder / record.RESULT, "result", result.model_dump())
    shares = np.arange(1, (rows if done else rows // 2) + 1) / rows
    lines = (json.dumps(_metrics(share, steps, level, seed, student)) + "\n" for share in shares.tolist())
    write_text(folder / record.METRICS, "".join(lines))
    return folder


def compared(folders, baseline=None):
    return twenty48.results(folders).comparison(baseline)


def write_arm(root: Path, exp: str, scores: list[float], **options) -> list[Path]:
    return [write_run(root, exp, seed, score, **options) for seed, score in enumerate(scores)]


def _metrics(share: float, steps: int, level: float, seed: int, student: bool) -> dict[str, float]:
    row = {"global_step": round(share * steps), "train_seconds": share * (30 + seed)}
    row |= {"cpu_seconds": share * (20 + seed), "eval/score": level * share**0.5}
    row |= {"play/score": 0.9 * level * share**0.5, "train/learning_rate": 3e-4}
    if student:
        return row | {"heldout/agreement": 0.5 + 0.3 * share, "heldout/ece": 0.1 / (1 + share + seed)}
    critic = {"value_loss": level / 100 / share, "explained_variance": 0.8 * share**0.2}
    return row | {
        f"train/{k}": v for k, v in (critic | {"entropy": 1.2 - share / 2, "approx_kl": 0.01}).items()
    }


def _student_summary(seed: int) -> dict:
    # Seed 0 has 10 boards in each of two bins, and seed 1 has 20.
    bins = {
        "confidence": [0, 0.5, 0.9],
        "accuracy": [0, 0.4 + 0.3 * seed, 0.8],
        "count": [0, *[10 * seed + 10] * 2],
    }
    boards = {"agreement": 0.7, "confidence": 0.75, "ece": 0.05, "phases": {"late": {"ece": 0.125}}}
    return {"parameters": 189_000, "latency_ms": 0.1, "heldout": boards | {"reliability": bins}}


def write_sweep(root: Path, cells: list[dict], scores, *, baseline: int = 0, name=None, **analysis) -> Path:
    """A study with an arm for each dict of typed values. `scores(cell)` gives one for each seed, or None."""
    arms = []
    for number, cell in enumerate(cells):
        settings = {f"derived.{key}": value for key, value in cell.items()}
        runs = []
        for seed, score in enumerate(scores(cell)):
            status = "failed" if score is None else "finished"
            runs.append(
                write_run(root / "runs" / str(number), "runD", seed, score, settings=settings, status=status)
            )
        choice = {"exp": "runD"} | {key: str(value) for key, value in cell.items()}
        played = record.Evaluation(games=1000, first_seed=0)
        arms.append(
            ArmRecord(
                id=str(number),
                code="",
                choices=[choice],
                budget="quick",
                notes="",
                eval=played,
                runs=dict(enumerate(runs)),
            )
        )
    sweep = SweepRecord(arms=arms, analysis=Analysis(**analysis), baseline=baseline, baseline_name=name)
    study = Study(name="demo", question="", sweeps=[sweep])
    record_study(root / "demo", study)
    return root / "demo"


def grid(**levels) -> list[dict]:
    return [dict(zip(levels, cell, strict=True)) for cell in itertools.product(*levels.values())]
