"""A run that is planned: what it trains, and in which folder."""

import hashlib
import json
from pathlib import Path
from typing import Any

from twenty48 import record
from twenty48.config.base import Settings, checked
from twenty48.config.run import RunConfig, config_class


class Job(Settings):
    values: dict[str, Any]  # the checked config, as JSON
    settings: dict[str, Any]  # as in run.json
    code: str
    folder: Path
    command: str
    note: str = ""  # what `resume=` changed
    extends: Path | None = None  # a finished run to start from

    @property
    def config(self) -> RunConfig:
        return checked(config_class(self.values.get("learner")), self.values)

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.settings, self.values["seed"], self.code)

    def result(self) -> record.Result | None:
        return record.read_result(self.folder) if (self.folder / record.RESULT).exists() else None

    def status(self) -> record.Status | None:
        return result.status if (result := self.result()) else None


def fingerprint(settings: dict[str, Any], seed: int, code: str) -> str:
    """Equal for two runs only if one can stand for the other."""
    return hashlib.sha256(json.dumps([settings, seed, code], sort_keys=True).encode()).hexdigest()[:8]
