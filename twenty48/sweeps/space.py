"""The values that design=tune may give a key. A search picks a share, from 0 to 1, of each key's range."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.settings import parse_number
from twenty48.sweeps.adapter.composer import Composer


class Dimension(NamedTuple):
    key: str  # as typed, with any +
    word_at: Callable[[float], str]  # the override that lies this share of the way through its values
    categories: int = 0  # how many values it has, if they have no order
    interval: Any = None  # Hydra's, if it is one

    def suggest(self, trial: Any) -> str:
        """The override that this trial of Optuna's gives the key."""
        if count := self.categories:
            return self.word_at((trial.suggest_categorical(self.key, range(count)) + 0.5) / count)
        return self.word_at(trial.suggest_float(self.key, 0, 1))


def read_dimension(composer: Composer, words: list[str]) -> Dimension:
    """From the overrides of one swept key."""
    override = composer.parse(words[0])
    key = override.get_key_element()
    if override.is_interval_sweep():
        span: Any = override.value()
        if not span.start < span.end or ("log" in span.tags and span.start <= 0):
            raise InputError(f"{words[0]}: an interval must rise, and a logarithmic one start above 0")
        return Dimension(key, lambda share: f"{key}={_in_interval(span, share)}", interval=span)
    numbers = {word: parse_number(word.partition("=")[2]) for word in words}
    if any(isinstance(number, str) for number in numbers.values()):
        return Dimension(key, partial(_in_list, words), categories=len(words))
    return Dimension(key, partial(_in_list, sorted(words, key=numbers.__getitem__)))


def first_trials(space: list[Dimension]) -> list[dict[str, float]]:
    """A Latin hypercube: each key's range is cut into equal parts, and each part is tried once.

    Their number does not depend on `trials`, so that a longer search begins as a shorter one did.
    """
    count, rng = max(2 + 2 * len(space), *(each.categories for each in space)), np.random.default_rng(0)
    trials: list[dict[str, float]] = [{} for _ in range(count)]
    for each in space:
        for trial, share in zip(trials, ((rng.permutation(count) + 0.5) / count).tolist(), strict=True):
            trial[each.key] = math.floor(share * each.categories) if each.categories else share
    return trials


def _in_list(values: Any, share: float) -> Any:
    return values[min(math.floor(share * len(values)), len(values) - 1)]


def _in_interval(span: Any, share: float) -> float:
    low, high, is_log = span.start, span.end, "log" in span.tags
    value = low * (high / low) ** share if is_log else low + share * (high - low)
    if isinstance(low, int):
        return round(value) if is_log else _in_list(range(low, high + 1), share)
    # Short enough for a label, and fine enough for an interval such as 0.99 to 0.999.
    scale = min(abs(value) or math.inf, high - low)
    return min(high, max(low, round(value, 2 - math.floor(math.log10(scale)))))
