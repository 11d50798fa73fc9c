"""Ablations on agents that play 2048. docs/python.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from twenty48.core import resolvers

if TYPE_CHECKING:
    from twenty48.api import compare, initialize, load, main, results, sweep
    from twenty48.core.errors import Diverged, InputError
    from twenty48.core.settings import Settings
    from twenty48.core.sources import CONF
    from twenty48.envs.table import Transition
    from twenty48.evaluation.agent import Agent
    from twenty48.game.checked import afterstates, legal_moves
    from twenty48.game.settings import Game
    from twenty48.learners.base import Learner
    from twenty48.learners.ppo.losses import Batch
    from twenty48.learners.settings import RunConfig
    from twenty48.learners.start_from import NetworkRun
    from twenty48.networks.agent import save_network
    from twenty48.networks.contract import Network
    from twenty48.networks.optimisers import Optimiser
    from twenty48.networks.schedules import Schedule
    from twenty48.reports.results import Results

# Imported on first use, which keeps Numba and torch out of `import twenty48`.
_HOMES = {
    **dict.fromkeys(["compare", "initialize", "load", "main", "results", "sweep"], "api"),
    **dict.fromkeys(["Diverged", "InputError"], "core.errors"),
    **dict.fromkeys(["afterstates", "legal_moves"], "game.checked"),
    "Settings": "core.settings",
    "CONF": "core.sources",
    "Transition": "envs.table",
    "Agent": "evaluation.agent",
    "Learner": "learners.base",
    "Batch": "learners.ppo.losses",
    "RunConfig": "learners.settings",
    "Game": "game.settings",
    "NetworkRun": "learners.start_from",
    "save_network": "networks.agent",
    "Network": "networks.contract",
    "Optimiser": "networks.optimisers",
    "Schedule": "networks.schedules",
    "Results": "reports.results",
}

resolvers.register()
gymnasium.register(
    "twenty48/Game2048-v0",
    entry_point="twenty48.envs.single:Game2048Env",
    vector_entry_point="twenty48.envs.vector:Game2048VectorEnv",
)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'twenty48' has no attribute {name!r}")
    return getattr(import_module(f"twenty48.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
