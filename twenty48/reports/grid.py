"""Arms as the cells of a grid, whose factors have the names that the user typed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from twenty48.core.settings import parse_number
from twenty48.reports.arms import Arm
from twenty48.reports.text import plain
from twenty48.statistics import factorial
from twenty48.statistics.verdicts import Term


@dataclass(frozen=True)
class Grid:
    levels: dict[str, list[str]]  # of each factor, the reference first
    cells: dict[factorial.Cell, int]  # the number of each one's arm
    failed: dict[factorial.Cell, int] = field(default_factory=dict)  # those in which every run did

    @classmethod
    def of(
        cls,
        arms: Sequence[Arm],
        baseline: Arm | None,
        factors: Sequence[str] | None = None,
        failed: Sequence[Arm] = (),
    ) -> "Grid":
        """The baseline's levels are the references. Without `factors`, any key that varies may be one."""
        numbers = {arm: number for number, arm in enumerate([*arms, *failed])}
        if factors is None:
            factors = [*dict.fromkeys(["exp", *(key for arm in numbers for key in (*arm.typed, *arm.keys))])]
        rows = [
            (numbers[arm], {key: arm.level(choice, key) for key in factors})
            for arm in sorted(numbers, key=lambda arm: (arm is not baseline, arm.position))
            for choice in arm.choices
        ]
        places: dict[str, dict[str | None, int]] = {}  # of each factor's levels
        for key in factors:
            found = {row[key] for number, row in rows if number < len(arms)}
            if None not in found and len(found) > 1:
                ordered = dict.fromkeys(row[key] for _, row in rows if row[key] in found)
                places[key] = {level: place for place, level in enumerate(ordered)}
        cells: dict[factorial.Cell, int] = {}
        failed_cells = {}
        for number, row in rows:
            cell = tuple(places[key].get(row[key], -1) for key in places)
            if number >= len(arms):
                failed_cells[cell] = number
            elif cells.setdefault(cell, number) != number:
                return cls({}, {})  # arms that differ in more than the factors are no grid
        failed_cells = {
            cell: arm for cell, arm in failed_cells.items() if cell not in cells and -1 not in cell
        }
        return cls({key: [*map(str, levels)] for key, levels in places.items()}, cells, failed_cells)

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
