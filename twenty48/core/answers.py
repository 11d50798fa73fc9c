"""What a part or a model answers on fixed boards. That shows changes which no source file does."""

import hashlib
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from numpy.typing import ArrayLike

Answers = list[float]  # a few weighted sums of all the outputs
Question = Callable[[], ArrayLike]

_SUMS = 16


def fixed_boards(count: int = 64, largest: int = 14, shape: tuple[int, int] = (4, 4)) -> np.ndarray:
    """Playable uint8 [count, *shape], from early to late and from sparse to crowded.

    Stored models depend on them, so they come from a hash: NumPy's generators may change.
    """
    noise = np.frombuffer(hashlib.shake_128(b"2048").digest(32 * count), np.uint8).reshape(count, 2, 4, 4)
    number = np.arange(count)[:, None, None]
    exponents = 1 + noise[:, 0] % (4 + number % (largest - 3))
    boards = np.where(noise[:, 1] < 32 * (number % 5), 0, exponents).astype(np.uint8)
    boards[:, 1, 1], boards[:, 1, 2 % shape[1]] = 0, 1
    return boards[:, : shape[0], : shape[1]].copy()


def ask(question: Question) -> Answers:
    with seeded():
        outputs = np.nan_to_num(np.asarray(question(), np.float64).ravel(), posinf=0, neginf=0)
    places = np.arange(len(outputs))
    # Each output has a weight of its own, so that two cannot trade places unseen.
    sums = np.bincount(places % _SUMS, outputs * (2 + np.sin(places)))
    return [float(f"{each:.7g}") for each in sums]


def repeatable_answers(question: Question) -> Answers:
    """There are none if it answers differently each time."""
    first = ask(question)
    return first if agree(first, ask(question)) else []


def agree(first: Answers, second: Answers, tolerance: float = 1e-4) -> bool:
    """The tolerance is a share of the largest sum. It allows for the rounding of another CPU."""
    allowed = tolerance * max(map(abs, first), default=0)
    return len(first) == len(second) and np.allclose(first, second, rtol=0, atol=allowed)


@contextmanager
def seeded() -> Iterator[None]:
    """The global generators begin from 0, and are then put back as they were."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            stack.enter_context(torch.random.fork_rng(devices=[]))
            torch.default_generator.manual_seed(0)
        yield
