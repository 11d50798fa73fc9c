"""The files of a run folder, and how to read them."""

import csv
import json
from pathlib import Path
from typing import Any, Literal

import numpy as np

from twenty48.core.answers import Answers, agree
from twenty48.core.settings import Fraction, GameCount, Settings, Whole, checked, flatten
from twenty48.core.sources import digest
from twenty48.storage.files import read_json, read_yaml, refusing
from twenty48.storage.judgement import Judgement

RUN = "run.json"
RESULT = "result.json"
CONFIG = "config.yaml"
METRICS = "metrics.jsonl"
CHECKPOINT = "checkpoint.safetensors"
GAMES = "games.csv"
MODEL = "model.safetensors"
MODEL_SPEC = "model.json"
DATASET = "dataset.json"
TABLE = "table.safetensors"
MODEL_TABLE = "table-{}.safetensors"  # those that a model plays with, by number
LOG = "log.txt"
MEDIAN_GAME = "median.gif"
TENSORBOARD = "tensorboard"
KEPT = "kept"  # a folder with the models of eval.keep, each under its step
SOURCE = "source"  # a folder with the user's files, under the `code` of each start

_MODEL_FILES = (MODEL, MODEL_SPEC, MODEL_TABLE.format("*"))
# What is a finished run's own, and no part of a run that extends it.
OUTCOME = (RUN, RESULT, "games*.csv", *_MODEL_FILES, LOG, MEDIAN_GAME, TENSORBOARD)
# The file that each kind of run makes.
PRODUCTS = {"dataset": DATASET, "table": TABLE, "model": MODEL}

GAME_COLUMNS = ("seed", "score", "max_tile", "moves")

Status = Literal["running", "interrupted", "failed", "finished"]
Clock = Literal["cpu", "wall"]


class Start(Settings):
    """One process's share of a run."""

    time: str
    command: str
    from_step: int
    code: str
    versions: dict[str, str]
    hardware: dict[str, str | int]
    note: str = ""


class Input(Settings):
    """A folder that a run reads."""

    content: str  # how its digest begins
    typed: str | None = None  # where the user said that it is, in case the run has been moved without it
    # For an input that a recipe has made with the run's own seed:
    recipe: str | None = None  # a label of the settings and code that made it, which is equal for all seeds
    fixed: list[str] = []  # noqa: RUF012 (the fixed inputs that it was made from)


def with_recipes(settings: dict[str, Any], inputs: dict[str, Input]) -> dict[str, Any]:
    """A run's settings as the other seeds of its arm have them too."""
    return settings | {key: each.recipe for key, each in inputs.items() if each.recipe}


def fixed_inputs(settings: dict[str, Any], inputs: dict[str, Input]) -> set[str]:
    """The inputs, at any depth, that do not vary with the seed. A table is exact, and does not count."""
    found = {value for value in settings.values() if str(value).startswith(("http://", "https://"))}
    for key, each in inputs.items():
        found.update(each.fixed if each.recipe else [str(settings.get(key))])
    return {label for label in found if not label.startswith("table@")}


class Evaluation(Settings):
    """Games on consecutive seeds, and what is measured of them."""

    games: GameCount
    first_seed: Whole
    four_chance: Fraction | None = None  # if it is not that of the run's own game
    metrics: dict[str, str] = {}  # noqa: RUF012 (the digest of each of the user's own)
    judge: str | None = None  # what it is, and its digest

    @property
    def settings(self) -> dict[str, Any]:
        given = self.model_dump(exclude={"four_chance"}, exclude_defaults=True)
        odds = {} if self.four_chance is None else {"four_chance": self.four_chance}
        return flatten({"eval": given | {"game": odds}})

    @property
    def name(self) -> str:
        others = self.model_dump(exclude={"games", "first_seed"}, exclude_defaults=True)
        return f"{self.first_seed}+{self.games}" + (f"-{digest(others)}" if others else "")

    def __hash__(self) -> int:
        return hash(self.name)


