"""Which runs and checkpoints nothing needs, and deleting them. Whatever is in doubt stays."""

import os
import re
import stat
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from twenty48.core.errors import InputError
from twenty48.core.settings import FilePath, Settings
from twenty48.reports.listing import aligned, size_text
from twenty48.reports.text import counted, listed, plain
from twenty48.storage import record
from twenty48.storage.claims import claims_locked
from twenty48.storage.inventory import Inventory, StoredRun, bytes_freed, bytes_used
from twenty48.storage.locks import is_locked, lock_if_free, locked
from twenty48.storage.study import RUNS
from twenty48.storage.upload import UPLOAD, read_upload

_MODEL = r"model\.(json|safetensors)|table-\d+\.safetensors"
_LOCKS = {".lock", ".lease"}
# Every file that a release has written into a run's folder.
_OUR_FILES = re.compile(
    rf"""(run|result|dataset|wandb)\.json | (config|report)\.yaml | metrics\.jsonl | log\.txt | median\.gif
    | (checkpoint|table|shard-\d+)\.safetensors | games(-\d+\+\d+(-[0-9a-f]+)?)?\.csv
    | (kept/\d+/|\.evaluated/)?({_MODEL}) | source/[0-9a-f]+/.+\.py | tensorboard/events\.out\.tfevents\.[^/]+
    | \.[^/]+\.partial | \.(lock|lease|furthest)""",
    re.VERBOSE,
)
_OUR_FOLDER = re.compile(r".+-seed\d+-[0-9a-f]{8,12}(-\d+|-to[\d.]+)*")

_IN_USE = "A train command is using them, or was killed before it had finished them."
_INPUT = "They are inputs of runs that stay."


class CleanSettings(Settings):
    output_dir: FilePath
    delete: bool
    checkpoints: bool
    unlisted: bool
    unsynced: bool


class Choice(NamedTuple):
    runs: list[StoredRun]  # to delete whole
    checkpoints: list[StoredRun]
    spared: dict[StoredRun, str]  # why each stays, of those that the user might expect to go


def clean(settings: CleanSettings) -> None:
    place = settings.output_dir
    # No command can begin to use a run between this choice and its deletion.
    with claims_locked(place) if settings.delete and (place / RUNS).is_dir() else nullcontext():
        choice = choose(Inventory(place), settings)
        if settings.delete:
            choice = _delete(choice)
    _show(choice, settings)


def choose(inventory: Inventory, settings: CleanSettings) -> Choice:
    if inventory.study_faults:
        raise InputError(f"{inventory.study_faults[0]}. Restore or delete it: it says which runs are needed")
    if inventory.runs and not (settings.output_dir / RUNS).is_dir():
        raise InputError(f"{settings.output_dir} has no folder {RUNS}: give the runs' own output_dir")
    output_dir, spared = settings.output_dir.resolve(), {}
    unlisted = [run for run in inventory.runs if not run.studies]
    for run in unlisted:
        if reason := _why_untouchable(run, output_dir) or _why_kept(run, inventory, settings):
            spared[run] = reason
    runs = {run for run in unlisted if run not in spared}
    while needed := {run for run in runs if not runs.issuperset(run.readers)}:
        runs -= needed
    spared |= {run: _INPUT for run in inventory.runs if not runs.issuperset(run.readers)}

    checkpoints = []
    for run in inventory.runs if settings.checkpoints else ():
        if run not in runs and spared.get(run) != _INPUT and _has_a_spare_checkpoint(run):
            if reason := _why_untouchable(run, output_dir):
                spared[run] = reason
            else:
                checkpoints.append(run)
    return Choice([run for run in unlisted if run in runs], checkpoints, spared)


def _why_untouchable(run: StoredRun, output_dir: Path) -> str | None:
    if run.is_claimed or run.state == "running":
        return _IN_USE
    if run.folder.parent.parent != output_dir or not _OUR_FOLDER.fullmatch(run.folder.name):
        return "They have been moved or renamed."
    if not run.result:
        return "They are damaged, or never began. Delete them by hand if you are sure."
    return None


def _why_kept(run: StoredRun, inventory: Inventory, settings: CleanSettings) -> str | None:
    """For a run that no study lists."""
    if not all(map(_is_ours, run.files.items())):
        return "They hold files that twenty48 did not write."
    if not (settings.unlisted or _is_replaced(run, inventory)):
        return "No study lists them, but they may be results. unlisted=true includes them."
    if not settings.unsynced and _awaits_wandb(run.folder):
        return "They have not been sent to W&B. unsynced=true includes them."
    return None


