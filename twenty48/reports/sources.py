"""Reading runs from wherever they are: folders, CSV files and DataFrames."""

import os
from collections.abc import Sequence
from typing import Any

from twenty48.core.errors import InputError
from twenty48.core.settings import Folders, Settings, checked
from twenty48.reports.folders import read_runs
from twenty48.reports.foreign import runs_of_file, runs_of_frame
from twenty48.reports.run import Run


class _Paths(Settings):
    runs: Folders


def read_sources(sources: Sequence[Any]) -> tuple[list[Run], list[str]]:
    """The runs, and a message for what could not be read."""
    frames = [each for each in sources if hasattr(each, "reset_index")]
    named = [each for each in sources if not hasattr(each, "reset_index")]
    paths = checked(_Paths, {"runs": named}).runs if named or not frames else []
    if absent := [path for path in paths if not os.path.exists(path)]:  # noqa: PTH110 (it never raises)
        raise InputError(f"{absent[0]} is not a folder or a file")
    folders, files = (
        [path for path in paths if path.is_dir()],
        {path.resolve(): path for path in paths if not path.is_dir()},
    )
    runs, faults = read_runs(folders) if folders else ([], [])
    runs += [run for path in files.values() for run in runs_of_file(path)]
    for number, frame in enumerate(frames, 1):
        runs += runs_of_frame(frame, f"table {number}" if frames[1:] else "the table")
    return runs, faults