class Snapshot(Settings):
    """The code that a run uses. Runs of releases up to 0.4.0 have an empty one."""

    sources: dict[str, str] = {}  # noqa: RUF012 (each module's digest)
    answers: dict[str, Answers] = {}  # noqa: RUF012 (by a remote teacher's URL, or by TARGET#ARGUMENTS)

    @property
    def code(self) -> str:
        return digest(self.sources)

    def edited(self, other: Snapshot) -> list[str]:
        """The modules that both use, and that differ."""
        return [name for name, code in self.sources.items() if other.sources.get(name, code) != code]

    def answered_otherwise(self, other: Snapshot) -> list[str]:
        """The parts and remote teachers that both use, and whose answers differ."""
        return [
            name.partition("#")[0]
            for name, answers in self.answers.items()
            if not agree(answers, other.answers.get(name, answers))
        ]


class Acceptance(Settings):
    """The user has let a run of earlier code stand for one of later code."""

    time: str
    command: str
    earlier_code: str


class Identity(Settings):
    """What a run trains. Runs of one seed are the same if their settings, code and answers are."""

    settings: dict[str, Any]  # those in use, by dotted key, with inputs by their content
    code: str  # the snapshot's, after any others with which it was trained, each followed by a +
    snapshot: Snapshot = Snapshot()
    unit: str = "Steps"
    inputs: dict[str, Input] = {}  # noqa: RUF012 (pydantic copies defaults)


class RunInfo(Identity):
    """run.json."""

    id: str  # also the W&B run's id
    seed: int
    # These six are from the command that trained it. Other studies keep their own, in study.json.
    exp: str
    study: str | None
    baseline: str | None
    question: str
    notes: str
    eval: Evaluation
    accepted: list[Acceptance] = []  # noqa: RUF012
    starts: list[Start]


class Scores(Settings):
    eval: Evaluation
    agent: str  # how the digest of the model and of the code that played it begins
    summary: dict[str, float | None]
    judgement: Judgement | None = None


class Result(Settings):
    """result.json: how far the run has come. The score is null until it has finished, and for datasets."""

    status: Status
    exp: str
    seed: int
    budget: str
    steps: int = 0
    progress: float = 0  # from 0 to 1
    train_seconds: float = 0
    cpu_seconds: float = 0
    clock: Clock = "cpu"  # what cpu_seconds counts
    checkpoint_seconds: float = 0
    score_mean: float | None = None
    evaluation: dict[str, float | None] = {}  # noqa: RUF012 (the latest that was played)
    evaluations: dict[str, Scores] = {}  # noqa: RUF012 (all of them by name, the latest last)
    weights: str = ""  # how the digest of the model's weights, or of the dataset's manifest, begins
    parameters: int | None = None  # of the model
    summary: dict[str, Any] = {}  # noqa: RUF012
    error: str | None = None


def read_info(folder: Path) -> RunInfo:
    return checked(RunInfo, read_json(folder / RUN, "run"), origin=folder / RUN)


def read_result(folder: Path) -> Result:
    return checked(Result, read_json(folder / RESULT, "result"), origin=folder / RESULT)


def read_config(folder: Path) -> dict[str, Any]:
    """The config as stored: unchecked, without `output_dir`, and with paths from the run's folder."""
    return read_yaml(folder / CONFIG, "config")


def read_metrics(folder: Path) -> list[dict[str, float]]:
    """Rows with `global_step`, the seconds so far, and metrics. Not every row has every metric."""
    if not (path := folder / METRICS).exists():
        return []
    with refusing(path, "metrics"):
        # What follows the last newline is a row still being written.
        return json.loads(b"[" + b",".join(path.read_bytes().split(b"\n")[:-1]) + b"]")


def model_files(folder: Path) -> list[Path]:
    return [path for pattern in _MODEL_FILES for path in folder.glob(pattern)]


def kept_models(folder: Path) -> dict[int, Path]:
    """The folder of each, by its step."""
    return dict(sorted((int(path.name), path) for path in folder.glob(f"{KEPT}/*") if path.name.isdecimal()))


def named_games(folder: Path, evaluation: str) -> Path:
    """Where an evaluation's games stay when a later one takes games.csv."""
    return folder / f"games-{evaluation}.csv"


def read_games(folder: Path, evaluation: str | None = None) -> dict[str, np.ndarray]:
    """The columns of the named evaluation's games, or of the latest."""
    path = folder / GAMES
    if evaluation and (named := named_games(folder, evaluation)).exists():
        path = named
    with refusing(path, "games"):
        rows = list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
        return {name: np.array([int(row[name]) for row in rows], np.int64) for name in GAME_COLUMNS}
