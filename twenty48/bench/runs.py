"""The settings that a train command would have, for parts that time a learner."""

from twenty48.config.composer import Composer
from twenty48.config.run import RunConfig
from twenty48.sweeps.plan import Planner


def planned_config(overrides: list[str], threads: int) -> RunConfig:
    [planned] = Planner(Composer("train"), "bench").plan([[*overrides, f"threads={threads}", "device=cpu"]])
    return planned.job.config
