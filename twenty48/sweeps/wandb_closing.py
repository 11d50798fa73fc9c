"""What a sweep still has to tell W&B at its end, and what it says of W&B."""

import os
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from twenty48.core.errors import InputError
from twenty48.learners.settings import RunConfig, Tracker
from twenty48.reports.comparison import Comparison
from twenty48.reports.text import counted, plain
from twenty48.reports.verdict import verdict
from twenty48.runs import wandb_copies
from twenty48.runs.job import Job, shortened
from twenty48.runs.wandb_session import destination, wandb_mode
from twenty48.storage.locks import locked
from twenty48.storage.upload import Upload, new_id, read_upload, write_upload


def log_report(folder: Path, comparisons: list[Comparison], config: RunConfig) -> None:
    runs = [run for comparison in comparisons for run in comparison.runs]
    verdicts = [
        {
            "of": f"{each.name} ({comparison.game})" if comparisons[1:] else each.name,
            "verdict": each.verdict,
            "difference": each.value,
            "interval": [*(each.interval or ())],
        }
        for comparison in comparisons
        for each in comparison.outcomes
    ]
    summary = {"verdict": "\n".join(verdict(*comparisons).lines()), "verdicts": verdicts}
    study = config.study.name if config.study else comparisons[0].context.title
    is_enabled = config.tracker.mode != "auto" or os.environ.get("WANDB_MODE") != "disabled"
    wanted = is_enabled and any(each.wanted for each in _uploads(run.folder for run in runs if run.folder))
    upload = read_upload(folder)
    # Each report is a W&B run of its own, because the next one may lack some of its arms and figures.
    if not upload or upload.summary != summary:
        where = destination(config.tracker.project, config.tracker.entity)
        upload = Upload(id=new_id(), config={"report_of": study}, summary=summary, **where)
    write_upload(folder, upload := upload.model_copy(update={"wanted": wanted}))
    # W&B is slow to import, and the runs know whether it was reached.
    was_online = any(run.url for run in runs)
    if wanted and was_online and not upload.is_sent and wandb_mode(config.tracker.mode) == "online":
        with suppress(Exception):  # wandb.json says that it is unsent
            wandb_copies.send_report(folder, upload, config.output_dir)
    if (now := read_upload(folder)) and now.url:
        print(f"In W&B: {now.url}")


def catch_up(job: Job) -> bool:
    """For a run that was trained before: `wandb agent` waits for it, or its weights are wanted now."""
    tracker, output_dir = Tracker(**job.values["tracker"]), Path(job.values["output_dir"])
    lacks_weights = tracker.weights and not any(each.weights for each in _uploads([job.folder]))
    if tracker.name != "wandb" or not (job.wandb_run or lacks_weights) or job.status() != "finished":
        return False
    with locked(job.folder), suppress(Exception):  # wandb.json says that it is unsent
        upload = wandb_copies.run_upload(job.folder, tracker, job.factors, job.wandb_run)
        wandb_copies.RunCopy(job.folder, upload, wandb_mode(tracker.mode), output_dir).close()
    return True


def _uploads(folders: Iterable[Path]) -> Iterator[Upload]:
    for folder in folders:
        with suppress(InputError):
            if upload := read_upload(folder):
                yield upload


def print_state(folders: Iterable[Path], output_dir: Path) -> None:
    unsent = [upload for upload in _uploads(folders) if upload.wanted and not upload.is_sent]
    place = shortened(output_dir)
    command = "python -m twenty48.sync"
    if place != Path("outputs"):
        command += " " + shlex.quote(f"runs={place}")
    if missed := sum(upload.tried_online for upload in unsent):
        warning = f"warning: W&B did not get all of {counted(missed, 'record')}. To send the rest: {command}"
        print(plain(warning), file=sys.stderr)
    elif any(not upload.summary for upload in unsent):
        view = f"WANDB_MODE=offline wandb leet {shlex.quote(str(place / 'wandb'))}"
        print(f"W&B ran offline.\n  View:   {view}\n  Upload: wandb login && {command}")
