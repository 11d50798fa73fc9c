"""A sweep over games compares its arms within each game."""

import pytest

from tests.sweeps.test_designs import run  # noqa: F401 (a fixture)
from twenty48.core.errors import InputError


def test_a_plan_adds_seeds_only_in_the_games_that_are_still_open(run, write):  # noqa: F811
    write("conf/exp/steady.yaml", "defaults: [toy, _self_]\ny: 30.01")
    write("conf/exp/wide.yaml", "defaults: [toy, _self_]\ny: ${game.columns}0")
    words = ["game=2x2,2x3", "judge=null", "seed=0,1,2", "max_seeds=4"]
    with pytest.raises(InputError, match="two arms of one game"):
        run("+exp=wide", *words)
    found = run("+exp=wide,steady", *words)
    assert found.compare()[["game", "arm", "baseline", "verdict", "seeds"]].to_numpy().tolist() == [
        ["2x2", "steady", "wide", "higher", 3],
        ["2x3", "steady", "wide", "inconclusive", 4],
    ]
    assert len(found.runs) == 14 and found.comparisons()[0].plan.family == 2
    assert "did not belong to the plan" not in repr(found)
