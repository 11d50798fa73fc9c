"""How a sweep's values combine into jobs: `design=`."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from twenty48.core.errors import InputError
from twenty48.sweeps.adapter.composer import MOST_JOBS, Axes, Composer, Words, wants_a_sweep
from twenty48.sweeps.counting import counting

_TOO_MANY = f"a sweep has from 1 to {MOST_JOBS:,} jobs"


class Design(NamedTuple):
    """One study's."""

    jobs: list[list[str]]  # for a search: those of the arm as it is, without the searched keys
    is_sweep: bool
    space: Axes | None = None  # what a search is over


def read_designs(composer: Composer, words: Words, multirun: bool) -> list[Design]:
    typed = composer.axes(words)
    designs = [
        _design(composer, typed | ({"study": [study]} if study else {}), multirun)
        for study in typed.get("study", [""])
    ]
    if sum(len(design.jobs) for design in designs) > MOST_JOBS:
        raise InputError(_TOO_MANY)
    if not all(design.is_sweep for design in designs) and (designs[1:] or designs[0].jobs[1:]):
        swept = next(word for word in words if composer.parse(word).is_sweep_override())
        raise InputError(
            f"{swept} has commas: add -m to sweep it, write a number as 3_000_000, or quote text"
        )
    return designs


def _design(composer: Composer, typed: Axes, multirun: bool) -> Design:
    axes, tree = composer.with_parameters(typed)
    for key in ("design", "baseline", "metric", "margin", "max_seeds", "trials"):
        if axes.get(key, [])[1:]:
            raise InputError(f"{key} holds for a whole sweep, and cannot be swept")
    name = str(composer.parse(axes["design"][0]).value()) if "design" in axes else tree.design
    spans = [key for key, words in axes.items() if composer.parse(words[0]).is_sweep_override()]
    swept = [key for key, words in axes.items() if (words[1:] or key in spans) and key != "seed"]
    if name == "tune":
        if not swept:
            raise InputError("design=tune needs values to search, such as 'ppo.gamma=interval(0.9,0.999)'")
        plain = {key: words for key, words in axes.items() if key not in swept}
        plain |= {"exp": axes["exp"][:1]} if "exp" in swept else {}
        return Design(_product(plain), True, {key: axes[key] for key in swept})
    if spans:
        raise InputError(
            f"{axes[spans[0]][0]} is no list of values: write a,b,c or range(...), or add design=tune"
        )
    if name == "grid":
        points = [typed]
    elif name == "one_at_a_time":
        first = axes | {key: axes[key][:1] for key in swept}
        points = [first, *(first | {key: [word]} for key in swept for word in axes[key][1:])]
    elif name == "zip":
        if len(counts := {len(axes[key]): key for key in swept}) > 1:
            lengths = " and ".join(f"{count} for {key}" for count, key in counts.items())
            raise InputError(f"design=zip needs as many values for each key, not {lengths}")
        points = [axes | {key: [axes[key][i]] for key in swept} for i in range(max(counts, default=1))]
    else:
        raise InputError(f"design={name}: choose grid, one_at_a_time, zip or tune")
    jobs: list[list[str]] = []
    is_sweep = multirun or name != "grid" or wants_a_sweep(tree.hydra)
    for grid in itertools.chain.from_iterable(_grids(composer, point) for point in points):
        jobs += _product(grid)
        if len(jobs) > MOST_JOBS:
            raise InputError(_TOO_MANY)
    return Design(jobs, is_sweep)


def _grids(composer: Composer, axes: Axes) -> Iterator[Axes]:
    """Each choice of files is composed, because any of them can add parameters to the sweep."""
    structure = composer.structure(axes)
    for chosen in counting(_product({key: axes[key] for key in structure}), "Composing"):
        fixed = axes | {key: [word] for key, word in zip(structure, chosen, strict=True)}
        more = composer.parameters(composer.so_far(chosen)) | fixed
        yield from _grids(composer, more) if more.keys() - fixed.keys() else [more]


def _product(axes: Axes) -> list[list[str]]:
    if math.prod(map(len, axes.values())) > MOST_JOBS:
        raise InputError(_TOO_MANY)
    return [*map(list, itertools.product(*axes.values()))]
