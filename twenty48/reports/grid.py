"""Arms as the cells of a grid, whose factors have the names that the user typed."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from twenty48.core.settings import parse_number
from twenty48.reports.arms import Arm
from twenty48.reports.text import plain
from twenty48.statistics import factorial
from twenty48.statistics.verdicts import Term

Choice = Mapping[str, str | None]  # a value for each key


@dataclass(frozen=True)
class Grid:
    levels: dict[str, list[str]]  # of each factor, the reference first
    cells: dict[factorial.Cell, int]  # the number of each one's arm

    @classmethod
    def of(cls, choices: Iterable[tuple[Choice, int]]) -> "Grid":
        """From what each arm has chosen. The first choice gives the references."""
        listed = list(choices)
        keys = dict.fromkeys(key for choice, _ in listed for key in choice)
        columns = {key: [choice.get(key) for choice, _ in listed] for key in keys}
        levels = {
            key: [*dict.fromkeys(map(str, column))]
            for key, column in columns.items()
            if None not in column and len({*column}) > 1
        }
        numbers = {key: {level: i for i, level in enumerate(each)} for key, each in levels.items()}
        cells = [(tuple(numbers[key][str(choice[key])] for key in levels), arm) for choice, arm in listed]
        # Arms that differ in more than the factors are no grid.
        return cls(levels, dict(cells)) if len(dict(cells)) == len({*cells}) else cls({}, {})

    @classmethod
    def of_arms(cls, arms: Sequence[Arm], baseline: Arm | None) -> "Grid":
        keys = [*dict.fromkeys(key for arm in arms for key in (*arm.typed, *arm.keys))]
        ordered = sorted(enumerate(arms), key=lambda pair: (pair[1] is not baseline, pair[1].position))
        return cls.of(
            ({"exp": run.info.exp} | {key: run.typed.get(key) or arm.shown(key) for key in keys}, number)
            for number, arm in ordered
            for run in arm.asked
        )

    @cached_property
    def effects(self) -> dict[factorial.Effect, Term]:
        return factorial.effects(self.cells) if self.levels else {}

    @cached_property
    def is_crossed(self) -> bool:
        """True if some factor is varied at more than one setting of the others."""
        contexts = {
            factor: [cell[:factor] + cell[factor + 1 :] for cell in self.cells]
            for factor in range(len(self.levels))
        }
        return any(
            len({each for each, count in Counter(column).items() if count > 1}) > 1
            for column in contexts.values()
        )

    def name(self, effect: factorial.Effect) -> str:
        keys = list(self.levels)
        return plain(
            " × ".join(f"{keys[factor]}={self.levels[keys[factor]][level]}" for factor, level in effect)
        )

    def reference(self, effect: factorial.Effect) -> str:
        return self.name(tuple((factor, 0) for factor, _ in effect))

    def numbers(self, key: str) -> list[float] | None:
        """A numeric factor's levels."""
        parsed = [parse_number(level) for level in self.levels[key]]
        return None if any(isinstance(each, str) for each in parsed) else [float(each) for each in parsed]
