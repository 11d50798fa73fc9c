"""What W&B gets of a run's folder, and of a report's: in training and in a later sync alike."""

import glob
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from twenty48.core.settings import flatten, number_or_text
from twenty48.learners.settings import Tracker
from twenty48.runs.wandb_session import Session, destination
from twenty48.storage import record
from twenty48.storage.files import read_yaml
from twenty48.storage.upload import Upload, new_id, read_upload


def run_upload(
    folder: Path, tracker: Tracker, factors: Mapping[str, str], agents_run: Mapping[str, str]
) -> Upload:
    """A run that is in W&B stays where it is, unless it is sent elsewhere by name."""
    earlier = read_upload(folder) or Upload(id=record.read_info(folder).id, project=None, entity=None)
    os.environ.update(agents_run)
    changes = {key: each for key, each in destination(tracker.project, tracker.entity).items() if each}
    changes["weights"] = tracker.weights
    if factors:
        columns = {key.replace(".", "_"): number_or_text(text) for key, text in factors.items()}
        changes["config"] = {"factors": columns}
    if (given := agents_run.get("WANDB_RUN_ID", earlier.id)) != earlier.id:
        changes |= {"id": given, "url": None}
    return earlier.model_copy(update=changes)


def final_numbers(result: record.Result) -> dict[str, float]:
    values = flatten({"eval": result.evaluation, "final": result.summary}, "/")
    return {name: value for name, value in values.items() if isinstance(value, int | float)}


class RunCopy:
    """Row n of the metrics is W&B's step n, so the server's last step says which rows it lacks."""

    def __init__(
        self, folder: Path, upload: Upload, mode: str, local: Path, mirrored_step: float = -1
    ) -> None:
        import wandb

        info = record.read_info(folder)
        self._folder, self._weights, self._rows = folder.absolute(), upload.weights, 0
        session = partial(
            Session,
            folder,
            mode=mode,
            dir=local,  # one folder for all runs: `wandb leet` does not look in subfolders
            name=f"{info.exp}-seed{info.seed}",
            group=info.study or info.exp,
            job_type=info.exp,
            notes=info.notes or None,
            config=read_yaml(folder / record.CONFIG, "config") | upload.config,
        )
        is_given = upload.id != info.id and not upload.url  # as by WANDB_RUN_ID
        try:
            self._session = session(upload, resume="never" if is_given else "allow")
        except wandb.errors.UsageError:
            if not is_given:
                raise
            self._session = session(upload.model_copy(update={"id": info.id}))  # that id is another run's
        self._run = self._session.run
        self._run.define_metric("*", step_metric="global_step")
        self._first_lacking = self._run.step if self._session.is_online else 0
        self._mirrored_step = -1 if self._session.is_online else mirrored_step

    def log(self, row: dict[str, float]) -> None:
        if self._rows >= self._first_lacking and row["global_step"] > self._mirrored_step:
            self._run.log(row, step=self._rows, commit=True)
        self._rows += 1

    def conclude(self, result: record.Result) -> None:
        import wandb

        self._run.summary.update(final_numbers(result))
        if (gif := self._folder / record.MEDIAN_GAME).exists():
            self._run.summary["median_game"] = wandb.Video(str(gif), format="gif")
        if self._weights and result.evaluations:
            for name in (record.MODEL, record.MODEL_SPEC):
                self._run.save(glob.escape(str(self._folder / name)), self._folder, "now")

    def close(self, succeeded: bool) -> bool:
        return self._session.close(succeeded)


def send_run(folder: Path, upload: Upload, local: Path, mode: str = "online") -> bool:
    copy, result = RunCopy(folder, upload, mode, local), record.read_result(folder)
    try:
        for row in record.read_metrics(folder):
            copy.log(row)
        copy.conclude(result)
    finally:
        is_sent = copy.close(result.status == "finished")
    return is_sent


def report_upload(folder: Path, tracker: Tracker, study: str, summary: dict[str, Any]) -> Upload:
    """Each report is a W&B run of its own, because the next one may lack some of its arms and figures."""
    earlier = read_upload(folder)
    if earlier and earlier.summary == summary:
        return earlier
    where = destination(tracker.project, tracker.entity)
    return Upload(id=new_id(), config={"report_of": study}, summary=summary, **where)


def send_report(folder: Path, upload: Upload, local: Path) -> bool:
    import wandb

    study = upload.config["report_of"]
    names = {"name": f"{study}-report", "group": study, "job_type": "report"}
    session = Session(folder, upload, "online", dir=local, config=upload.config, **names)
    try:
        figures = {f"figures/{path.stem}": wandb.Image(str(path)) for path in sorted(folder.glob("*.png"))}
        session.run.summary.update(upload.summary | figures)
    finally:
        is_sent = session.close()
    return is_sent
