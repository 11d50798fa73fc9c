"""A comparison's verdict in words, with what it rests on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from twenty48.reports.arms import Arm
from twenty48.reports.comparison import Comparison
from twenty48.reports.diagnosis import diagnose_play
from twenty48.reports.folders import Run
from twenty48.reports.text import counted, listed, plain, significant, span
from twenty48.statistics.verdicts import MOST_SEEDS, Judgement

VERDICTS = ("higher", "lower", "equivalent", "inconclusive", "same")

_MOST_NAMED = 8
_UNEQUAL_STEPS = 1.05  # learners round their steps up, each in its own way
_CHANGE_NO_WEIGHTS = ("twenty48", "hydra-core", "wandb")  # our own code is compared by its digest


class Answer(NamedTuple):
    headline: str
    sentences: list[str]


class Verdict(NamedTuple):
    answers: list[Answer]  # on a grid's effects, on the arms, or on both
    basis: str
    warnings: list[str]

    def lines(self) -> list[str]:
        said = [line for headline, sentences in self.answers for line in (headline, *sentences)]
        return [*said, *filter(None, [self.basis]), *self.warnings]


def verdict(comparison: Comparison) -> Verdict:
    if comparison.lacks_metric:
        return Verdict([Answer(plain(f"No verdict: no run has a {comparison.metric.name}."), [])], "", [])
    if not comparison.values:
        return Verdict([Answer("No verdict yet: no run has finished with a score.", [])], "", [])
    answers = [_on_effects(comparison)] if comparison.grid.is_crossed else []
    answers += [_on_arms(comparison)] if comparison.judges_arms else []
    basis = " ".join([f"This is the {measure(comparison)}.", *ground(comparison)])
    return Verdict(answers, plain(basis), [*map(plain, warnings(comparison))])


def _on_arms(comparison: Comparison) -> Answer:
    base, differences = comparison.baseline, comparison.differences
    if base is None:
        return Answer(
            f"No verdict: the baseline {plain(comparison.named_baseline or 'arm')} has no finished run here.",
            [],
        )
    verb = "scores" if comparison.metric.name == "score_mean" else "has"
    seeds = counted(len(comparison.values[base]), "seed")
    mean = f"{verb} {comparison.estimate(base).value:{comparison.format}} over {seeds}"
    if not differences:
        return Answer(f"{base.label} {mean}. No other arm has a score to compare it with.", [])
    ranked = sorted(
        differences, key=lambda arm: (differences[arm].verdict == "inconclusive", -differences[arm].value)
    )
    sentences = [
        _sentence(comparison, arm.label, differences[arm], [arm, base]) for arm in ranked[:_MOST_NAMED]
    ]
    if rest := ranked[_MOST_NAMED:]:
        sentences.append(f"The table has {counted(len(rest), 'more arm')}.")
    sentences += _advice(comparison, {arm.label: found for arm, found in differences.items()})
    return Answer(f"Against {base.label}, which {mean}: {_tally(differences.values())}.", sentences)


def _on_effects(comparison: Comparison) -> Answer:
    grid, effects = comparison.grid, comparison.effects
    mains, interactions = ({e: found for e, found in effects.items() if len(e) == size} for size in (1, 2))
    told = [*mains, *(effect for effect, found in interactions.items() if found.verdict in VERDICTS[:2])]
    told.sort(
        key=lambda effect: (
            VERDICTS.index(effects[effect].verdict) > 1,
            len(effect),
            -abs(effects[effect].value),
        )
    )
    sentences = []
    for effect in told[:_MOST_NAMED]:
        subject = (
            f"The interaction {grid.name(effect)}"
            if effect[1:]
            else f"{grid.name(effect)}, against {grid.reference(effect).partition('=')[2]},"
        )
        arms = [comparison.scored[number] for number in grid.effects[effect].weights]
        sentences.append(_sentence(comparison, subject, effects[effect], arms))
    if rest := told[_MOST_NAMED:]:
        sentences.append(f"The table has {counted(len(rest), 'more effect')}.")
    sentences += _advice(comparison, {grid.name(effect): found for effect, found in mains.items()})
    runs = counted(sum(map(len, comparison.values.values())), "run")
    headline = f"Main effects of {plain(listed(list(grid.levels)))} over {runs}: {_tally(mains.values())}."
    if interactions:
        headline += f" Interactions: {_tally(interactions.values())}."
    return Answer(headline, sentences)


def _tally(judgements: Iterable[Judgement]) -> str:
    verdicts: list[str] = [each.verdict for each in judgements]
    return ", ".join(f"{count} {word}" for word in VERDICTS if (count := verdicts.count(word))) or "none"


def _sentence(comparison: Comparison, subject: str, found: Judgement, arms: Sequence[Arm]) -> str:
    if found.verdict == "same":
        return f"{subject} gets no verdict: both sides trained the same weights."
    signed = f"+{comparison.format}"
    start = f"{subject} is {found.verdict}: {found.value:{signed}}"
    if found.interval is None:
        why = "one seed gives no interval" if found.seeds < 2 else "its first round has not ended"
        return f"{start}, but {why}."
    evidence = f"{start} (95% interval {span(found.interval, signed)})"
    if comparison.analysis.plan:
        evidence += f" after {counted(found.seeds, 'seed')}"
    if found.verdict == "equivalent":
        return f"{evidence}, within the margin of ±{found.margin:{comparison.format}}."
    if found.withheld:
        return (
            f"{evidence}. It is not called {found.withheld}, because runs "
            "that failed or fell short may account for that."
        )
    if found.verdict != "inconclusive":
        return f"{evidence}."
    if found.interval[0] == found.interval[1] != 0:
        evidence += ", but so few seeds can be alike by chance"
    elif found.interval[0] * found.interval[1] > 0:
        evidence += ", which does not survive Holm's correction"
    if not found.seeds_needed:
        remedy = "." if found.margin else ": set a margin."
        return f"{evidence}. At this size, even {MOST_SEEDS:,} seeds would not tell{remedy}"
    minutes = significant(max(1, round(minutes_needed(found, arms))))
    needs = f"It would take about {found.seeds_needed} more seeds an arm, and {minutes} min of training."
    if found.times_the_games > 1:
        needs += f" The seeds play alike, so it would also take {found.times_the_games} times the games."
    return f"{evidence}. {needs}"


def minutes_needed(found: Judgement, arms: Sequence[Arm]) -> float:
    """Summed over the runs, however many of them go at once."""
    seconds = sum(arm.mean(lambda run: run.result.train_seconds) or 0 for arm in arms)
    return (found.seeds_needed or 0) * seconds / 60


def _advice(comparison: Comparison, found: Mapping[str, Judgement]) -> list[str]:
    """The words for a new study that would decide the nearest open question.

    Its seeds are fresh, because seeds that are added in the light of a result make false verdicts likelier.
    """
    runs = comparison.runs
    needs = {name: each.seeds_needed for name, each in found.items() if each.seeds_needed}
    if not needs or any(run.result.status in ("running", "interrupted") for run in runs):
        return []
    name = min(needs, key=needs.__getitem__)
    planned = {seed for run in runs if run.sweep and run.sweep.plan for seed in run.sweep.plan.seeds}
    first = 1 + max(planned | {run.info.seed for run in runs})
    words = [f"'seed=range({first},{first + needs[name]})'"]
    if planned:
        words.append(f"max_seeds={needs[name]}")
    if (times := found[name].times_the_games) > 1:
        words.append(f"eval.games={times * max(run.info.eval.games for run in runs)}")
    return [f"To decide {name}, sweep these arms again on fresh seeds, with: {' '.join(words)}"]


def measure(comparison: Comparison) -> str:
    """What number each run gives, as a noun."""
    arms, metric = comparison.scored, comparison.metric
    games = (
        f" in {_range(arm.settings['eval.games'] for arm in arms)} greedy games" if metric.in_games else ""
    )
    units = {arm.runs[0].info.unit.lower() for arm in arms}
    unit = units.pop() if len(units) == 1 else "steps"
    budgets = listed(sorted({arm.settings["budget"] for arm in arms}))
    steps = _range(run.steps for arm in arms for run in arm.finished)
    return f"{metric.title}{games}, after {steps} {unit} (budget {budgets})"


def ground(comparison: Comparison) -> list[str]:
    """What was trained, where that is not what the arms' names suggest."""
    arms = comparison.scored
    sentences = [comparison.analysis.tuned] if comparison.analysis.tuned else []
    if narrow := [arm.label for arm in arms if arm.settings.get("form") == "narrow"]:
        if len(narrow) == 1:
            subject = f"{narrow[0]} is"
        else:
            subject = "All arms are" if len(narrow) == len(arms) else f"{listed(narrow)} are"
        sentences.append(
            f"{subject} in the narrow form: a narrower network with a retuned update, "
            "whose scores are not those of the published form."
        )
        sizes = defaultdict(list)
        for arm in arms:
            if count := arm.mean(lambda run: run.result.parameters):
                sizes[count].append(arm.label)
        if sizes:
            counts = "; ".join(f"{count:,.0f} in {listed(labels)}" for count, labels in sizes.items())
            sentences.append(f"Parameters: {counts}.")
    return sentences


