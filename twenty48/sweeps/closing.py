"""What the train command says at its end."""

import shlex
import sys
from pathlib import Path

from twenty48 import interrupt, record
from twenty48.runs.job import Job


def close(asked: list[Job], worked_on: list[Job], multirun: bool) -> int:
    """Print the outcome, and return the exit code."""
    if interrupt.requested.is_set():
        print("Stopped. Run the same command again to continue from the checkpoints.", file=sys.stderr)
        return 130
    begun = [job.folder for job in asked if job.status()]
    if multirun and begun:
        from twenty48.analysis.report import report_runs

        report_runs(begun, begun[0].parent / "report")
    elif (result := asked[0].result()) and result.status == "finished":
        if result.evaluation:
            from twenty48.evaluation.scores import describe

            print(describe(result.evaluation))
        print(f"Run folder: {asked[0].folder}")
    if worked_on:
        _print_tracker_commands(worked_on)

    broken = [job for job in worked_on if job.status() != "finished"]
    for job in broken:
        result = job.result()
        cause = (result.error or f"it is {result.status}") if result else "it never started"
        log = job.folder / record.LOG
        print(f"error: {job.folder}: {cause}" + (f" (see {log})" if log.exists() else ""), file=sys.stderr)
    return 1 if broken else 0


def _print_tracker_commands(jobs: list[Job]) -> None:
    output_dir = Path(jobs[0].values["output_dir"])
    wandb = output_dir / "wandb"
    ids = [record.read_info(job.folder).id for job in jobs if job.status()]
    if any(any(wandb.glob(f"offline-run-*-{run_id}")) for run_id in ids):
        folder = shlex.quote(str(wandb))
        print(
            f"W&B ran offline.\n  View:   wandb leet {folder}\n  Upload: wandb login && wandb sync {folder}"
        )
    elif jobs[0].values["tracker"]["name"] == "tensorboard":
        print(f"View: tensorboard --logdir {shlex.quote(str(output_dir))}")