def _is_replaced(run: StoredRun, inventory: Inventory) -> bool:
    """By a study whose new runs have all finished. A run that was ever asked for outside a study is not."""
    studies = run.replaced_in
    return bool(studies) and all(study.name and inventory.is_finished(study) for study in studies)


def _is_ours(file: tuple[str, os.stat_result]) -> bool:
    return bool(_OUR_FILES.fullmatch(file[0])) and stat.S_ISREG(file[1].st_mode)


def _awaits_wandb(folder: Path) -> bool:
    with suppress(InputError, LookupError, TypeError):
        if upload := read_upload(folder):
            return upload.wanted and not upload.is_sent
        return record.read_config(folder)["tracker"]["name"] == "wandb"
    return True


def _has_a_spare_checkpoint(run: StoredRun) -> bool:
    """If a run has lost its product, its checkpoint is all that is left of its training."""
    checkpoint = run.files.get(record.CHECKPOINT)
    is_whole = run.state == "finished" and bool(run.files.keys() & record.PRODUCTS.values())
    return is_whole and bool(checkpoint and stat.S_ISREG(checkpoint.st_mode))


def _delete(choice: Choice) -> Choice:
    """Gives what was deleted. Commands that make no claim, such as sync, still hold a run's lock."""
    busy = [run for run in choice.runs if is_locked(run.folder)]
    if busy:  # its inputs must stay too
        raise InputError(f"another process is using {busy[0].folder}: try again when it has ended")
    checkpoints = []
    for run in choice.checkpoints:
        with lock_if_free(run.folder) as is_free:
            if is_free:
                (run.folder / record.CHECKPOINT).unlink(missing_ok=True)
                checkpoints.append(run)
    for run in choice.runs:
        _delete_run(run)
    spared = dict.fromkeys({*choice.checkpoints} - {*checkpoints}, _IN_USE)
    return Choice(choice.runs, checkpoints, choice.spared | spared)


def _delete_run(run: StoredRun) -> None:
    """Only the files that were listed. Its records go last, so that a stopped deletion can be repeated."""
    records = (record.CONFIG, UPLOAD, record.RUN, record.RESULT)
    with locked(run.folder):
        for name in sorted(run.files.keys() - _LOCKS, key=lambda name: name in records):
            (run.folder / name).unlink(missing_ok=True)
    (run.folder / ".lock").unlink(missing_ok=True)
    for folder, _, _ in run.folder.walk(top_down=False):
        with suppress(OSError):  # a file has been added since
            folder.rmdir()


def _show(choice: Choice, settings: CleanSettings) -> None:
    runs, checkpoints, spared = choice
    if runs:
        print(f"{'Deleted' if settings.delete else 'Nothing needs'} {counted(len(runs), 'run')}:")
        rows = [
            ["", run.folder.name, size_text(bytes_used(run.files.values())), _origin(run)] for run in runs
        ]
        print(aligned(rows, right=(2,)), end="\n\n")
    if checkpoints:
        which = f"the checkpoints of {counted(len(checkpoints), 'finished run')}"
        print(f"Deleted {which}:" if settings.delete else f"You can delete {which}:")
        rows = [["", run.folder.name, size_text(run.files[record.CHECKPOINT].st_size)] for run in checkpoints]
        print(aligned(rows, right=(2,)))
        print("A run without its checkpoint still plays and is reused, but it cannot be extended.\n")
    for reason in dict.fromkeys(spared.values()):
        names = [run.folder.name for run in spared if spared[run] == reason]
        print(f"Keeping {counted(len(names), 'run')}. {reason}\n  {plain(listed(names, 2))}\n")
    files = [file for run in runs for file in run.files.values()]
    freed = size_text(bytes_freed([*files, *(run.files[record.CHECKPOINT] for run in checkpoints)]))
    if not (runs or checkpoints):
        print(plain(f"There is nothing to delete in {settings.output_dir}."))
    elif settings.delete:
        print(f"That has freed {freed}.")
    else:
        option = " To keep the checkpoints, also add checkpoints=false." if checkpoints and runs else ""
        print(f"Nothing has been deleted. To free {freed}, add delete=true.{option}")


def _origin(run: StoredRun) -> str:
    if names := sorted({study.name for study in run.replaced_in if study.name}):
        return f"{run.state}, and replaced in {', '.join(names)}"
    return f"{run.state}, and in no study"
