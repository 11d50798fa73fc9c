"""A comparison's verdict in words, with what it rests on."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, get_args

from twenty48.reports.across_games import AcrossGames
from twenty48.reports.comparison import Comparison, Outcome
from twenty48.reports.conditions import basis, warnings
from twenty48.reports.metrics import PERFECT_SHARE
from twenty48.reports.run import SCORE
from twenty48.reports.text import counted, listed, plain, significant, span
from twenty48.statistics import verdicts

VERDICTS = get_args(verdicts.Verdict)

_MOST_NAMED = 8

Answer = tuple[str, list[str]]  # a headline, and the sentences under it


class Verdict(NamedTuple):
    answers: list[Answer]  # on a grid's effects, on the arms, or on both
    basis: str
    warnings: list[str]

    def lines(self) -> list[str]:
        said = [line for headline, sentences in self.answers for line in (headline, *sentences)]
        return [*said, *filter(None, [self.basis]), *self.warnings]


def verdict(*comparisons: Comparison) -> Verdict:
    """Of one game, or of several and then across them."""
    answers = [
        (_on_game(each, headline) if comparisons[1:] else headline, sentences)
        for each in comparisons
        for headline, sentences in _answers(each)
    ]
    scored = [each for each in comparisons if each.values]
    warned = for_each_game(scored, warnings)
    if scored[1:]:
        answers.append(_across(across := AcrossGames(comparisons)))
        warned += map(plain, across.warnings)
    return Verdict(answers, " ".join(for_each_game(scored, basis)), warned)


def for_each_game(comparisons: Sequence[Comparison], say: Callable[[Comparison], Iterable[str]]) -> list[str]:
    """A sentence names its game, unless it holds for all."""
    said = {each: [*filter(None, say(each))] for each in comparisons}
    named = (
        sentence if all(sentence in others for others in said.values()) else _on_game(each, sentence)
        for each, sentences in said.items()
        for sentence in sentences
    )
    return [*dict.fromkeys(map(plain, named))]


def _on_game(comparison: Comparison, sentence: str) -> str:
    return plain(f"On {comparison.game}: {sentence}")


def _answers(comparison: Comparison) -> list[Answer]:
    if comparison.lacks_metric:
        return [(plain(f"No verdict: no run has a {comparison.metric.name}."), [])]
    if not comparison.values:
        return [("No verdict yet: no run has finished with a score.", [])]
    answers = [_on_effects(comparison)] if comparison.grid.is_crossed else []
    answers += [_on_arms(comparison)] if comparison.judges_arms else []
    shares = {arm.label: share for arm in comparison.arms if (share := arm.final(PERFECT_SHARE)) is not None}
    if best := [f"{label} {shares[label]:.1%}" for label in sorted(shares, key=lambda each: -shares[each])]:
        answers[-1][1].append(f"Share of perfect play's score: {listed(best, _MOST_NAMED)}.")
    return answers


def _across(across: AcrossGames) -> Answer:
    if across.obstacle:
        return f"There is no summary across the games, because {across.obstacle}.", []
    sentences = []
    for label, gain in sorted(across.gains.items(), key=lambda each: -each[1].value):
        interval = f"95% interval {span(gain.interval(), '+z.2f')}" if gain.interval() else "no interval"
        sentences.append(
            f"{label} has {across.means[label]:z.2f}, a difference of {gain.value:+z.2f} ({interval})."
        )
    headline = (
        f"Across {len(across.games)} games, each run counts as a share of the baseline's mean in its game. "
        f"The interquartile mean of {across.baseline} is then {across.means[across.baseline]:.2f}."
    )
    return headline, _first_few(sentences, "arm")


def _on_arms(comparison: Comparison) -> Answer:
    if not (base := comparison.baseline):
        name = plain(f"the baseline {comparison.named_baseline or 'arm'}")
        if any(arm.finished and arm.answers_to(comparison.named_baseline or "?") for arm in comparison.arms):
            return plain(f"No verdict: {name} has no {comparison.metric.name}."), []
        return f"No verdict: {name} has no finished run here.", []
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
    cost = (
        f", and {significant(max(1, round(found.minutes_needed)))} min of training"
        if found.minutes_needed
        else ""
    )
    needs = f"It would take about {found.seeds_needed} more seeds an arm{cost}."
    if found.times_the_games > 1:
        needs += f" The seeds play alike, so it would also take {found.times_the_games} times the games."
    return f"{evidence}. {needs}"


def _advice(comparison: Comparison, outcomes: Iterable[Outcome]) -> list[str]:
    """The words for a new study that would decide the nearest open question.

    Its seeds are fresh, because seeds that are added in the light of a result make false verdicts likelier.
    """
    runs = comparison.runs
    needs = {each: each.seeds_needed for each in outcomes if each.seeds_needed}
    if not needs or any(run.table or run.status in ("running", "interrupted") for run in runs):
        return []
    nearest = min(needs, key=needs.__getitem__)
    planned = {seed for run in runs if run.sweep and run.sweep.plan for seed in run.sweep.plan.seeds}
    first = 1 + max(planned | {run.seed for run in runs})
    words = [f"'seed=range({first},{first + needs[nearest]})'"]
    if planned:
        words.append(f"max_seeds={needs[nearest]}")
    if (times := nearest.times_the_games) > 1:
        words.append(f"eval.games={times * max(run.settings['eval.games'] for run in runs)}")
    return [f"To decide {nearest.name}, sweep these arms again on fresh seeds, with: {' '.join(words)}"]
