"""The arms' results over all games, on scores that are normalised within each game."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from twenty48.reports.arms import Arm, varying_keys
from twenty48.reports.comparison import Comparison
from twenty48.reports.text import listed
from twenty48.statistics import robust
from twenty48.statistics.contrasts import Contrast


class AcrossGames:
    """An arm counts if every game has a value under its label."""

    def __init__(self, comparisons: Sequence[Comparison]) -> None:
        self.games, self.metric = [each.game for each in comparisons], comparisons[0].metric
        by_label = [{arm.label: arm for arm in each.scored} for each in comparisons]
        labels = dict.fromkeys(label for arms in by_label for label in arms)
        self.left_out = [label for label in labels if not all(label in arms for arms in by_label)]
        self._arms = {
            label: [arms[label] for arms in by_label] for label in labels if label not in self.left_out
        }
        self._scores = {label: _by_game_and_seed(comparisons, arms) for label, arms in self._arms.items()}
        baselines = {each.baseline.label if each.baseline else "" for each in comparisons}
        self.baseline = baselines.pop() if len(baselines) == 1 else ""

    @property
    def obstacle(self) -> str:
        """Why there is no summary, if there is none."""
        if not (self.baseline and len(self._scores) > 1):
            return "it needs the same baseline and another arm in every game"
        if np.nanmean(self._scores[self.baseline], axis=1).min() <= 0:
            return "scores are divided by the baseline's mean, which must be above 0 in every game"
        return ""

    @cached_property
    def normalised(self) -> dict[str, np.ndarray]:
        """[games, seeds] by label."""
        scores = {} if self.obstacle else self._scores
        return {label: robust.normalised(each, scores[self.baseline]) for label, each in scores.items()}

    @cached_property
    def means(self) -> dict[str, float]:
        return {label: robust.interquartile_mean(each) for label, each in self.normalised.items()}

    @cached_property
    def gains(self) -> dict[str, Contrast]:
        others = (label for label in self.normalised if label != self.baseline)
        return {
            each: robust.gain_across_games(self._scores[each], self._scores[self.baseline]) for each in others
        }

    @property
    def warnings(self) -> list[str]:
        found = [f"Not in every game, and so not in the summary across games: {listed(self.left_out)}."]
        found = found if self.left_out and self.normalised else []
        for label in self.normalised:
            if keys := _unlike_keys(self._arms[label]):
                found.append(
                    f"{label} counts as one arm across games, though it differs in {listed(keys, 4)}."
                )
        return found


def _by_game_and_seed(comparisons: Sequence[Comparison], arms: list[Arm]) -> np.ndarray:
    values = [each.values[arm] for each, arm in zip(comparisons, arms, strict=True)]
    seeds = sorted(set().union(*values))
    return np.array([[by_seed.get(seed, np.nan) for seed in seeds] for by_seed in values])


def _unlike_keys(arms: list[Arm]) -> list[str]:
    """The settings in which they differ, but for those that go with a game, such as a teacher of its own."""
    inputs = {key for arm in arms for run in arm.runs if run.info for key in run.info.inputs}
    usual = ("game", "eval", "judge", "code")
    return [key for key in varying_keys(arms) if key.partition(".")[0] not in usual and key not in inputs]
