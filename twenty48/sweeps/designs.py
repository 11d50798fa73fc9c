"""From a command's words to the words of each job: which keys are swept, and how `design=` combines them."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hydra.types import RunMode
from omegaconf import DictConfig

from twenty48.core.errors import InputError
from twenty48.sweeps.adapter.composer import Composer, is_slurm, sweeper_params
from twenty48.sweeps.adapter.overrides import choices, key_of

MOST_JOBS = 10_000
_TOO_MANY = f"a sweep has from 1 to {MOST_JOBS:,} jobs"
_NEVER_SWEPT = ("design", "baseline", "metric", "margin", "max_seeds", "trials", "dry_run")

Axes = dict[str, list[str]]  # the overrides that each key takes, as in {"seed": ["seed=0", "seed=1"]}


class Design(NamedTuple):
    """The jobs of one study."""

    jobs: list[list[str]]  # for design=tune, those of the arm without the searched keys
    is_sweep: bool
    space: Axes | None = None  # what design=tune searches


def read_designs(composer: Composer, words: Sequence[str], multirun: bool) -> list[Design]:
    typed = _axes(composer, words)
    studies = [typed | {"study": [word]} for word in typed.get("study", [])]
    designs = [_design(composer, axes, multirun) for axes in studies or [typed]]
    jobs = sum(len(design.jobs) for design in designs)
    if jobs > MOST_JOBS:
        raise InputError(_TOO_MANY)
    if jobs > 1 and not all(design.is_sweep for design in designs):
        swept = next(word for word in words if composer.parse(word).is_sweep_override())
        raise InputError(
            f"{swept} has commas: add -m to sweep it, write a number as 3_000_000, or quote text"
        )
    return designs


def _design(composer: Composer, typed: Axes, multirun: bool) -> Design:
    axes, tree = _with_first_files(composer, typed)
    for key in _NEVER_SWEPT:
        if len(axes.get(key, [])) > 1:
            raise InputError(f"{key} holds for a whole sweep, and cannot be swept")
    name = str(composer.parse(axes["design"][0]).value()) if "design" in axes else tree.design
    intervals = [key for key, words in axes.items() if composer.parse(words[0]).is_sweep_override()]
    swept = [key for key, words in axes.items() if (len(words) > 1 or key in intervals) and key != "seed"]
    if name == "tune":
        return _search(axes, swept)
    if intervals:
        raise InputError(
            f"{axes[intervals[0]][0]} is no list of values: write a,b,c or range(...), or add design=tune"
        )
    if name == "grid":
        points = [typed]
    elif name == "one_at_a_time":
        points = _one_at_a_time(axes, swept)
    elif name == "zip":
        points = _zipped(axes, swept)
    else:
        raise InputError(f"design={name}: choose grid, one_at_a_time, zip or tune")
    every_job = (job for point in points for job in _jobs(composer, point))
    jobs = list(itertools.islice(every_job, MOST_JOBS + 1))
    files_ask = tree.hydra.mode == RunMode.MULTIRUN or bool(sweeper_params(tree)) or is_slurm(tree.hydra)
    return Design(jobs, is_sweep=multirun or name != "grid" or files_ask)


def _one_at_a_time(axes: Axes, swept: list[str]) -> list[Axes]:
    first = axes | {key: axes[key][:1] for key in swept}
    return [first, *(first | {key: [word]} for key in swept for word in axes[key][1:])]


def _zipped(axes: Axes, swept: list[str]) -> list[Axes]:
    counts = {len(axes[key]): key for key in swept}
    if len(counts) > 1:
        lengths = " and ".join(f"{count} for {key}" for count, key in counts.items())
        raise InputError(f"design=zip needs as many values for each key, not {lengths}")
    return [axes | {key: [axes[key][i]] for key in swept} for i in range(max(counts, default=1))]


def _search(axes: Axes, swept: list[str]) -> Design:
    if not swept:
        raise InputError("design=tune needs values to search, such as 'ppo.gamma=interval(0.9,0.999)'")
    plain = {key: words for key, words in axes.items() if key not in swept}
    if "exp" in swept:
        plain["exp"] = axes["exp"][:1]
    return Design(_product(plain), is_sweep=True, space={key: axes[key] for key in swept})


def _jobs(composer: Composer, axes: Axes) -> Iterator[list[str]]:
    """Every combination. Each choice of files is composed, because any file may sweep further keys."""
    files = _file_axes(composer, axes)
    for chosen in _product(files):
        fixed = axes | {key: [word] for key, word in zip(files, chosen, strict=True)}
        wider = _axes(composer, sweeper_params(_compose(composer, chosen))) | fixed
        yield from _product(wider) if wider.keys() == fixed.keys() else _jobs(composer, wider)


def _with_first_files(composer: Composer, axes: Axes) -> tuple[Axes, DictConfig]:
    """These axes and those that the first job's files sweep; and those files, composed."""
    while True:
        tree = _compose(composer, [words[0] for words in _file_axes(composer, axes).values()])
        # What is typed replaces a file's axis, and takes its place in the order.
        wider = _axes(composer, sweeper_params(tree)) | axes
        if wider.keys() == axes.keys():
            return wider, tree
        axes = wider


def _compose(composer: Composer, files: Sequence[str]) -> DictConfig:
    """Less a group's choice, if that must wait for the arms of a study to bring in the group."""
    try:
        return composer.shared(*files)
    except InputError as error:
        added = [word for word in files if word.startswith(("+", "hydra"))]
        tree = composer.shared(*added)
        further = _file_axes(composer, _axes(composer, sweeper_params(tree)))
        if further.keys() - _axes(composer, files).keys():
            return tree
        raise InputError(f"{error} (in {' '.join(files)})" if added else error) from None


def _axes(composer: Composer, words: Sequence[str]) -> Axes:
    """As in Hydra, the last word for a key stands."""
    axes: Axes = {}
    for word in words:
        override = composer.parse(word)
        key = key_of(override)
        if override.is_add() and composer.is_group(key) and key in axes and axes[key][0].startswith("+"):
            raise InputError(f"+{key} is given twice: to sweep it, write -m +{key}=a,b")
        axes[key] = choices(word, override, MOST_JOBS + 1)
    return axes


def _file_axes(composer: Composer, axes: Axes) -> Axes:
    """Those that choose files, or Hydra's own settings. Other keys may exist only after these."""
    return {
        key: words
        for key, words in axes.items()
        if key.startswith("hydra") or composer.is_group(key.partition("@")[0])
    }


def _product(axes: Axes) -> list[list[str]]:
    if math.prod(map(len, axes.values())) > MOST_JOBS:
        raise InputError(_TOO_MANY)
    return [*map(list, itertools.product(*axes.values()))]
