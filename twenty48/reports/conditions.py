"""What a verdict rests on: what was measured, and what was unequal or went wrong."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from twenty48.game.settings import STANDARD
from twenty48.reports.arms import Arm, unit_of
from twenty48.reports.comparison import Comparison
from twenty48.reports.diagnosis import diagnose_play
from twenty48.reports.metrics import JUDGED
from twenty48.reports.run import GREEDY_SCORE, SECONDS, TRAINING_SCORE, Run
from twenty48.reports.text import listed, span
from twenty48.storage.record import fixed_inputs

_UNEQUAL_STEPS = 1.05  # learners round their steps up, each in its own way
_DECIDE_SPEED = ("cpu", "device", "threads")
_CHANGE_NO_WEIGHTS = ("twenty48", "hydra-core", "wandb")  # our own code is compared by its digest


def basis(comparison: Comparison) -> Iterator[str]:
    """What number each run gives, and what was trained where the arms' names do not suggest it."""
    arms, metric = [arm for arm in comparison.scored if arm.settings], comparison.metric
    if theirs := [arm for arm in comparison.scored if arm not in arms]:
        tables = listed([*dict.fromkeys(arm.runs[0].table for arm in theirs)])
        yield (
            f"The {metric.title} of {listed([arm.label for arm in theirs])} comes from {tables}. "
            "The report cannot check how those runs were trained or scored."
        )
    if not arms:
        return
    subject = f"For {listed([arm.label for arm in arms])}, this" if theirs else "This"
    games = ""
    if metric.in_games:
        games = f" in {_range(arm.settings['eval.games'] for arm in arms)} greedy games"
    if arms[0].game != STANDARD and metric.in_games and comparison.context.games == 1:
        games += f" of {arms[0].game}"
    elif arms[0].trained_on != STANDARD and comparison.context.games == 1:
        games += f" on {arms[0].trained_on}"
    length = f"{_range(run.steps or 0 for arm in arms for run in arm.finished)} {unit_of(arms).lower()}"
    if all("seconds" in arm.settings for arm in arms):
        length = f"{_range(arm.settings['seconds'] for arm in arms)} seconds of training, or {length}"
    budgets = listed(sorted({arm.settings["budget"] for arm in arms}))
    yield f"{subject} is the {metric.title}{games}, after {length} (budget {budgets})."
    if others := sorted({str(arm.trained_on) for arm in arms if arm.trained_on != arm.game}):
        who = [arm.label for arm in arms if arm.trained_on != arm.game]
        yield f"{'The arms' if len(who) == len(arms) else listed(who)} trained on {listed(others)}."
    if _rests_on_time(comparison):
        yield what_time_counts(arms)
    yield comparison.recorded.tuned
    if narrow := [arm.label for arm in arms if arm.settings.get("form") == "narrow"]:
        several = "All arms are" if len(narrow) == len(arms) else f"{listed(narrow)} are"
        yield (
            f"{several if narrow[1:] else f'{narrow[0]} is'} in the narrow form: a narrower network with a "
            "retuned update, whose scores are not those of the published form."
        )
        sizes = defaultdict(list)
        for arm in arms:
            if count := arm.mean(lambda run: run.parameters):
                sizes[count].append(arm.label)
        if counts := [f"{count:,.0f} in {listed(labels)}" for count, labels in sizes.items()]:
            yield f"Parameters: {'; '.join(counts)}."


def _range(values: Iterable[float]) -> str:
    low, *higher = sorted(set(values))
    return span((low, higher[-1]), ",.12g") if higher else f"{low:,.12g}"


def _rests_on_time(comparison: Comparison) -> bool:
    is_timed = any("seconds" in arm.settings for arm in comparison.scored)
    return is_timed or comparison.metric.name.partition(":")[0] in (SECONDS, "seconds_to")


def what_time_counts(arms: Sequence[Arm]) -> str:
    by_wall = [arm.label for arm in arms if any(run.clock == "wall" for run in arm.runs)]
    why = "as for any run on a GPU or of a release up to 0.4.0"
    if len(by_wall) == len(arms):
        return f"Seconds are wall-clock time in training, {why}."
    exception = f", but wall-clock time for {listed(by_wall)}, {why}" if by_wall else ""
    return f"Seconds are CPU time in training{exception}."