def _range(values: Iterable[float]) -> str:
    ordered = sorted(values)
    low, high = ordered[0], ordered[-1]
    return f"{low:,.0f}" if low == high else f"{low:,.0f} to {high:,.0f}"


def warnings(comparison: Comparison) -> Iterator[str]:
    yield from _unequal(comparison)
    if len({frozenset(arm.fixed_inputs) for arm in comparison.scored}) > 1:
        yield (
            "The arms differ in a teacher, dataset or model that is the same for every seed. "
            "So the verdict holds for those very inputs, and not for others that are made in the same way."
        )
    for copy, original in comparison.copies.items():
        yield f"{copy.label} is the same as {original.label}: each seed trained the same weights."
    metric = comparison.metric
    counts: dict[str, Callable[[Run], object]] = {
        "failed, so that only the survivors count": lambda run: run.result.status == "failed",
        "have not finished": lambda run: run.result.status in ("running", "interrupted"),
        "never got there, and count with their whole length": lambda run: (
            run.score is not None and metric.cut_short(run)
        ),
        "ignore the board, and play one fixed order of moves": lambda run: diagnose_play(
            run.result.evaluation
        ),
        "have lost their games.csv, so that any luck they share is left out": lambda run: (
            metric.per_game and run.score is not None and run not in comparison.games
        ),
        "were trained by earlier code, and accepted with accept_old_code=true": lambda run: run.info.accepted,
    }
    for what, holds in counts.items():
        hits = [
            f"{count} of {len(arm.runs)} in {arm.label}"
            for arm in comparison.arms
            if (count := sum(bool(holds(run)) for run in arm.runs))
        ]
        if hits:
            yield f"Seeds that {what}: {listed(hits, 6)}."
    if comparison.analysis.plan and (changed := comparison.chosen_afterwards):
        yield (
            f"The {' and the '.join(changed)} of this report did not belong to the plan. "
            "The 5% chance of a false verdict does not cover a choice made after seeing the results."
        )


