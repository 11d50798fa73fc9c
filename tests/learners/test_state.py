"""What a learner may hold comes back from a checkpoint as it was."""

from collections import Counter, defaultdict, deque

import numpy as np
import pytest
import torch

from twenty48.learners.state import State, capture, restored
from twenty48.storage.files import read_arrays, write_arrays


@pytest.fixture
def round_trip(tmp_path):
    def round_trip(saved, fresh):
        capture(saved, "x", state := State({}, {}))
        write_arrays(tmp_path / "checkpoint", "checkpoint", *state)
        return restored(fresh, "x", State(*read_arrays(tmp_path / "checkpoint", "checkpoint")))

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
