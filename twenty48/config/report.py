"""Settings of `twenty48.report`."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from twenty48.config.base import NonNegative, Settings, Text

# Hydra reads a folder called 2048 as a number.
Folder = Annotated[Path, BeforeValidator(str), AfterValidator(Path.expanduser)]
Folders = Annotated[
    list[Folder],
    Field(min_length=1),
    BeforeValidator(lambda given: given if type(given) is list else [given]),
]


class ReportSettings(Settings):
    runs: Folders
    baseline: Text | None
    out: Folder | None
    publish: Folder | None
    replay_seconds: NonNegative
