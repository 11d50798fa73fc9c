"""The values that design=tune may give a key: an interval, or a list."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from twenty48.core.errors import InputError
from twenty48.core.settings import parse_number
from twenty48.sweeps.adapter.composer import Composer


@dataclass(frozen=True)
class Interval:
    key: str  # as typed, with any +
    low: float
    high: float
    is_log: bool
    is_whole: bool

    @property
    def ends(self) -> list[str]:
        return [f"{self.key}={self.low}", f"{self.key}={self.high}"]

    def value_at(self, share: float) -> Any:
        """The value that lies this share of the way from one end to the other."""
        if self.is_log:
            value = self.low * (self.high / self.low) ** share
            return round(value) if self.is_whole else value
        if self.is_whole:
            return int(self.low + math.floor(share * (self.high - self.low + 1)))
        return self.low + share * (self.high - self.low)

    def suggest(self, trial: Any) -> str:
        """The override that this trial of Optuna's gives the key."""
        if self.is_whole:
            return f"{self.key}={trial.suggest_int(self.key, self.low, self.high, log=self.is_log)}"
        value = trial.suggest_float(self.key, self.low, self.high, log=self.is_log)
        # Short enough for a label, and fine enough for an interval such as 0.99 to 0.999.
        scale = min(abs(value) or math.inf, self.high - self.low)
        value = round(value, 2 - math.floor(math.log10(scale)))
        return f"{self.key}={min(self.high, max(self.low, value))}"


@dataclass(frozen=True)
class Options:
    key: str
    words: list[str]
    is_ordered: bool  # they are numbers, so that a good one's neighbours are likely good too

    @property
    def ends(self) -> list[str]:
        return [self.words[0], self.words[-1]]

    def value_at(self, share: float) -> Any:
        place = math.floor(share * len(self.words))
        return place if self.is_ordered else self.words[place]

    def suggest(self, trial: Any) -> str:
        if self.is_ordered:
            return self.words[trial.suggest_int(self.key, 0, len(self.words) - 1)]
        return trial.suggest_categorical(self.key, self.words)


def read_dimension(composer: Composer, words: list[str]) -> Interval | Options:
    """From the overrides of one swept key."""
    override = composer.parse(words[0])
    key = override.get_key_element()
    if not override.is_interval_sweep():
        numbers = {word: parse_number(word.partition("=")[2]) for word in words}
        if any(isinstance(number, str) for number in numbers.values()):
            return Options(key, words, is_ordered=False)
        return Options(key, sorted(words, key=numbers.__getitem__), is_ordered=True)
    span: Any = override.value()
    if not span.start < span.end or ("log" in span.tags and span.start <= 0):
        raise InputError(f"{words[0]}: an interval must rise, and a logarithmic one start above 0")
    return Interval(key, span.start, span.end, "log" in span.tags, isinstance(span.start, int))


def first_trials(space: list[Interval | Options]) -> list[dict[str, Any]]:
    """A Latin hypercube: each key's range is cut into equal parts, and each part is tried once.

    Their number does not depend on `trials`, so that a longer search begins as a shorter one did.
    """
    unordered = [len(each.words) for each in space if isinstance(each, Options) and not each.is_ordered]
    count, rng = max([2 + 2 * len(space), *unordered]), np.random.default_rng(0)
    shares = [((rng.permutation(count) + 0.5) / count).tolist() for _ in space]
    return [
        {each.key: each.value_at(share) for each, share in zip(space, row, strict=True)}
        for row in zip(*shares, strict=True)
    ]
