"""A grid's effects as contrasts of its cells. A cell has a level of each factor; 0 is the reference."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping

from twenty48.statistics.contrasts import Arm, Weights
from twenty48.statistics.verdicts import Term

Cell = tuple[int, ...]
Effect = tuple[tuple[int, int], ...]  # a factor and its level; two of them for an interaction

_MOST_INTERACTIONS = 200


def effects(cells: Mapping[Cell, Arm]) -> dict[Effect, Term]:
    """Main effects, then interactions of two factors, from each cell's arm. Several cells may be one arm.

    A main effect is a level less the reference, averaged over all the other factors' levels at which both are
    there. An interaction is how much one main effect changes with the other factor's level.
    """
    levels = [sorted({*column} - {0}) for column in zip(*cells, strict=True)]
    mains = [(factor, level) for factor, others in enumerate(levels) for level in others]
    pairs = [(a, b) for a, b in itertools.combinations(mains, 2) if a[0] != b[0]]
    wanted: list[Effect] = [(main,) for main in mains]
    if len(pairs) <= _MOST_INTERACTIONS:
        wanted += pairs
    overall = _mean([{arm: 1.0} for arm in cells.values()])
    found = {}
    for effect in wanted:
        corners = (cell for cell in cells if all(cell[factor] == level for factor, level in effect))
        if weights := _mean([each for corner in corners if (each := _differences(cells, corner, effect))]):
            found[effect] = Term(weights, overall)
    return found


def marginals(cells: Mapping[Cell, Arm], factors: tuple[int, ...]) -> dict[Cell, Weights]:
    """The mean at each level of these factors, over the others' settings that have the most levels."""
    by_context: dict[Cell, dict[Cell, Arm]] = defaultdict(dict)
    for cell, arm in cells.items():
        context = tuple(level for factor, level in enumerate(cell) if factor not in factors)
        by_context[context][tuple(cell[factor] for factor in factors)] = arm
    fullest = max(by_context.values(), key=len).keys()
    complete = [arms for arms in by_context.values() if arms.keys() >= fullest]
    return {levels: _mean([{arms[levels]: 1.0} for arms in complete]) for levels in fullest}


def _differences(cells: Mapping[Cell, Arm], corner: Cell, effect: Effect) -> dict[Arm, float] | None:
    """None if one of the two or four cells is missing."""
    weights: dict[Arm, float] = defaultdict(float)
    for at_reference in itertools.product((False, True), repeat=len(effect)):
        reset = {factor for (factor, _), is_reset in zip(effect, at_reference, strict=True) if is_reset}
        cell = tuple(0 if factor in reset else level for factor, level in enumerate(corner))
        if cell not in cells:
            return None
        weights[cells[cell]] += (-1) ** len(reset)
    return weights


def _mean(contrasts: list[dict[Arm, float]]) -> dict[Arm, float]:
    total: Counter[Arm] = Counter()
    for each in contrasts:
        total.update(each)
    return {arm: weight / len(contrasts) for arm, weight in total.items() if weight}
