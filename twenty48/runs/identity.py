"""What makes a run the run that it is: its settings in use, its seed, its code, and its inputs' content."""

from pathlib import Path

from twenty48.core.errors import InputError
from twenty48.core.names import dotted_path
from twenty48.core.parts import targets
from twenty48.core.sources import digest, is_ours, source_digests
from twenty48.evaluation.loading import load_agent, model_tables
from twenty48.storage import record
from twenty48.storage.files import file_digest, read_arrays, read_json

# Keys that say where and how a run is carried out, but not what it learns.
OPERATIONAL = ("notes", "threads", "device", "output_dir", "tracker", "checkpoint_seconds")
# Keys that say what it is called, and how it is scored.
DESCRIPTIVE = ("exp", "study", "budget", "eval", "judge")

_PLAYING = "twenty48.evaluation.games.play_games"


def model_targets(folder: Path) -> list[str]:
    """The code that plays a stored model."""
    return [dotted_path(target) for target in targets(read_json(folder / record.MODEL_SPEC, "model"))]


def content(folder: Path, kind: str) -> str:
    """A label of an input that changes when its content does. A manifest has its shards' checksums."""
    if kind in ("dataset", "table"):
        return f"{kind}@{file_digest(folder / record.PRODUCTS[kind])}"
    return f"model@{file_digest(folder / record.MODEL)}.{file_digest(folder / record.MODEL_SPEC)[:6]}"


def agent_digest(folder: Path, weights: str) -> str:
    """Of all that decides an evaluation's games but their seeds."""
    code = source_digests([_PLAYING, *model_targets(folder)])
    return digest(weights, file_digest(folder / record.MODEL_SPEC), code)


def product(folder: Path) -> Path:
    """The file whose digest a finished run records."""
    paths = [folder / name for name in record.PRODUCTS.values()]
    return next(filter(Path.exists, paths), folder / record.MODEL)


def require_whole(folder: Path, result: record.Result) -> None:
    """Refuse a finished run that has lost some of its product, or whose model plays differently now."""
    try:
        path = product(folder)
        if not path.exists():
            name = record.MODEL if result.evaluations else f"{record.DATASET} or {record.TABLE}"
            raise InputError(f"{name} is missing from {folder}")
        if not file_digest(path).startswith(result.weights):
            raise InputError(f"{path} is damaged: it is not what the run saved")
        if path.name == record.MODEL:
            model_tables(folder)
            if not all(map(is_ours, model_targets(folder))):
                load_agent(folder)  # which checks its answers
        elif path.name == record.DATASET:
            for shard in read_json(path, "dataset")["shards"]:
                read_arrays(folder / shard["file"], "shard")
    except InputError as error:
        raise InputError(f"{error}. Restore it, or delete the folder to train anew") from None
