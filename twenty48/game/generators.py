"""One SplitMix64 generator per game, so that no result depends on batch size or threads."""

from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from twenty48.game.jit import inline, kernel


class Stream(IntEnum):
    """Purposes whose games must differ from each other's, and from all evaluation games."""

    TRAINING = 1
    LABELLING = 2
    MONITORING = 3
    DAGGER = 4
    CALIBRATION = 5
    DIAGNOSTICS = 6


@inline
def mix(value: np.uint64) -> np.uint64:
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@inline
def draw(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """64 random bits and the next state."""
    state = state + np.uint64(0x9E3779B97F4A7C15)
    return mix(state), state


def generators(seeds: ArrayLike) -> np.ndarray:
    """uint64 [N] generator states, one for each game seed."""
    return _scramble(np.array(seeds, dtype=np.uint64, ndmin=1))


def stream_seeds(stream: Stream, seed: int, count: int, *, first: int = 0) -> np.ndarray:
    """uint64 seeds of games `first` to `first + count` of a run's stream.

    Their top bit is set and that of evaluation seeds never is, so the two cannot meet.
    """
    origin: np.ndarray = np.random.SeedSequence([seed, stream]).generate_state(1, np.uint64)
    return (origin + np.arange(first, first + count, dtype=np.uint64)) | np.uint64(1 << 63)


@kernel
def _scramble(seeds: np.ndarray) -> np.ndarray:
    for i in range(len(seeds)):
        seeds[i] = draw(seeds[i])[0]
    return seeds
