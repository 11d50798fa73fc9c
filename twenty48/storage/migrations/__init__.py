"""All that is known of earlier formats. Files pass through here as they are read, and stay as they are."""

from collections.abc import Callable

from twenty48.storage.migrations import checkpoints, configs, models, runs, studies
from twenty48.storage.migrations.stored import Stored

# For each kind of file, by the version that each leads to.
_MIGRATIONS: dict[str, dict[int, Callable[[Stored], None]]] = {
    "run": {2: runs.add_inputs, 3: runs.to_present_keys},
    "result": {2: runs.add_evaluations, 3: runs.add_measures},
    "study": {2: studies.to_arms},
    "config": {2: configs.to_relative_inputs, 3: configs.to_present_keys},
    "checkpoint": {
        2: checkpoints.to_trees,
        3: checkpoints.to_traded_index_bits,
        4: checkpoints.to_present,
    },
    "model": {4: models.to_loaders, 5: models.to_traded_index_bits, 6: models.to_stable_names},
    "dataset": {2: models.add_objective, 3: models.add_game},
}
_WITHOUT_MIGRATIONS = {
    "table": 1,
    "solution": 1,
    "wandb": 1,
    "report": 1,
    "shard": 2,
}  # shard 2 only adds optional arrays
# The newest version of each format.
FORMATS = {kind: max(steps) for kind, steps in _MIGRATIONS.items()} | _WITHOUT_MIGRATIONS


def migrate(kind: str, version: int, stored: Stored) -> None:
    for leads_to, migration in _MIGRATIONS.get(kind, {}).items():
        if version < leads_to:
            migration(stored)
