"""A run that is planned: what it trains, and in which folder."""

from pathlib import Path
from typing import Any

from twenty48.runs.identity import agent_digest
from twenty48.storage import record


class Job(record.Identity):
    values: dict[str, Any]  # the checked config, as JSON, with absolute paths
    portable_values: dict[str, Any]  # as in config.yaml
    evaluation: record.Evaluation
    targets: list[str]  # the dotted paths of its parts
    device: str  # `auto` only if a GPU would help
    memory: int  # bytes
    factors: dict[str, str]  # as they were typed
    folder: Path
    command: str
    trusted: list[str]
    python_path: list[str]
    working_folder: Path
    wandb_run: dict[str, str] = {}  # noqa: RUF012 (W&B's settings, for a run that `wandb agent` has made)
    accepts: bool = False  # its folder holds a run of earlier code, which the user accepts
    note: str = ""  # how it differs from a run that is trained from start to end
    extends: Path | None = None  # a finished run to start from

    def result(self) -> record.Result | None:
        return record.read_result(self.folder) if (self.folder / record.RESULT).exists() else None

    def scores(self, result: record.Result) -> dict[str, float | None] | None:
        """The summary of the evaluation that the job asks for, if the model as it now plays has had that."""
        scores = result.evaluations.get(self.evaluation.name)
        is_current = scores and agent_digest(self.folder, result.weights).startswith(scores.agent)
        return scores.summary if scores and is_current else None

    def status(self) -> record.Status | None:
        """A trained model's job is finished only once it has been evaluated as the job asks."""
        if not (result := self.result()):
            return None
        if result.status == "finished" and result.evaluations and not self.scores(result):
            return "failed" if result.error else "interrupted"
        return result.status

    def shown(self) -> Path:
        return shortened(self.folder)


def seconds_left(steps: int, seconds: float | None, so_far: record.Result | None) -> float | None:
    """As far as a run's own length and progress tell."""
    if seconds:
        return max(0, seconds - (so_far.cpu_seconds if so_far else 0))
    if so_far and so_far.steps:
        return max(0, so_far.cpu_seconds * (steps / so_far.steps - 1))
    return None


def shortened(path: Path) -> Path:
    """As the user would type it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
