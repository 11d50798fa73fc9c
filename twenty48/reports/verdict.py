"""A comparison's verdict in words, with what it rests on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, get_args

from twenty48.reports.arms import Arm, unit_of
from twenty48.reports.comparison import Comparison, Outcome
from twenty48.reports.diagnosis import diagnose_play
from twenty48.reports.folders import Run
from twenty48.reports.metrics import SCORE, parse_metric
from twenty48.reports.text import counted, listed, plain, significant, span
from twenty48.statistics import verdicts
from twenty48.storage.record import fixed_inputs

VERDICTS = get_args(verdicts.Verdict)

_MOST_NAMED = 8
_UNEQUAL_STEPS = 1.05  # learners round their steps up, each in its own way
_CHANGE_NO_WEIGHTS = ("twenty48", "hydra-core", "wandb")  # our own code is compared by its digest

Answer = tuple[str, list[str]]  # a headline, and the sentences under it


class Verdict(NamedTuple):
    answers: list[Answer]  # on a grid's effects, on the arms, or on both
    basis: str
    warnings: list[str]

    def lines(self) -> list[str]:
        said = [line for headline, sentences in self.answers for line in (headline, *sentences)]
        return [*said, *filter(None, [self.basis]), *self.warnings]


def verdict(comparison: Comparison) -> Verdict:
    if comparison.lacks_metric:
        return Verdict([(plain(f"No verdict: no run has a {comparison.metric.name}."), [])], "", [])
    if not comparison.values:
        return Verdict([("No verdict yet: no run has finished with a score.", [])], "", [])
    answers = [_on_effects(comparison)] if comparison.grid.is_crossed else []
    answers += [_on_arms(comparison)] if comparison.judges_arms else []
    return Verdict(answers, plain(" ".join(_basis(comparison))), [*map(plain, _warnings(comparison))])


def _on_arms(comparison: Comparison) -> Answer:
    if not (base := comparison.baseline):
        name = plain(comparison.named_baseline or "arm")
        return f"No verdict: the baseline {name} has no finished run here.", []
    verb = "scores" if comparison.metric.name == SCORE else "has"
    seeds = counted(len(comparison.values[base]), "seed")
    mean = f"{verb} {comparison.estimate(base).value:{comparison.format}} over {seeds}"
    if not (found := comparison.differences.values()):
        return f"{base.label} {mean}. No other arm has a score to compare it with.", []
    ranked = sorted(found, key=lambda each: (each.verdict == "inconclusive", -each.value))
    sentences = _first_few([_sentence(comparison, each.name, each) for each in ranked], "arm")
    return f"Against {base.label}, which {mean}: {_tally(found)}.", sentences + _advice(comparison, found)


def _on_effects(comparison: Comparison) -> Answer:
    mains, interactions = (comparison.effects_of(factors) for factors in (1, 2))
    told = {each: f"{each.name}, against {each.against.partition('=')[2]}," for each in mains}
    told |= {each: f"The interaction {each.name}" for each in interactions if each.differs}
    ranked = sorted(told, key=lambda each: (not each.differs, each not in mains, -abs(each.value)))
    sentences = _first_few([_sentence(comparison, told[each], each) for each in ranked], "effect")
    runs = counted(sum(map(len, comparison.values.values())), "run")
    headline = f"Main effects of {plain(listed([*comparison.grid.levels]))} over {runs}: {_tally(mains)}."
    if interactions:
        headline += f" Interactions: {_tally(interactions)}."
    return headline, sentences + _advice(comparison, mains)


def _first_few(sentences: list[str], noun: str) -> list[str]:
    if rest := sentences[_MOST_NAMED:]:
        return [*sentences[:_MOST_NAMED], f"The table has {counted(len(rest), f'more {noun}')}."]
    return sentences


def _tally(outcomes: Iterable[Outcome]) -> str:
    words = [each.verdict for each in outcomes]
    return ", ".join(f"{count} {word}" for word in VERDICTS if (count := words.count(word))) or "none"


def _sentence(comparison: Comparison, subject: str, found: Outcome) -> str:
    if found.verdict == "same":
        return f"{subject} gets no verdict: both sides trained the same weights."
    signed = f"+{comparison.format}"
    start = f"{subject} is {found.verdict}: {found.value:{signed}}"
    if found.interval is None:
        why = "one seed gives no interval" if found.seeds < 2 else "its first round has not ended"
        return f"{start}, but {why}."
    evidence = f"{start} (95% interval {span(found.interval, signed)})"
    if comparison.plan:
        evidence += f" after {counted(found.seeds, 'seed')}"
    if found.verdict == "equivalent":
        return f"{evidence}, within the margin of ±{found.margin:{comparison.format}}."
    if found.withheld:
        why = "runs that failed or fell short may account for that"
        return f"{evidence}. It is not called {found.withheld}, because {why}."
    if found.verdict != "inconclusive":
        return f"{evidence}."
    if found.interval[0] == found.interval[1] != 0:
        evidence += ", but so few seeds can be alike by chance"
    elif found.interval[0] * found.interval[1] > 0:
        evidence += ", which does not survive Holm's correction"
    if not found.seeds_needed:
        remedy = "." if found.margin else ": set a margin."
        return f"{evidence}. At this size, even {verdicts.MOST_SEEDS:,} seeds would not tell{remedy}"
    minutes = significant(max(1, round(found.minutes_needed or 0)))
    needs = f"It would take about {found.seeds_needed} more seeds an arm, and {minutes} min of training."
    if found.times_the_games > 1:
        needs += f" The seeds play alike, so it would also take {found.times_the_games} times the games."
    return f"{evidence}. {needs}"


def _advice(comparison: Comparison, outcomes: Iterable[Outcome]) -> list[str]:
    """The words for a new study that would decide the nearest open question.

    Its seeds are fresh, because seeds that are added in the light of a result make false verdicts likelier.
    """
    runs = comparison.runs
    needs = {each: each.seeds_needed for each in outcomes if each.seeds_needed}
    if not needs or any(run.result.status in ("running", "interrupted") for run in runs):
        return []
    nearest = min(needs, key=needs.__getitem__)
    planned = {seed for run in runs if run.sweep and run.sweep.plan for seed in run.sweep.plan.seeds}
    first = 1 + max(planned | {run.info.seed for run in runs})
    words = [f"'seed=range({first},{first + needs[nearest]})'"]
    if planned:
        words.append(f"max_seeds={needs[nearest]}")
    if (times := nearest.times_the_games) > 1:
        words.append(f"eval.games={times * max(run.info.eval.games for run in runs)}")
    return [f"To decide {nearest.name}, sweep these arms again on fresh seeds, with: {' '.join(words)}"]


def _basis(comparison: Comparison) -> Iterator[str]:
    """What number each run gives, and what was trained where the arms' names do not suggest it."""
    arms, metric = comparison.scored, comparison.metric
    games = (
        f" in {_range(arm.settings['eval.games'] for arm in arms)} greedy games" if metric.in_games else ""
    )
    steps = _range(run.steps for arm in arms for run in arm.finished)
    budgets = listed(sorted({arm.settings["budget"] for arm in arms}))
    yield f"This is the {metric.title}{games}, after {steps} {unit_of(arms).lower()} (budget {budgets})."
    yield comparison.recorded.tuned
    if narrow := [arm.label for arm in arms if arm.settings.get("form") == "narrow"]:
        several = "All arms are" if len(narrow) == len(arms) else f"{listed(narrow)} are"
        yield (
            f"{several if narrow[1:] else f'{narrow[0]} is'} in the narrow form: a narrower network with a "
            "retuned update, whose scores are not those of the published form."
        )
        sizes = defaultdict(list)
        for arm in arms:
            if count := arm.mean(lambda run: run.result.parameters):
                sizes[count].append(arm.label)
        if counts := [f"{count:,.0f} in {listed(labels)}" for count, labels in sizes.items()]:
            yield f"Parameters: {'; '.join(counts)}."


