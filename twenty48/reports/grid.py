"""Arms as the cells of a grid, whose factors have the names that the user typed."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from twenty48.core.settings import parse_number
from twenty48.reports.arms import Arm
from twenty48.reports.text import plain
from twenty48.statistics import factorial
from twenty48.statistics.verdicts import Term


class Grid:
    def __init__(
        self, arms: list[Arm], baseline: Arm | None, factors: list[str] | None, failed: Sequence[Arm] = ()
    ) -> None:
        """The baseline's levels are the references. Without `factors`, any key that varies may be one."""
        if factors is None:
            factors = ["exp", *(key for arm in [*arms, *failed] for key in (*arm.typed, *arm.keys))]
        ordered = sorted([*arms, *failed], key=lambda arm: (arm is not baseline, arm.position))
        rows = [(arm, choice) for arm in ordered for choice in arm.choices]
        levels = {}
        for key in dict.fromkeys(factors):
            found = {arm.level(choice, key) for arm in arms for choice in arm.choices}
            if None not in found and len(found) > 1:
                in_order = dict.fromkeys(arm.level(choice, key) for arm, choice in rows)
                levels[key] = [str(level) for level in in_order if level in found]
        cells: dict[factorial.Cell, Arm] = {}
        lost = {}
        for arm, choice in rows:
            if all(arm.level(choice, key) in levels[key] for key in levels):
                cell = tuple(levels[key].index(str(arm.level(choice, key))) for key in levels)
                if arm in failed:
                    lost[cell] = arm
                elif cells.setdefault(cell, arm) is not arm:
                    levels, cells, lost = {}, {}, {}  # arms that differ in more than the factors are no grid
                    break
        self.levels, self.cells = levels, cells  # each factor's reference is its first level
        self.failed = {cell: arm for cell, arm in lost.items() if cell not in cells}  # on every seed

    @cached_property
    def effects(self) -> dict[factorial.Effect, Term]:
        whole, lost = factorial.effects(self.cells | self.failed), {*self.failed.values()}
        return {
            effect: term._replace(lost={arm: w for arm, w in whole[effect].weights.items() if arm in lost})
            for effect, term in factorial.effects(self.cells).items()
        }

    @cached_property
    def is_crossed(self) -> bool:
        """True if some factor is varied at more than one setting of the others."""
        for factor in range(len(self.levels)):
            others = Counter(cell[:factor] + cell[factor + 1 :] for cell in self.cells | self.failed)
            if sum(count > 1 for count in others.values()) > 1:
                return True
        return False

    def name(self, effect: factorial.Effect) -> str:
        keys = list(self.levels)
        words = (f"{keys[factor]}={self.levels[keys[factor]][level]}" for factor, level in effect)
        return plain(" × ".join(words))

    def reference(self, effect: factorial.Effect) -> str:
        return self.name(tuple((factor, 0) for factor, _ in effect))

    def numbers(self, factor: int) -> list[float] | None:
        """A numeric factor's levels."""
        parsed = [parse_number(level) for level in [*self.levels.values()][factor]]
        return None if any(isinstance(each, str) for each in parsed) else [float(each) for each in parsed]
