"""What W&B gets of a run's folder, and of a report's: in training and in a later sync alike."""

import glob
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from twenty48.core.errors import InputError
from twenty48.core.settings import checked, flatten, number_or_text
from twenty48.game.settings import STANDARD, game_of
from twenty48.learners.settings import Tracker
from twenty48.runs.wandb_session import Session, destination
from twenty48.storage import record
from twenty48.storage.locks import lock_if_free
from twenty48.storage.upload import Upload, read_upload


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
    return earlier.updated(**changes)


def final_numbers(result: record.Result) -> dict[str, float]:
    """Scores under other odds get names of their own, so that no chart pools them with the usual ones."""
    sections = {"final": result.summary}
    for scores in result.evaluations.values():  # the latest stands
        odds = scores.eval.four_chance
        sections["eval" if odds is None else f"eval_{100 * odds:g}_fours"] = scores.summary
    values = flatten(sections, "/")
    return {name: value for name, value in values.items() if isinstance(value, int | float)}


class RunCopy:
    """Sends the folder's rows that W&B lacks, then those that it is given, and at its close the result.

    Row n of the metrics is W&B's step n, so the server's last step says which rows it has.
    """

    def __init__(self, folder: Path, upload: Upload, mode: str, local: Path) -> None:
        import wandb

        info, rows = record.read_info(folder), record.read_metrics(folder)
        game = game_of(info.settings)
        self._folder, self._weights, self._step = folder.absolute(), upload.weights, 0
        session = partial(
            Session,
            folder,
            mode=mode,
            dir=local,  # one folder for all runs: `wandb leet` does not look in subfolders
            name=f"{info.exp}-seed{info.seed}",
            group=(info.study or info.exp) + ("" if game == STANDARD else f" on {game}"),
            job_type=info.exp,
            notes=info.notes or None,
            config=record.read_config(folder) | upload.config,
        )
        is_given = upload.id != info.id and not upload.url  # as by WANDB_RUN_ID
        try:
            self._session = session(upload, resume="never" if is_given else "allow")
        except wandb.errors.UsageError:
            if not is_given:
                raise
            self._session = session(upload.updated(id=info.id))  # that id is another run's
        self._run = self._session.run
        self._run.define_metric("*", step_metric="global_step")
        logged_offline = len(rows) if upload.wanted and not is_given else 0  # by earlier starts
        self._first_lacking = self._run.step if mode == "online" else logged_offline
        for row in rows:
            self.log(row)

    def log(self, row: dict[str, float]) -> None:
        if self._step >= self._first_lacking:
            self._run.log(row, step=self._step, commit=True)
        self._step += 1

    def close(self) -> bool:
        """True if the server has everything."""
        import wandb

        result = record.read_result(self._folder)
        if numbers := final_numbers(result):
            self._run.summary.update(numbers)
        if (gif := self._folder / record.MEDIAN_GAME).exists():
            self._run.summary["median_game"] = wandb.Video(str(gif), format="gif")
        if self._weights and result.evaluations:
            for name in (record.MODEL, record.MODEL_SPEC):
                self._run.save(glob.escape(str(self._folder / name)), self._folder, "now")
        return self._session.close(succeeded=result.status == "finished")


def send_report(folder: Path, upload: Upload, local: Path) -> bool:
    import wandb

    study = upload.config["report_of"]
    names = {"name": f"{study}-report", "group": study, "job_type": "report"}
    session = Session(folder, upload, "online", dir=local, config=upload.config, **names)
    figures = {f"figures/{path.stem}": wandb.Image(str(path)) for path in sorted(folder.glob("*.png"))}
    session.run.summary.update(upload.summary | figures)
    return session.close()


def send_what_is_lacking(folder: Path, where: Mapping[str, str], local: Path) -> str | None:
    """The URL of the run or report, or None if there was nothing to send. `where` is for a first upload."""
    with lock_if_free(folder) as is_free:
        upload, is_run = read_upload(folder), (folder / record.RUN).exists()
        if is_run and not upload:  # it never got as far as W&B
            tracker = checked(Tracker, record.read_config(folder)["tracker"])
            upload = run_upload(folder, tracker, {}, {}).updated(wanted=tracker.name == "wandb")
        if not upload or upload.is_sent or not upload.wanted:
            return None
        if not is_free:
            raise InputError("another process is writing it")
        upload = upload if upload.url else upload.updated(**where)
        if not (
            RunCopy(folder, upload, "online", local).close() if is_run else send_report(folder, upload, local)
        ):
            raise InputError("the server has not confirmed all of it")
        return (read_upload(folder) or upload).url
