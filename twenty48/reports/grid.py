"""Arms as the cells of a grid, whose factors have the names that the user typed."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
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
    failed: dict[factorial.Cell, int] = field(default_factory=dict)  # those in which every run did

    @classmethod
    def of(cls, choices: Iterable[tuple[Choice, int]], failed: Container[int] = ()) -> "Grid":
        """From what each arm has chosen. The first choice gives the references."""
        listed = list(choices)
        scored = [choice for choice, arm in listed if arm not in failed]
        levels = {}
        for key in dict.fromkeys(key for choice in scored for key in choice):
            if None not in (found := {choice.get(key) for choice in scored}) and len(found) > 1:
                ordered = dict.fromkeys(choice.get(key) for choice, _ in listed)
                levels[key] = [str(level) for level in ordered if level in found]
        numbers = {key: {level: i for i, level in enumerate(each)} for key, each in levels.items()}
        placed = [
            (tuple(numbers[key].get(str(choice.get(key)), -1) for key in levels), arm)
            for choice, arm in listed
        ]
        cells = {cell: arm for cell, arm in placed if arm not in failed}
        if len(cells) < len({(cell, arm) for cell, arm in placed if arm not in failed}):
            return cls({}, {})  # arms that differ in more than the factors are no grid
        return cls(levels, cells, {cell: arm for cell, arm in placed if cell not in cells and -1 not in cell})

    @classmethod
    def of_arms(cls, scored: Sequence[Arm], failed: Sequence[Arm], baseline: Arm | None) -> "Grid":
        arms = [*scored, *failed]
        keys = [*dict.fromkeys(key for arm in arms for key in (*arm.typed, *arm.keys))]
        ordered = sorted(enumerate(arms), key=lambda pair: (pair[1] is not baseline, pair[1].position))
        choices = (
            ({"exp": run.info.exp} | {key: run.typed.get(key) or arm.shown(key) for key in keys}, number)
            for number, arm in ordered
            for run in arm.asked
        )
        return cls.of(choices, range(len(scored), len(arms)))

    @cached_property
    def effects(self) -> dict[factorial.Effect, Term]:
        terms = factorial.effects(self.cells) if self.levels else {}
        if not (lost := {*self.failed.values()}):
            return terms
        whole = factorial.effects(self.cells | self.failed)
        return {
            effect: term._replace(lost={arm: w for arm, w in whole[effect].weights.items() if arm in lost})
            for effect, term in terms.items()
        }

    @cached_property
    def is_crossed(self) -> bool:
        """True if some factor is varied at more than one setting of the others."""
        contexts = {
            factor: [cell[:factor] + cell[factor + 1 :] for cell in self.cells | self.failed]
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