def warnings(comparison: Comparison) -> Iterator[str]:
    yield from _unequal(comparison)
    infos = [info for arm in comparison.scored if (info := arm.runs[0].info)]
    if len({frozenset(fixed_inputs(info.settings, info.inputs)) for info in infos}) > 1:
        yield (
            "The arms differ in a teacher, dataset or model that is the same for every seed. "
            "So the verdict holds for those very inputs, and not for others that are made in the same way."
        )
    for copy, original in comparison.copies.items():
        yield f"{copy.label} is the same as {original.label}: each seed trained the same weights."
    metric, of_scored = comparison.metric, {run for arm in comparison.scored for run in arm.runs}
    if metric.key == TRAINING_SCORE and len({arm.learner for arm in comparison.scored}) > 1:
        yield (
            "Each learner plays its training games in its own way, sampled or greedy. "
            f"So their {TRAINING_SCORE} can rank them otherwise than their evaluation does."
        )
    early = {run for arm in comparison.scored for run in _ended_early(arm)}
    counts: dict[str, Callable[[Run], object]] = {
        "failed, so that only the survivors count": lambda run: run.status == "failed",
        f"have no {metric.name}, so that only the others count": lambda run: (
            run in of_scored and run.is_finished and metric.of(run) is None
        ),
        "have not finished": lambda run: run.status in ("running", "interrupted"),
        "end before others of their arm, and count with their last value": lambda run: (
            run in early and metric.of(run) is not None
        ),
        "never got there, and count with their whole length": lambda run: (
            run.is_finished and metric.cut_short(run)
        ),
        "ignore the board, and play one fixed order of moves": diagnose_play,
        "have lost their games.csv, so that any luck they share is left out": lambda run: (
            metric.per_game and run.folder and run.is_finished and run not in comparison.games
        ),
        "were trained by earlier code, and accepted with accept_old_code=true": lambda run: (
            run.info and run.info.accepted
        ),
    }
    for what, holds in counts.items():
        hits = [
            f"{count} of {len(arm.runs)} in {arm.label}"
            for arm in comparison.arms
            if (count := sum(bool(holds(run)) for run in arm.runs))
        ]
        if hits:
            yield f"Seeds that {what}: {listed(hits, 6)}."
    as_planned = {
        "metric": metric.name.removeprefix("eval/") == comparison.recorded.metric.removeprefix("eval/"),
        "margin": comparison.margin == comparison.recorded.margin,
        "baseline": comparison.baseline in (None, comparison.recorded_baseline),
    }
    if comparison.plan and (changed := [part for part in as_planned if not as_planned[part]]):
        yield (
            f"The {' and the '.join(changed)} of this report did not belong to the plan. "
            "The 5% chance of a false verdict does not cover a choice made after seeing the results."
        )


def _ended_early(arm: Arm) -> list[Run]:
    """A table does not say whether a run whose rows stop has crashed."""
    longest = max(run.steps or 0 for run in arm.runs)
    return [run for run in arm.runs if run.table and run.steps and run.steps * _UNEQUAL_STEPS < longest]


def _unequal(comparison: Comparison) -> Iterator[str]:
    """Each condition that is not the same for all arms, with the first arm that has each of its values."""
    examples: dict[str, dict[str, Arm]] = defaultdict(dict)
    for arm in comparison.scored:
        for what, value in _conditions(comparison, arm):
            examples[what].setdefault(value, arm)
    for what, first in examples.items():
        if len(first) > 1:
            values = [f"{value} for {arm.label}" for value, arm in first.items()]
            yield f"{what}: {listed(values, 4)}."


def _conditions(comparison: Comparison, arm: Arm) -> Iterator[tuple[str, str]]:
    """Those that are known of this arm."""
    metric, settings, arms = comparison.metric, arm.settings, comparison.scored
    if settings:
        yield "The arms got unequal budgets", settings["budget"]
    steps = {each: count for each in arms if (count := each.mean(lambda run: run.steps))}
    if all("seconds" in each.settings for each in arms):
        yield "The arms got unequal seconds", f"{settings['seconds']:,.12g}"
    elif arm in steps and max(steps.values()) > _UNEQUAL_STEPS * min(steps.values()):
        yield "The arms got unequal steps", f"{steps[arm]:,.0f}"
    if settings and metric.in_games:
        yield (
            "The arms got unequal games",
            f"{settings['eval.games']:,} from seed {settings['eval.first_seed']:,}",
        )
    if code := settings.get(f"eval.metrics.{metric.key}"):
        yield f"The arms' {metric.key} comes from different code", code
    if metric.key in JUDGED and (judge := settings.get("eval.judge")):
        yield "The arms have different judges", judge
    for run in arm.finished:
        if metric.of_curve and metric.key == GREEDY_SCORE:
            yield "The curves have unequal numbers of points", str(len(run.series(metric.key)[0]))
        for start in run.starts:
            if _rests_on_time(comparison):
                for part in sorted(start.hardware.keys() & _DECIDE_SPEED):
                    yield f"The runs were timed with unequal hardware ({part})", str(start.hardware[part])
            for library in sorted(start.versions.keys() - _CHANGE_NO_WEIGHTS):
                yield f"The runs were trained with different versions of {library}", start.versions[library]
