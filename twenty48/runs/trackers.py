"""Trackers mirror the run folder. None of their failures reaches the run."""

import math
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, Self

from twenty48.core.interrupt import Interrupted
from twenty48.core.settings import flatten
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.games import Games
from twenty48.learners.base import Metrics
from twenty48.learners.settings import RunConfig
from twenty48.runs.folder import RunFolder
from twenty48.storage import record

Played = tuple[Agent, Games]

_LARGEST_UPLOAD = 200 * 10**6  # bytes: networks go to W&B, a teacher's tables stay on disk


class Tracker(Protocol):
    def log(self, row: Metrics) -> None: ...
    def conclude(self, numbers: dict[str, float], played: Played | None) -> None: ...
    def close(self, succeeded: bool) -> None: ...


def wandb_mode(requested: str) -> str:
    """Online only for a user who is logged in. Finding that out needs no network and asks no question."""
    if requested != "auto":
        return requested
    if mode := os.environ.get("WANDB_MODE"):
        return mode
    import wandb
    from wandb.sdk.lib import wbauth

    settings = wandb.setup().settings
    if settings.mode != "online":  # `wandb offline` or `wandb disabled`
        return settings.mode
    known = settings.api_key or settings.identity_token_file or wbauth.read_netrc_auth(host=settings.base_url)
    return "online" if known else "offline"


class WandB:
    def __init__(self, config: RunConfig, folder: RunFolder) -> None:
        os.environ.setdefault("WANDB_SILENT", "true")
        import wandb

        self._folder, info = folder, folder.info
        self._run = wandb.init(
            project=config.tracker.project,
            entity=config.tracker.entity,
            dir=config.output_dir,  # one folder for all runs: `wandb sync` does not look in subfolders
            id=info.id,
            resume="allow",
            reinit="create_new",
            name=f"{info.exp}-seed{info.seed}",
            group=info.study or info.exp,
            job_type=info.exp,
            notes=config.notes or None,
            config=config.model_dump(mode="json"),
            mode=wandb_mode(config.tracker.mode),  # type: ignore[arg-type]
            settings=wandb.Settings(console="off", init_timeout=20, finish_timeout=60),
        )
        # Not `log(step=)`, which drops rows after a resume.
        self._run.define_metric("*", step_metric="global_step")

    def log(self, row: Metrics) -> None:
        self._run.log(row)

    def conclude(self, numbers: dict[str, float], played: Played | None) -> None:
        import wandb

        self._run.summary.update(numbers)
        if not played:
            return
        path = self._folder.path
        if (path / record.MODEL).stat().st_size <= _LARGEST_UPLOAD:
            model = wandb.Artifact(f"model-{self._folder.info.id}", "model")
            for name in (record.MODEL, record.MODEL_SPEC, record.GAMES):
                model.add_file(str(path / name), skip_cache=True, policy="immutable")
            self._run.log_artifact(model)

        from twenty48.evaluation.replay import write_median_gif

        with tempfile.TemporaryDirectory() as scratch:
            write_median_gif(*played, gif := Path(scratch) / "median.gif")
            self._run.summary["median_game"] = wandb.Video(str(gif), format="gif")

    def close(self, succeeded: bool) -> None:
        self._run.finish(exit_code=0 if succeeded else 1)


class TensorBoard:
    def __init__(self, config: RunConfig, folder: RunFolder) -> None:
        from torch.utils.tensorboard import SummaryWriter

        self._folder = folder
        self._writer = SummaryWriter(folder.path / "tensorboard")

    def log(self, row: Metrics) -> None:
        for name, value in row.items():
            self._writer.add_scalar(name, value, row["global_step"])

    def conclude(self, numbers: dict[str, float], played: Played | None) -> None:
        self.log({**numbers, "global_step": self._folder.result.steps})

    def close(self, succeeded: bool) -> None:
        self._writer.close()


_TRACKERS: dict[str, Callable[[RunConfig, RunFolder], Tracker]] = {"wandb": WandB, "tensorboard": TensorBoard}


class SafeTracker:
    """The run's tracker, if it has one that works."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self._tracker: Tracker | None = None
        self._mirrored_step = -1.0
        self._warned = False

    def start(self, config: RunConfig, mirrored_step: float) -> None:
        """Rows up to `mirrored_step` were sent before a kill. Training repeats them, the tracker must not."""
        if config.tracker.name not in _TRACKERS:
            return
        self._tracker = self._safely(_TRACKERS[config.tracker.name], config, self._folder)
        if (
            self._folder.job.extends
            and mirrored_step < math.inf
            and self._folder.info.starts[-2].note != self._folder.job.note
        ):
            for row in record.read_metrics(self._folder.path):  # an extension is a new run with an old past
                self.log(row)
        self._mirrored_step = mirrored_step

    def log(self, row: Metrics) -> None:
        if self._tracker and row["global_step"] > self._mirrored_step:
            self._safely(self._tracker.log, row)

    def conclude(self, played: Played | None) -> None:
        result = self._folder.result
        values = flatten({"eval": result.evaluation, "final": result.summary}, "/")
        if self._tracker:
            numbers = {name: value for name, value in values.items() if isinstance(value, int | float)}
            with suppress(Interrupted):  # the run is finished, whatever becomes of its replay
                self._safely(self._tracker.conclude, numbers, played)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._tracker:
            self._safely(self._tracker.close, self._folder.result.status == "finished")

    def _safely(self, call: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return call(*arguments)
        except Exception as error:
            if not self._warned:
                print(
                    f"warning: the tracker failed, but the run folder has everything: {error!r}",
                    file=sys.stderr,
                )
            self._warned = True
            return None
