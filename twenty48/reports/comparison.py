"""Arms set against a baseline, and the verdict in words."""

from dataclasses import dataclass

from twenty48.core.errors import InputError
from twenty48.reports.arms import Arm, group_arms, varying_keys
from twenty48.reports.folders import Run
from twenty48.reports.statistics import Difference, compare
from twenty48.reports.text import counted, plain, span

_MOST_NAMED = 12


@dataclass(frozen=True)
class Comparison:
    arms: list[Arm]
    baseline: Arm | None  # None until a run has finished
    differences: dict[Arm, Difference]
    notes: list[str]  # what a reader must know to trust the numbers

    @property
    def runs(self) -> list[Run]:
        return [run for arm in self.arms for run in arm.runs]

    @property
    def title(self) -> str:
        return plain(", ".join(sorted({run.info.study or "" for run in self.runs} - {""}))) or "Runs"

    @property
    def question(self) -> str:
        return plain(" ".join(dict.fromkeys(run.info.question for run in self.runs)))


def compare_runs(
    runs: list[Run], notes: list[str], baseline: str | None = None, *, strict: bool = False
) -> Comparison:
    """Without a baseline, the study's own is used. One that names no arm is an error only if `strict`."""
    notes = list(notes)
    agents = [run for run in runs if run.score is not None or run.result.status != "finished"]
    if datasets := len(runs) - len(agents):
        notes.append(f"Left out: {counted(datasets, 'run')} without a score, such as a dataset.")
    arms, repeats = group_arms(agents)
    if repeats:
        seeds = _listed([f"{run.info.exp} seed {run.info.seed} ({run.result.status})" for run in repeats])
        notes.append(f"A seed counts once, so these further copies are left out: {seeds}.")
    if "budget" in varying_keys(arms):
        notes.append("The arms have different budgets, so some differences compare unlike things.")
    elif any(arm.abridged for arm in arms):
        notes.append("Some arms differ in more settings than their labels show: the report lists them all.")
    if baseline and strict and not _named(arms, baseline):
        raise InputError(f"baseline={baseline} names no arm: choose from {_listed([a.label for a in arms])}")
    recorded = [run.info.baseline for run in sorted(agents, key=lambda run: run.started) if run.info.baseline]
    base, why = _choose_baseline(arms, baseline or (recorded[-1] if recorded else None))
    others = [arm for arm in arms if arm.scores and arm is not base]
    differences = compare([arm.scores for arm in others], base.scores) if base else []
    notes = [why, *notes] if why and others else notes
    return Comparison(arms, base, dict(zip(others, differences, strict=True)), [*map(plain, notes)])


def verdict(comparison: Comparison) -> list[str]:
    """A headline, then a sentence for each arm."""
    base, differences = comparison.baseline, comparison.differences
    if base is None:
        return ["No verdict yet: no run has finished with a score."]
    mean = f"{base.mean(lambda run: run.score):,.0f} over {counted(len(base.scores), 'seed')}"
    lines = [f"{base.label} scores {mean}. No other arm has a score to compare it with."]
    if differences:
        outcomes = [difference.outcome for difference in differences.values()]
        tally = [f"{n} {word}" for word in ("higher", "lower", "inconclusive") if (n := outcomes.count(word))]
        lines = [f"Against {base.label}, which scores {mean}: {', '.join(tally)}."]
    ranked = sorted(
        differences, key=lambda a: (differences[a].outcome == "inconclusive", -differences[a].mean)
    )
    lines += [_sentence(arm, base, differences[arm]) for arm in ranked[:_MOST_NAMED]]
    if rest := ranked[_MOST_NAMED:]:
        lines.append(f"The table has {counted(len(rest), 'more arm')}.")
    if unfinished := sum(run.score is None for run in comparison.runs):
        lines.append(f"This leaves out {counted(unfinished, 'run')} that failed or did not finish yet.")
    return lines


def _sentence(arm: Arm, base: Arm, difference: Difference) -> str:
    start = f"{arm.label} is {difference.outcome}: {difference.mean:+,.0f}"
    if difference.interval is None:
        few = min(len(arm.scores), len(base.scores)) < 2
        return f"{start}, but {'one seed gives' if few else 'seeds that all score alike give'} no interval."
    evidence = f"{start} (95% interval {span(difference.interval, '+,.0f')})"
    low, high = difference.interval
    if difference.outcome == "inconclusive" and low * high > 0:
        return f"{evidence}, which does not survive Holm's correction."
    return f"{evidence}."


def _named(arms: list[Arm], name: str) -> list[Arm]:
    return [arm for arm in arms if arm.label == name] or [arm for arm in arms if arm.answers_to(name)]


def _choose_baseline(arms: list[Arm], name: str | None) -> tuple[Arm | None, str]:
    """The baseline, and why it was chosen if that is not plain. Scores have no say."""
    scored = [arm for arm in arms if arm.scores]
    matches = _named(scored, name) if name else []
    if len(matches) == 1:
        return matches[0], ""
    if matches:
        latest = max(matches, key=lambda arm: max(run.started for run in arm.runs))
        return latest, f"Several arms answer to {name}, so the baseline is the latest: {latest.label}."
    if not scored:
        return None, ""
    cause = f"The baseline {name} has no finished run" if name else "No baseline was named"
    return scored[0], f"{cause}, so the first arm stands in: {scored[0].label}. Choose one with baseline=."


def _listed(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")
