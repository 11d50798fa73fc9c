"""The runs that an `output_dir` holds already."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from twenty48.core.errors import InputError
from twenty48.core.trust import require_trust
from twenty48.learners.base import checked_config
from twenty48.runs.keys import settings_in_use
from twenty48.storage import record
from twenty48.storage.study import STUDY

RUNS = "runs"
EXTENDED = "extended_from"  # a setting of extended runs alone: their earlier lengths


@dataclass(frozen=True)
class EarlierRun:
    folder: Path
    info: record.RunInfo

    @property
    def is_finished(self) -> bool:
        with suppress(InputError):
            return record.read_result(self.folder).status == "finished"
        return False

    @property
    def last_started(self) -> str:
        return max((start.time for start in self.info.starts), default="")

    def present_settings(self) -> dict[str, Any]:
        """Its settings as the present code would list them, which may have new keys with defaults."""
        try:
            require_trust(self._values, self.folder)
            return self._settings_from_config
        except InputError:  # it has parts or options that this command cannot have
            return self.info.settings

    @cached_property
    def _values(self) -> dict[str, Any]:
        return record.read_config(self.folder)

    @cached_property
    def _settings_from_config(self) -> dict[str, Any]:
        config = checked_config(self._values | {"output_dir": self.folder.parent})
        kept = {
            key: value for key, value in self.info.settings.items() if key in (*self.info.inputs, EXTENDED)
        }
        return settings_in_use(config, {}) | kept

    def is_same(self, settings: dict[str, Any], snapshot: record.Snapshot) -> bool:
        info = self.info
        is_equal = info.settings == settings and info.code == snapshot.code
        return is_equal and not info.snapshot.answered_otherwise(snapshot)

    def is_acceptable(self, settings: dict[str, Any], snapshot: record.Snapshot) -> bool:
        """True if only its source differs. A part that answers differently is known to have changed."""
        return (
            self.info.code != snapshot.code
            and self.info.settings.get("learner._target_") == settings["learner._target_"]  # spares imports
            and not self.info.snapshot.answered_otherwise(snapshot)
            and self.is_finished
            and self.present_settings() == settings
        )


def newest_acceptable(
    runs: list[EarlierRun], settings: dict[str, Any], snapshot: record.Snapshot
) -> EarlierRun | None:
    found = [run for run in runs if run.is_acceptable(settings, snapshot)]
    return max(found, key=lambda run: run.last_started, default=None)


class EarlierRuns:
    """They lie in runs/, or in the folder of a study that was copied with its links followed."""

    def __init__(self, output_dir: Path) -> None:
        self._folders: dict[int, list[Path]] = defaultdict(list)
        self._runs: dict[int, list[EarlierRun]] = {}
        studies = sorted(path.parent for path in output_dir.glob(f"*/{STUDY}"))
        for parent in dict.fromkeys([output_dir / RUNS, *studies]):
            for folder in sorted(parent.glob("*-seed*")):
                is_link_to_runs = parent.name != RUNS and folder.is_symlink()
                if (seeds := re.findall(r"-seed(\d+)-", folder.name)) and not is_link_to_runs:
                    self._folders[int(seeds[-1])].append(folder)

    def of_seed(self, seed: int) -> list[EarlierRun]:
        if seed not in self._runs:
            self._runs[seed] = []
            for folder in self._folders[seed]:
                with suppress(InputError):  # it has not begun, or is damaged
                    self._runs[seed].append(EarlierRun(folder, record.read_info(folder)))
        return self._runs[seed]
