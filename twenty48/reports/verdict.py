"""A comparison's verdict in words, with what it rests on."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from twenty48.reports.arms import Arm
from twenty48.reports.comparison import Comparison
from twenty48.reports.diagnosis import diagnose_play
from twenty48.reports.text import counted, listed, plain, significant, span
from twenty48.statistics.verdicts import Judgement

VERDICTS = ("higher", "lower", "equivalent", "inconclusive")

_MOST_NAMED = 8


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
    return Verdict(answers, _basis(comparison), [*map(plain, _warnings(comparison))])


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
    runs = sum(map(len, comparison.values.values()))
    headline = (
        f"Main effects of {plain(listed(list(grid.levels)))} over "
        f"{counted(runs, 'run')}: {_tally(mains.values())}."
    )
    return Answer(
        headline + f" Interactions: {_tally(interactions.values())}." * bool(interactions), sentences
    )


def _tally(judgements: Iterable[Judgement]) -> str:
    verdicts = [each.verdict for each in judgements]
    return ", ".join(f"{count} {word}" for word in VERDICTS if (count := verdicts.count(word))) or "none"  # type: ignore[arg-type]


def _sentence(comparison: Comparison, subject: str, found: Judgement, arms: Sequence[Arm]) -> str:
    signed = f"+{comparison.format}"
    start = f"{subject} is {found.verdict}: {found.value:{signed}}"
    if found.interval is None:
        return (
            f"{start}, but "
            f"{'one seed gives no interval' if found.seeds < 2 else 'its first round has not ended'}."
        )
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
        return f"{evidence}. At this size, even 1,000 seeds would not tell" + (
            "." if found.margin else ": set a margin."
        )
    minutes = minutes_needed(found, arms)
    more = counted(found.seeds_needed - found.seeds, "more seed")
    return (
        f"{evidence}. It would take about {more} an arm, and "
        f"{significant(max(1, round(minutes)))} min of training."
    )


def minutes_needed(found: Judgement, arms: Sequence[Arm]) -> float:
    """Summed over the runs, however many of them go at once."""
    return sum(
        max(0, (found.seeds_needed or 0) - len(arm.finished))
        * (arm.mean(lambda run: run.result.train_seconds) or 0)
        / 60
        for arm in arms
    )


def _basis(comparison: Comparison) -> str:
    arms, metric = comparison.scored, comparison.metric
    games = f" in {_range(arm.settings['eval.games'] for arm in arms)} greedy games" * metric.in_games
    units = {arm.runs[0].info.unit.lower() for arm in arms}
    budgets = sorted({arm.settings["budget"] for arm in arms})
    basis = (
        f"This is the {metric.title}{games}, after {_range(map(_steps, arms))} "
        f"{units.pop() if len(units) == 1 else 'steps'} "
        f"(budget {listed(budgets)})."
    )
    return plain(f"{basis} {comparison.analysis.tuned}")


def _steps(arm: Arm) -> float:
    """As asked for, unless the runs ended sooner. A learner may round them up."""
    done = arm.mean(lambda run: run.steps) or 0
    return min(done, arm.settings.get("steps") or done)


def _range(values: Iterable[float]) -> str:
    low, *_, high = sorted([*values] * 2)
    return f"{low:,.0f}" if low == high else f"{low:,.0f} to {high:,.0f}"


def _warnings(comparison: Comparison) -> Iterable[str]:
    arms, metric = comparison.scored, comparison.metric
    unequal = {
        "budgets": {arm: arm.settings["budget"] for arm in arms},
        "steps": {arm: f"{_steps(arm):,.0f}" for arm in arms},
        "games": {
            arm: "{games:,} from seed {first_seed:,}".format(**dict(arm.runs[0].info.eval))
            for arm in arms
            if metric.in_games
        },
    }
    for what, by_arm in unequal.items():
        if len(examples := {value: arm.label for arm, value in reversed(by_arm.items())}) > 1:
            yield (
                f"The arms got unequal {what}: "
                f"{listed([f'{value} for {label}' for value, label in reversed(examples.items())], 4)}."
            )
    counts = {
        "failed, so that only the survivors count": lambda run: run.result.status == "failed",
        "have not finished": lambda run: run.result.status in ("running", "interrupted"),
        "never got there, and count with their whole length": lambda run: (
            run.score is not None and metric.cut_short(run)
        ),
        "ignore the board, and play one fixed order of moves": lambda run: bool(
            diagnose_play(run.result.evaluation)
        ),
    }
    for what, holds in counts.items():
        hits = [
            f"{count} of {len(arm.runs)} in {arm.label}"
            for arm in comparison.arms
            if (count := sum(map(holds, arm.runs)))
        ]
        if hits:
            yield f"Seeds that {what}: {listed(hits, 6)}."
