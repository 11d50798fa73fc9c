"""All that is known of earlier formats. Files pass through here as they are read, and stay as they are."""

from collections.abc import Callable

from twenty48.storage.migrations import checkpoints, configs, models, runs, studies
from twenty48.storage.migrations.stored import Stored

# For each kind of file, by the version that each leads to.
_MIGRATIONS: dict[str, dict[int, Callable[[Stored], None]]] = {
    **runs.MIGRATIONS,
    **studies.MIGRATIONS,
    **configs.MIGRATIONS,
    **checkpoints.MIGRATIONS,
    **models.MIGRATIONS,
}
# The newest version of each format. A shard of version 1 only lacks arrays that are optional.
FORMATS = {"shard": 2, "table": 1, "wandb": 1, "report": 1} | {
    kind: max(steps) for kind, steps in _MIGRATIONS.items()
}


def migrate(kind: str, version: int, stored: Stored) -> None:
    for leads_to, migration in _MIGRATIONS.get(kind, {}).items():
        if version < leads_to:
            migration(stored)
