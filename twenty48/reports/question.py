"""From runs and what is asked of them to one comparison for each game."""

from collections.abc import Sequence

from twenty48.core.errors import InputError
from twenty48.reports.arms import Arm, by_game, group_arms, named, no_such_arm, renamed
from twenty48.reports.comparison import Comparison, Context
from twenty48.reports.metrics import default_metric, parse_metric
from twenty48.reports.options import ReportOptions
from twenty48.reports.run import Run
from twenty48.reports.text import column_name, counted, listed, plain
from twenty48.storage.study import Analysis, SweepRecord


def compare_runs(runs: Sequence[Run], faults: Sequence[str], asked: ReportOptions) -> list[Comparison]:
    """Scores of different games are never compared, but all verdicts share one chance of an error."""
    arms, notes = group_arms([run for run in runs if not run.replaced])
    if replaced := sum(run.replaced for run in runs):
        notes.append(
            f"Left out: {counted(replaced, 'run')} of arms that were trained anew, as after an edit. "
            'In twenty48.results().runs their status is "replaced".'
        )
    kept = [run for arm in arms for run in arm.runs]
    infos = [run.info for run in kept if run.info]
    sweep, recorded = _deciding_sweep(runs, arms, notes)
    name = asked.metric or (recorded.metric if sweep else default_metric(kept))
    metric = parse_metric(name, [arm.runs[0].spec for arm in arms], kept)
    games = by_game(arms, metric)
    context = Context(
        title=plain(", ".join(sorted({info.study or "" for info in infos} - {""}))) or "Runs",
        question=plain(" ".join(dict.fromkeys(info.question for info in infos))),
        notes=[*map(plain, [*faults, *notes])],
        sweep=sweep,
        recorded=recorded,
        metric=metric,
        margin=asked.margin or recorded.margin,
        baseline=asked.baseline,
        charts=[_logged(key, kept) for key in asked.charts],
        games=len(games),
    )
    for words in asked.names or ():
        _require_arm("names: ", words, games)
    names = recorded.names if asked.names is None else asked.names
    games = {game: renamed(group, names) for game, group in games.items()}
    if asked.baseline:
        _require_arm("baseline=", asked.baseline, games)
    comparisons = [Comparison(game, group, context) for game, group in games.items()]
    for each in comparisons:
        each.elsewhere = sum(other.size for other in comparisons if other is not each)
    return comparisons


def _require_arm(key: str, name: str, games: dict[str, list[Arm]]) -> None:
    if not named(arms := [arm for group in games.values() for arm in group], name):
        raise no_such_arm(key + name, "names no arm", arms)


def _logged(key: str, runs: list[Run]) -> str:
    logged = sorted({each for run in runs for each in run.metrics})
    if not (found := [each for each in (key, column_name(key)) if each in logged]):
        choices = listed([each for each in logged if "tile_" not in each], 30) or "none"
        raise InputError(plain(f"charts: no run has logged {key}. They have logged: {choices}"))
    return found[0]


def _deciding_sweep(
    runs: Sequence[Run], arms: list[Arm], notes: list[str]
) -> tuple[SweepRecord | None, Analysis]:
    """The sweep whose question stands. Its plan and its grid hold only for its own runs."""
    sweeps = list({id(run.sweep): run.sweep for run in runs if run.sweep and run.sweep.analysis}.values())
    folders = {run.folder for arm in arms for run in arm.runs}
    whole_plans = [each for each in sweeps if each.plan and folders <= each.runs]
    sweep = (whole_plans or sweeps)[-1] if sweeps else None
    analysis = sweep.analysis if sweep and sweep.analysis else Analysis()
    if not whole_plans and any(each.plan for each in sweeps):
        notes.append(
            "These runs do not all come from one sweep, and some got their seeds by a plan that stops at "
            "a verdict. Only that sweep's own report allows for this."
        )
        analysis = analysis.model_copy(update={"plan": None})
    if not all(any(run.sweep is sweep for run in arm.asked) for arm in arms):
        analysis = analysis.model_copy(update={"factors": None})
    return sweep, analysis
