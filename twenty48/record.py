"""The files of a run folder, and how to read them."""

import csv
import json
from pathlib import Path
from typing import Any, Literal

import numpy as np

from twenty48.config.base import Settings, checked
from twenty48.errors import InputError
from twenty48.storage import read_json

RUN = "run.json"
RESULT = "result.json"
CONFIG = "config.yaml"
METRICS = "metrics.jsonl"
CHECKPOINT = "checkpoint.safetensors"
GAMES = "games.csv"
MODEL = "model.safetensors"
MODEL_SPEC = "model.json"
DATASET = "dataset.json"
LOG = "log.txt"

GAME_COLUMNS = ("seed", "score", "max_tile", "moves")

Status = Literal["running", "interrupted", "failed", "finished"]


class Start(Settings):
    """One process's share of a run."""

    time: str
    command: str
    from_step: int
    code: str
    versions: dict[str, str]
    hardware: dict[str, str | int]
    note: str = ""


class RunInfo(Settings):
    """run.json: what was trained. Runs are seeds of one arm when `settings` and `code` are equal."""

    id: str  # also the W&B run's id
    exp: str
    seed: int
    study: str | None
    baseline: str | None
    question: str
    notes: str
    settings: dict[str, Any]  # dotted keys, without the seed and the operational keys
    code: str
    starts: list[Start]


class Result(Settings):
    """result.json: how far the run has come. The score is null until it has finished, and for datasets."""

    status: Status
    exp: str
    seed: int
    budget: str
    steps: int = 0
    train_seconds: float = 0
    checkpoint_seconds: float = 0
    score_mean: float | None = None
    evaluation: dict[str, float | None] = {}  # noqa: RUF012 (pydantic copies defaults)
    summary: dict[str, Any] = {}  # noqa: RUF012
    error: str | None = None


def read_info(folder: Path) -> RunInfo:
    return checked(RunInfo, read_json(folder / RUN, "run"), origin=folder / RUN)


def read_result(folder: Path) -> Result:
    return checked(Result, read_json(folder / RESULT, "result"), origin=folder / RESULT)


def read_metrics(folder: Path) -> list[dict[str, float]]:
    """Rows with `global_step`, `train_seconds` and the learner's metrics. Not every row has every metric."""
    path = folder / METRICS
    # What follows the last newline is a row still being written.
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    try:
        return json.loads(b"[" + b",".join(lines) + b"]")
    except ValueError:
        raise InputError(f"{path} is damaged") from None


def read_games(folder: Path) -> dict[str, np.ndarray]:
    """The columns of games.csv."""
    path = folder / GAMES
    try:
        rows = list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
        return {name: np.array([int(row[name]) for row in rows], np.int64) for name in GAME_COLUMNS}
    except (OSError, ValueError, KeyError, TypeError, OverflowError):
        raise InputError(f"{path} is missing or damaged: it needs {','.join(GAME_COLUMNS)}") from None


def flatten(tree: dict[str, Any], separator: str = ".") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat |= {f"{key}{separator}{inner}": leaf for inner, leaf in flatten(value, separator).items()}
        else:
            flat[key] = value
    return flat