def _range(values: Iterable[float]) -> str:
    low, *higher = sorted(set(values))
    return span((low, higher[-1])) if higher else f"{low:,.0f}"


def _warnings(comparison: Comparison) -> Iterator[str]:
    yield from _unequal(comparison)
    infos = [arm.runs[0].info for arm in comparison.scored]
    if len({frozenset(fixed_inputs(info.settings, info.inputs)) for info in infos}) > 1:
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
    as_planned = {
        "metric": metric.name == parse_metric(comparison.recorded.metric).name,
        "margin": comparison.margin == comparison.recorded.margin,
        "baseline": not comparison.baseline or any(run.is_baseline for run in comparison.baseline.asked),
    }
    if comparison.plan and (changed := [part for part in as_planned if not as_planned[part]]):
        yield (
            f"The {' and the '.join(changed)} of this report did not belong to the plan. "
            "The 5% chance of a false verdict does not cover a choice made after seeing the results."
        )


def _unequal(comparison: Comparison) -> Iterator[str]:
    """Each condition that is not the same for all arms, with the first arm that has each of its values."""
    examples: dict[str, dict[str, Arm]] = defaultdict(dict)
    steps = {arm: arm.mean(lambda run: run.steps) or 0 for arm in comparison.scored}
    for arm, count in steps.items():
        examples["The arms got unequal budgets"].setdefault(arm.settings["budget"], arm)
        if max(steps.values()) > _UNEQUAL_STEPS * min(steps.values()):
            examples["The arms got unequal steps"].setdefault(f"{count:,.0f}", arm)
        if comparison.metric.in_games:
            games = f"{arm.settings['eval.games']:,} from seed {arm.settings['eval.first_seed']:,}"
            examples["The arms got unequal games"].setdefault(games, arm)
        for start in (start for run in arm.finished for start in run.info.starts):
            for library in sorted(start.versions.keys() - _CHANGE_NO_WEIGHTS):
                what = f"The runs were trained with different versions of {library}"
                examples[what].setdefault(start.versions[library], arm)
    for what, first in examples.items():
        if len(first) > 1:
            values = [f"{value} for {arm.label}" for value, arm in first.items()]
            yield f"{what}: {listed(values, 4)}."
