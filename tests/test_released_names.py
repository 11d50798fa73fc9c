"""Names that the docs of 0.3.0 show."""

from pkgutil import resolve_name

import pytest


@pytest.mark.parametrize(
    "name",
    [
        "twenty48.evaluation.agent.Agent",
        "twenty48.data.dataset.Dataset",
        "twenty48.envs.sb3.Game2048VecEnv",
        "twenty48.envs.table.Transition",
    ],
)
def test_classes(name):
    assert resolve_name(name).__name__ == name.rpartition(".")[2]
