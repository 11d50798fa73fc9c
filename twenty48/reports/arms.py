"""Runs grouped into arms, and the arms' labels."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from twenty48.core.settings import number_or_text, parse_number
from twenty48.reports.folders import Run
from twenty48.reports.text import plain, setting_text

Item = TypeVar("Item")

_MOST_KEYS_IN_LABEL = 3


@dataclass(frozen=True, eq=False)
class Arm:
    """Runs with equal settings and code, one for each seed."""

    runs: list[Run]
    names: list[str]  # the values of `exp`: several, if they stand for the same settings
    asked: list[Run]  # its runs under each name and set of overrides that a study has for them
    keys: Sequence[str] = ()  # the settings that tell it from other arms of the same name
    label: str = ""
    abridged: bool = False  # it differs from those arms in further settings

    @cached_property
    def settings(self) -> dict[str, Any]:
        return self.runs[0].settings | {"budget": self.runs[0].result.budget}

    @cached_property
    def typed(self) -> dict[str, str]:
        return {key: value for run in reversed(self.runs) for key, value in run.typed.items()}

    def value(self, key: str) -> Any:
        """A setting, or what was typed for another key, such as a group. None if it has neither."""
        if key in self.settings and not (key in self.typed and key in self.runs[0].info.inputs):
            return self.settings[key]
        if key in self.typed:
            return number_or_text(self.typed[key])
        # Reward terms without weight are not recorded.
        return (
            0.0 if key.startswith("reward.") and any(k.startswith("reward.") for k in self.settings) else None
        )

    def shown(self, key: str) -> str | None:
        """The value as it is typed."""
        value = self.value(key)
        return None if value is None and key not in self.settings else setting_text(value)

    @property
    def position(self) -> float:
        return min(run.position for run in self.asked)

    @property
    def finished(self) -> list[Run]:
        return [run for run in self.runs if run.score is not None]

    @property
    def scores(self) -> list[float]:
        return [run.score for run in self.runs if run.score is not None]

    def mean(self, measure: Callable[[Run], Any]) -> float | None:
        """The mean over the finished runs that have this measure."""
        values = [value for run in self.finished if isinstance(value := measure(run), int | float)]
        return sum(values) / len(values) if values else None

    def answers_to(self, name: str) -> bool:
        return name == self.label or any(
            fits(name, run.info.exp, lambda key, run=run: run.typed.get(key) or self.shown(key))  # type: ignore[misc]
            for run in self.asked
        )


def fits(name: str, exp: str, shown: Callable[[str], str | None]) -> bool:
    """True if each word of the name is this `exp`, or a `key=value` that holds."""
    pairs = (word.lstrip("+").removeprefix("exp=").partition("=") for word in name.split())
    return name == exp or all(
        _comparable(text) == _comparable(shown(key)) if text else key == exp for key, _, text in pairs
    )


def _comparable(text: str | None) -> Any:
    return text and parse_number(text.lower() if text.lower() in ("true", "false") else text)


def group_arms(runs: Iterable[Run]) -> tuple[list[Arm], list[Run]]:
    """Labelled arms in natural order, and the runs left out because they repeat a seed."""
    arms, repeats = [], []
    for group in _grouped(runs, lambda run: json.dumps(run.settings, sort_keys=True)):
        kept = []
        for copies in _grouped(group, lambda run: run.info.seed):
            # The copy that counts is never chosen by its score.
            first, *others = sorted(copies, key=lambda run: (run.score is None, -run.steps, run.started))
            kept.append(first)
            repeats += [run for run in others if run.folder.resolve() != first.folder.resolve()]
        arms.append(
            Arm(sorted(kept, key=lambda run: run.info.seed), sorted({run.info.exp for run in group}), group)
        )
    always = [key for key in varying_keys(arms) if key == "budget"]
    by_name = _grouped(arms, lambda arm: tuple(arm.names))
    labelled = [arm for namesakes in by_name for arm in _labelled(namesakes, always)]
    return sorted(labelled, key=lambda arm: _natural(arm.label)), repeats


def varying_keys(arms: Sequence[Arm]) -> list[str]:
    """The settings in which these arms differ. `code` counts as one, and comes last."""
    settings = [arm.settings for arm in arms]
    keys = sorted(set().union(*settings), key=lambda key: (key == "code", key))
    return [key for key in keys if any(each.get(key) != settings[0].get(key) for each in settings)]


def _labelled(namesakes: list[Arm], always: list[str]) -> list[Arm]:
    keys = varying_keys(namesakes)
    typed = dict.fromkeys(key for arm in namesakes for key in arm.typed)
    needed = [key for key in typed if len({arm.shown(key) for arm in namesakes}) > 1]
    as_typed = bool(needed) and _distinct(namesakes, needed) == len(namesakes)
    if len(keys) > _MOST_KEYS_IN_LABEL:  # a config group or a budget changes many keys together
        keys.sort(key=lambda key: key not in ("budget", "steps"))
    elif not needed:
        needed = [key for key in keys if key != "code"]
    for key in keys:
        if _distinct(namesakes, [*needed, key]) > _distinct(namesakes, needed):
            needed.append(key)
    shown = list(dict.fromkeys([*always, *needed]))
    abridged = not as_typed and bool(set(keys) - {*shown, "code"})
    labels = [_label(arm, shown) for arm in namesakes]
    # Values can differ and still read alike, as 1 and "1" do.
    return [
        replace(
            arm,
            keys=shown,
            abridged=abridged,
            label=f"{label} #{i + 1}" if labels.count(label) > 1 else label,
        )
        for i, (arm, label) in enumerate(zip(namesakes, labels, strict=True))
    ]


def _label(arm: Arm, keys: Iterable[str]) -> str:
    words = [f"{key}={text}" for key in keys if (text := arm.shown(key)) is not None]
    return plain(" ".join([" = ".join(arm.names), *words]))


def _distinct(arms: list[Arm], keys: list[str]) -> int:
    return len({_label(arm, keys) for arm in arms})


def _grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> Iterable[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups.values()


def _natural(label: str) -> list[str | float]:
    """A sort key that puts 2 before 10, and 5e-05 before 0.001."""
    parts = re.split(r"((?:(?<==)-)?\d+(?:\.\d+)?(?:e[+-]\d+)?)", label)
    return [float(part) if i % 2 else part for i, part in enumerate(parts)]
