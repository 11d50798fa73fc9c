"""What a learner may hold comes back from a checkpoint as it was."""

from collections import Counter, defaultdict, deque

import numpy as np
import pytest
import torch

from twenty48.core.errors import InputError
from twenty48.learners.state import State, capture, restored
from twenty48.storage.files import read_arrays, write_arrays


@pytest.fixture
def round_trip(tmp_path):
    def round_trip(saved, fresh):
        write_arrays(tmp_path / "checkpoint", "checkpoint", *capture({"x": saved}))
        return restored({"x": fresh}, State(*read_arrays(tmp_path / "checkpoint", "checkpoint")))["x"]

    return round_trip


@pytest.mark.parametrize(
    ("saved", "fresh"),
    [
        (defaultdict(int, {128: 3, (1, 2): 4}), defaultdict(int)),
        (Counter(a=2), Counter(a=1, b=1)),
        ({"a": 1, "b": {"c.d": [1, (2, None)]}}, {"a": 0}),
        ({"a": {1, 2}}, None),
        (deque([(np.arange(2), 0.5)], maxlen=5), deque(maxlen=5)),
        ([torch.ones(2), torch.ones(1, dtype=torch.bfloat16)], []),
        (torch.tensor([1, 2]), None),
        ({"1": np.float32(0.1), 1: np.float32(0.2)}, {}),
        (float("inf"), 0),
        ({"a": deque([1], maxlen=3), "b": Counter(c=1)}, {}),
        (deque([1, 2], maxlen=3), deque(maxlen=1)),
    ],
)
def test_values(round_trip, saved, fresh):
    assert repr(round_trip(saved, fresh)) == repr(saved)


def test_what_others_hold_is_changed_in_place(round_trip):
    def made(seed):
        torch.manual_seed(seed)
        layer = torch.nn.Linear(2, 2)
        return [layer, torch.optim.Adam(layer.parameters()), np.random.default_rng(seed), np.full(2, seed)]

    saved, fresh = made(0), made(1)
    held = list(fresh)
    saved[1].param_groups[0]["betas"] = (0.5, 0.6)
    round_trip(saved, fresh)
    assert held[0].weight.equal(saved[0].weight) and held[1].param_groups[0]["betas"] == (0.5, 0.6)
    assert held[2].random() == saved[2].random() and not held[3].any()


@pytest.mark.parametrize("make", [np.ones, torch.ones, lambda size: [1] * size, np.random.default_rng])
def test_names_share_an_object_afterwards_if_and_only_if_they_did_before(make):
    one, fresh = make(2), make(2)
    joined = restored({"a": make(2), "b": None}, capture({"a": one, "b": {"c": one}}))
    assert joined["a"] is joined["b"]["c"]
    parted = restored({"a": fresh, "b": fresh}, capture({"a": one, "b": make(2)}))
    assert parted["a"] is fresh is not parted["b"]


def test_what_could_not_be_restored_is_refused(round_trip):
    for table in (np.ones((3, 2)), torch.ones(3, 2)):
        with pytest.raises(InputError, match="table and row are views of one array"):
            capture({"table": table, "row": table[1]})
    with pytest.raises(InputError, match=r"x\.a, a defaultdict, must be made in __init__"):
        round_trip({"a": defaultdict(list)}, {})
