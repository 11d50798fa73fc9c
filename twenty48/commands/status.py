"""A table of the runs in an `output_dir`."""

import sys
from collections import Counter

from twenty48.core.settings import FilePath, Settings
from twenty48.reports.listing import aligned, size_text
from twenty48.reports.text import counted, number, plain
from twenty48.storage.inventory import Inventory, StoredRun, bytes_used


class StatusSettings(Settings):
    output_dir: FilePath


def status(settings: StatusSettings) -> None:
    inventory, place = Inventory(settings.output_dir), plain(settings.output_dir)
    runs, queued = inventory.runs, sorted(inventory.queued)
    if not (runs or queued):
        print(f"There are no runs in {place}.")
        return
    rows = [*map(_row, runs), *([name, "queued", "", "", "", ""] for name in queued)]
    print(aligned([["Run", "State", "Steps", "Score", "Size", "Used by"], *rows], right=(2, 3, 4)))
    states = Counter([*(run.state for run in runs), *["queued"] * len(queued)])
    counts = ", ".join(f"{count:,} {state}" for state, count in states.most_common())
    size = size_text(bytes_used(file for run in runs for file in run.files.values()))
    print(f"\n{place} has {counted(len(rows), 'run')} in {size}: {counts}.")
    if states.keys() & {"interrupted", "killed"}:
        print("To continue an interrupted or killed run, repeat its command, or train with resume=FOLDER.")
    for run in runs:
        if run.result and run.state == "failed":
            print(plain(f"{run.folder.name} failed: {run.result.error}"))
    for fault in [*(run.fault for run in runs if run.fault), *inventory.study_faults]:
        print(plain(f"warning: {fault}"), file=sys.stderr)


def _row(run: StoredRun) -> list[str]:
    state, steps, score = run.state, "", ""
    if result := run.result:
        steps, score = f"{result.steps:,}", "" if result.score_mean is None else number(result.score_mean)
        if 0 < result.progress < 1 and state != "finished":
            state += f" at {result.progress:.0%}"
    return [run.folder.name, state, steps, score, size_text(bytes_used(run.files.values())), _users(run)]


def _users(run: StoredRun) -> str:
    users = sorted({study.name or "(no study)" for study in run.studies})
    if run.readers:
        users.append(f"input of {counted(len(run.readers), 'run')}")
    if not users and run.replaced_in:
        names = sorted({study.name for study in run.replaced_in if study.name})
        return f"replaced in {', '.join(names)}" if names else "replaced"
    return ", ".join(users)
