"""The settings that a train command would have, for parts that time a learner."""

from twenty48.learners.settings import RunConfig
from twenty48.sweeps.adapter.composer import Composer
from twenty48.sweeps.plan import Planner


def planned_config(overrides: list[str], threads: int) -> RunConfig:
    return Planner(Composer("train")).plan([[*overrides, f"threads={threads}", "device=cpu"]])[0].config
