"""Sending W&B all that it lacks, from the run folders."""

import sys
import tempfile
from pathlib import Path

from twenty48.core.errors import InputError
from twenty48.core.settings import Folders, Settings, Text


class SyncSettings(Settings):
    runs: Folders
    project: Text | None
    entity: Text | None


def sync(settings: SyncSettings) -> None:
    from twenty48.reports.folders import find_folders
    from twenty48.reports.text import counted, plain
    from twenty48.runs.wandb_copies import send_what_is_lacking
    from twenty48.runs.wandb_session import is_logged_in

    runs, studies = find_folders(settings.runs)
    if not runs:
        raise InputError(f"no runs in {', '.join(map(str, settings.runs))}")
    if not is_logged_in():
        raise InputError("run `wandb login` first")
    sent, left, where = 0, 0, settings.model_dump(exclude={"runs"}, exclude_none=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for folder in [*runs, *(study / "report" for study in studies if (study / "report").is_dir())]:
            try:
                if url := send_what_is_lacking(folder, where, Path(scratch)):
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
