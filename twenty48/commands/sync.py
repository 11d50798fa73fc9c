"""Sending W&B all that it lacks, from the run folders."""

import sys
import tempfile
from pathlib import Path

from twenty48.core.errors import InputError
from twenty48.core.settings import Folders, Settings, Text, checked


class SyncSettings(Settings):
    runs: Folders
    project: Text | None
    entity: Text | None


def sync(settings: SyncSettings) -> None:
    from twenty48.reports.folders import find_folders
    from twenty48.reports.text import counted, plain
    from twenty48.runs.wandb_session import is_logged_in

    runs, studies = find_folders(settings.runs)
    if not runs:
        raise InputError(f"no runs in {', '.join(map(str, settings.runs))}")
    if not is_logged_in():
        raise InputError("run `wandb login` first")
    sent, left = 0, 0
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for folder in [*runs, *(study / "report" for study in studies if (study / "report").is_dir())]:
            try:
                if url := _send(folder, settings, Path(scratch)):
                    print(plain(f"{folder}: {url}"), flush=True)
                    sent += 1
            except Exception as error:  # one run's trouble must not hold back the others
                print(plain(f"error: {folder}: {error}")[:400], file=sys.stderr, flush=True)
                left += 1
    if left:
        advice = "try again later, or with another project= or entity="
        print(f"Sent {counted(sent, 'record')}, and {left} could not be sent: {advice}.")
        sys.exit(1)
    print(f"Sent {counted(sent, 'record')}. W&B has them all.")


def _send(folder: Path, settings: SyncSettings, scratch: Path) -> str | None:
    """Its URL, or None if there was nothing to send."""
    from twenty48.learners.settings import Tracker
    from twenty48.runs import wandb_copies
    from twenty48.storage import record
    from twenty48.storage.locks import lock_if_free
    from twenty48.storage.upload import read_upload

    with lock_if_free(folder) as is_free:
        upload, is_run = read_upload(folder), (folder / record.RUN).exists()
        if is_run and not upload:  # it never got as far as W&B
            tracker = checked(Tracker, record.read_config(folder)["tracker"])
            upload = wandb_copies.run_upload(folder, tracker, {}, {})
            upload = upload.model_copy(update={"wanted": tracker.name == "wandb"})
        if not upload or upload.is_sent or not upload.wanted:
            return None
        if not is_free:
            raise InputError("another process is writing it")
        if not upload.url:
            upload = upload.model_copy(update=settings.model_dump(exclude={"runs"}, exclude_none=True))
        if is_run:
            is_sent = wandb_copies.RunCopy(folder, upload, "online", scratch).close()
        else:
            is_sent = wandb_copies.send_report(folder, upload, scratch)
        if not is_sent:
            raise InputError("the server has not confirmed all of it")
        return (read_upload(folder) or upload).url
