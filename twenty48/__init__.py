"""Ablations on agents that play 2048."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from os import PathLike

    from twenty48.evaluation.agent import Agent

gymnasium.register(
    "twenty48/Game2048-v0",
    entry_point="twenty48.envs.single:Game2048Env",
    vector_entry_point="twenty48.envs.vector:Game2048VectorEnv",
)


def load(source: str | PathLike[str], **options: Any) -> Agent:
    """An agent from its name, its run folder or a teacher's URL. Options, such as `depth`, go to it."""
    from twenty48.evaluation.loading import load_agent  # keeps Numba out of `import twenty48`

    return load_agent(source, **options)
