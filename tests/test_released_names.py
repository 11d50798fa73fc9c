"""Names that the docs of 0.3.0 show."""

from pkgutil import resolve_name

import pytest

from tests.commands import plan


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


@pytest.mark.parametrize(
    ("words", "part", "expected"),
    [
        ("optimiser.name=soap optimiser.weight_decay=0.05", "optimiser", {"name": "soap", "weight_decay": 0.05}),
        ("+exp=best optimiser.name=adam", "optimiser", {"name": "adam", "weight_decay": 0.05}),
        ("schedule.shape=cosine schedule.end=0.2 schedule.entropy=true", "schedule", {"shape": "cosine", "end": 0.2}),
        ("learner=distill distill.optimiser.name=adamw distill.optimiser.betas=[0.5,0.6]", "optimiser", {"name": "adamw", "betas": [0.5, 0.6]}),
        ("+exp=student distill.optimiser.final_share=0.5", "schedule", {"shape": "cosine", "end": 0.5}),
    ],
)  # fmt: skip
def test_keys_that_choose_a_part(tmp_path, words, part, expected):
    found = getattr(plan(tmp_path, *words.split()).config, part)
    assert expected.items() <= found.root.items() and found.factory.__name__ == next(iter(expected.values()))
