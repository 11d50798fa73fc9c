"""wandb.json: where a run's or a report's folder goes in W&B, and how much of it has arrived."""

import secrets
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from twenty48.core.settings import Settings, checked
from twenty48.storage.files import read_json, write_json

UPLOAD = "wandb.json"


class Upload(Settings):
    id: str
    project: str | None  # None until a key, a variable or the server has said
    entity: str | None
    wanted: bool = False  # until it is logged with W&B enabled
    weights: bool = False
    config: dict[str, Any] = {}  # noqa: RUF012 (beside a run's own: its factors)
    summary: dict[str, Any] = {}  # noqa: RUF012 (a report's verdicts)
    url: Annotated[str, Field(pattern=r"^https?://[^\s<>()\[\]]+$")] | None = None
    tried_online: bool = False
    is_sent: bool = False  # the server has confirmed all that the folder holds


def read_upload(folder: Path) -> Upload | None:
    path = folder / UPLOAD
    return checked(Upload, read_json(path, "wandb"), origin=path) if path.exists() else None


def write_upload(folder: Path, upload: Upload) -> None:
    write_json(folder / UPLOAD, "wandb", upload.model_dump())


def new_id() -> str:
    """For a run, here and in W&B. A letter first: Hydra reads 12e34 as a number."""
    return f"r{secrets.token_hex(6)}"