def _unequal(comparison: Comparison) -> Iterator[str]:
    arms = comparison.scored
    by_arm = {"budgets": {arm: arm.settings["budget"] for arm in arms}}
    steps = {arm: arm.mean(lambda run: run.steps) or 0 for arm in arms}
    if max(steps.values()) > _UNEQUAL_STEPS * min(steps.values()):
        by_arm["steps"] = {arm: f"{count:,.0f}" for arm, count in steps.items()}
    if comparison.metric.in_games:
        played = {arm: arm.runs[0].info.eval for arm in arms}
        by_arm["games"] = {
            arm: f"{each.games:,} from seed {each.first_seed:,}" for arm, each in played.items()
        }
    for what, values in by_arm.items():
        if examples := _examples((value, arm) for arm, value in values.items()):
            yield f"The arms got unequal {what}: {examples}."
    versions = defaultdict(list)
    for arm in arms:
        for start in (start for run in arm.finished for start in run.info.starts):
            for library, version in start.versions.items():
                versions[library].append((version, arm))
    for library, used in versions.items():
        if library not in _CHANGE_NO_WEIGHTS and (examples := _examples(used)):
            yield f"The runs were trained with different versions of {library}: {examples}."


def _examples(pairs: Iterable[tuple[str, Arm]]) -> str:
    """The first arm that has each value. Empty if there is only one value."""
    first: dict[str, Arm] = {}
    for value, arm in pairs:
        first.setdefault(value, arm)
    return listed([f"{value} for {arm.label}" for value, arm in first.items()], 4) if len(first) > 1 else ""
