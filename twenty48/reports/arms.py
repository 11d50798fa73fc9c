"""Arms, their labels and their baseline: for a sweep before it trains, and for any runs afterwards."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from twenty48.core.errors import InputError
from twenty48.core.settings import number_or_text, parse_number
from twenty48.game.settings import Game
from twenty48.learners.report_spec import ReportSpec
from twenty48.reports.metrics import Metric
from twenty48.reports.run import Run
from twenty48.reports.text import counted, listed, plain, setting_text, unused_name
from twenty48.storage.study import Choice

_MOST_KEYS_IN_LABEL = 3


@dataclass(frozen=True, eq=False)
class Arm:
    """One configuration, which is trained on several seeds."""

    settings: dict[str, Any]  # by dotted key. Empty for the rows of a table
    choices: list[Choice]  # each way in which it was asked for
    game: Game | str  # that its evaluation plays
    trained_on: Game | str
    position: float = math.inf  # in the order in which the arms were asked for
    runs: list[Run] = field(default_factory=list)  # one for each seed
    asked: list[Run] = field(default_factory=list)  # its runs as each sweep lists them
    keys: Sequence[str] = ()  # the settings that tell it from other arms of the same name
    label: str = ""
    abridged: bool = False  # it differs from those arms in further settings

    @cached_property
    def names(self) -> list[str]:
        """The values of `exp`: several, if they stand for the same settings."""
        return sorted({choice["exp"] for choice in self.choices})

    @cached_property
    def typed(self) -> dict[str, str]:
        return {key: text for choice in self.choices[::-1] for key, text in choice.items() if key != "exp"}

    @property
    def learner(self) -> str | None:
        return self.settings.get("learner._target_")

    def value(self, key: str) -> Any:
        """A setting, or what was typed for a group or an input. None if it has neither."""
        if key in self.typed and isinstance(self.settings.get(key, ""), str):
            return number_or_text(self.typed[key])
        if key in self.settings:
            return self.settings[key]
        # Reward terms without weight are not recorded.
        if key.startswith("reward.") and any(each.startswith("reward.") for each in self.settings):
            return 0.0
        return None

    def shown(self, key: str) -> str | None:
        """The value as it is typed. A null that nobody typed is as good as no setting."""
        return None if (value := self.value(key)) is None and key not in self.typed else setting_text(value)

    def level(self, choice: Choice, key: str) -> str | None:
        """The value of a key under one of its choices."""
        return choice.get(key) or self.shown(key)

    @property
    def finished(self) -> list[Run]:
        return [run for run in self.runs if run.is_finished]

    def mean(self, measure: Callable[[Run], Any]) -> float | None:
        """The mean over the finished runs that have this measure."""
        values = [value for run in self.finished if isinstance(value := measure(run), int | float)]
        return sum(values) / len(values) if values else None

    def final(self, key: str) -> float | None:
        return self.mean(lambda run: run.final(key))

    def answers_to(self, name: str) -> bool:
        """True if each word of the name is its `exp`, or a `key=value` that holds for it."""
        pairs = [word.lstrip("+").partition("=") for word in name.split()]
        wanted = [(key, text) if text else ("exp", key) for key, _, text in pairs]
        return name in self.names or any(
            all(_comparable(text) == _comparable(self.level(choice, key)) for key, text in wanted)
            for choice in self.choices
        )


def named(arms: Sequence[Arm], name: str) -> list[Arm]:
    return [arm for arm in arms if arm.label == name] or [arm for arm in arms if arm.answers_to(name)]


def find_baseline(arms: Sequence[Arm], name: str) -> Arm:
    matches = named(arms, name)
    if len(matches) == 1:
        return matches[0]
    raise no_such_arm(f"baseline={name}", "fits several arms" if matches else "names no arm", matches or arms)


def no_such_arm(asked: str, fault: str, choices: Sequence[Arm]) -> InputError:
    labels = dict.fromkeys(f'"{arm.label}"' if " " in arm.label else arm.label for arm in choices)
    return InputError(f"{asked} {fault}: choose from {listed([*labels])}")


def _comparable(text: str | None) -> Any:
    return text and parse_number(text.lower() if text.lower() in ("true", "false") else text)


def group_arms(runs: Sequence[Run]) -> tuple[list[Arm], list[str]]:
    """The arms, not yet labelled, and a note on each kind of run that is left out.

    A sweep's arms stay as it stored them. Those of several sweeps, and loose runs, are pooled if their
    settings and code are equal.
    """
    agents = [run for run in runs if run.is_agent]
    stored = grouped(agents, lambda run: (id(run.sweep), run.arm_number) if run.sweep else id(run))
    pooled = grouped(stored, lambda arm: _identity(arm[0]))
    arms, repeats, notes = [], [], []
    for position, equal in enumerate(pooled):
        asked = [run for arm in equal for run in arm]
        kept = []
        for copies in grouped(asked[::-1], lambda run: run.seed):
            # The copy that counts is never chosen by its score.
            copies.sort(key=lambda run: (not run.is_finished, -(run.steps or 0), run.started))
            kept.append(copies[0])
            repeats += [
                same[0] for same in grouped(copies, lambda run: run.folder and run.folder.resolve())[1:]
            ]
        kept.sort(key=lambda run: run.seed)
        first = kept[0]
        settings = first.settings and first.settings | {"budget": first.budget}
        choices = distinct(choice for arm in equal for choice in arm[0].choices)
        place = position if asked[0].sweep else math.inf
        arms.append(Arm(settings, choices, first.game, first.trained_on, place, kept, asked))
    if datasets := len(runs) - len(agents):
        notes.append(f"Left out: {counted(datasets, 'run')} without a score, such as a dataset.")
    if seeds := [f"{run.exp} seed {run.seed} ({run.status})" for run in repeats]:
        notes.append(f"A seed counts once, so these further copies are left out: {listed(seeds)}.")
    return arms, notes


def _identity(run: Run) -> str:
    """What the seeds of an arm have in common. A table tells only their names."""
    return json.dumps(run.settings or [run.choices, run.game], sort_keys=True)


def by_game(arms: Sequence[Arm], metric: Metric) -> dict[str, list[Arm]]:
    """The arms whose values can be compared, by the name of their game, and labelled within it.

    A table that names no game goes with the one game of the other arms.
    """

    def name(arm: Arm) -> str:
        if metric.in_games or arm.game == arm.trained_on:
            return str(arm.game)
        return f"{arm.trained_on}, scored on {arm.game}"

    known = [*dict.fromkeys(filter(None, map(name, arms)))] or [""]
    if known[1:] and (nameless := [arm for arm in arms if not arm.game]):
        table = nameless[0].runs[0].table
        raise InputError(f"{table} needs a column `game`, because the other runs are of {listed(known)}")
    return {game: label_arms([arm for arm in arms if name(arm) in (game, "")]) for game in known}


def renamed(arms: Sequence[Arm], names: Mapping[str, str]) -> list[Arm]:
    """With display names, in natural order. If several arms fit, only those words are replaced."""
    arms = sorted(arms, key=lambda arm: _natural(arm.label))
    labels = {arm: arm.label for arm in arms}
    for words, name in names.items():
        for arm in (matches := named(arms, words)):
            part = rf"(?<!\S){re.escape(words)}(?!\S)" if matches[1:] else "^.*$"
            labels[arm] = plain(re.sub(part, name.replace("\\", "\\\\"), labels[arm], count=1))
    if twice := [label for label, count in Counter(labels.values()).items() if count > 1 or not label]:
        raise InputError(f'names: each arm needs a name of its own, and "{twice[0]}" is none')
    return [replace(arm, label=label) for arm, label in labels.items()]


def distinct(choices: Iterable[Choice]) -> list[Choice]:
    return list({frozenset(choice.items()): choice for choice in choices}.values())


def by_spec(arms: Iterable[Arm]) -> list[tuple[ReportSpec, list[Arm]]]:
    """What each learner declares, and its arms."""
    groups = grouped(arms, lambda arm: arm.runs[0].spec.model_dump_json())
    return [(group[0].runs[0].spec, group) for group in groups]


def unit_of(arms: Iterable[Arm]) -> str:
    """What their learners call a step, if they agree."""
    units = {info.unit if (info := arm.runs[0].info) else "Steps" for arm in arms}
    return units.pop() if len(units) == 1 else "Steps"


def varying_keys(arms: Sequence[Arm]) -> list[str]:
    """The settings in which these arms differ. `code` counts as one, and comes last."""
    settings = [arm.settings for arm in arms if arm.settings]
    keys = sorted(set().union(*settings), key=lambda key: (key == "code", key))
    return [key for key in keys if any(each.get(key) != settings[0].get(key) for each in settings)]


def swept_keys(arms: Sequence[Arm]) -> list[str]:
    """The typed keys in which these arms differ."""
    typed = dict.fromkeys(key for arm in arms for key in arm.typed)
    return [key for key in typed if len({arm.shown(key) for arm in arms}) > 1]


def label_arms(arms: Sequence[Arm]) -> list[Arm]:
    """The arms in the order of their positions, each with a label that tells it from the others."""
    always = ["budget"] if "budget" in varying_keys(arms) else []
    labelled: dict[str, Arm] = {}
    for namesakes in grouped(arms, lambda arm: tuple(arm.names)):
        telling, abridged = _telling_keys(namesakes)
        keys = list(dict.fromkeys([*always, *telling]))
        for arm in namesakes:
            label = unused_name(_label(arm, keys), labelled)  # values can read alike, as 1 and "1" do
            labelled[label] = replace(arm, keys=keys, label=label, abridged=abridged)
    return sorted(labelled.values(), key=lambda arm: arm.position)


def _telling_keys(arms: list[Arm]) -> tuple[list[str], bool]:
    """The keys that tell these arms apart, and whether they hide further differences."""

    def count_labels(keys: list[str]) -> int:
        return len({_label(arm, keys) for arm in arms})

    keys, varying = swept_keys(arms), varying_keys(arms)
    if count_labels(keys) == len(arms):
        return keys, False
    if not keys and len(varying) <= _MOST_KEYS_IN_LABEL:
        keys = [key for key in varying if key != "code"]
    # A budget changes many keys together, and says the most.
    for key in sorted(varying, key=lambda key: key not in ("budget", "steps")):
        if count_labels([*keys, key]) > count_labels(keys):
            keys.append(key)
    return keys, bool(set(varying) - {*keys, "budget", "code"})


def _label(arm: Arm, keys: Iterable[str]) -> str:
    words = [f"{key}={text}" for key in keys if (text := arm.shown(key)) is not None]
    return plain(" ".join([" = ".join(arm.names), *words]))


def grouped[Item](items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _natural(label: str) -> list[str | float]:
    """A sort key that puts 2 before 10, and 5e-05 before 0.001."""
    parts = re.split(r"((?:(?<==)-)?\d+(?:\.\d+)?(?:e[+-]\d+)?)", label)
    return [float(part) if i % 2 else part for i, part in enumerate(parts)]
