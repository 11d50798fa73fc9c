"""One study's sweep: its arms, baseline and grid, and the rounds in which its seeds are added."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from twenty48.core.errors import InputError
from twenty48.core.sources import digest
from twenty48.core.trust import trusting
from twenty48.evaluation.judge import load_judge
from twenty48.evaluation.scores import reported_tiles
from twenty48.learners.report_spec import spec_of_learner
from twenty48.reports.arms import Arm, by_game, distinct, find_baseline, named, no_such_arm, renamed
from twenty48.reports.grid import Grid
from twenty48.reports.metrics import (
    JUDGED,
    PERFECT_SHARE,
    Metric,
    is_ours,
    parse_metric,
    tile_of,
    unknown_metric,
)
from twenty48.reports.results import Results
from twenty48.reports.run import GREEDY_SCORE, SCORE
from twenty48.reports.text import counted, setting_text
from twenty48.statistics import sequential
from twenty48.storage.study import (
    RUNS,
    STUDY,
    Analysis,
    ArmRecord,
    Plan,
    Study,
    SweepRecord,
    read_study,
    record_study,
)
from twenty48.sweeps.plan import Planner, Request, jobs_of
from twenty48.sweeps.store import file_name
from twenty48.sweeps.trainer import Trainer


class Sweep:
    def __init__(
        self, requests: list[Request], planner: Planner, study: Study | None = None, tuned: str = ""
    ) -> None:
        """For the winner of a search, `study` is that search's, and `tuned` says in words how it went."""
        self.first = first = requests[0]
        self._planner, self._study, self._tuned = planner, study or study_of(first), tuned
        self.folder = study_folder(first, self._study)
        by_arm = defaultdict(list)
        for request in requests:
            by_arm[request.arm_id, request.config.evaluation].append(request)
        self._arms: list[list[Request]] = list(by_arm.values())
        metric = _common_metric([arm[0] for arm in self._arms])
        games = [*by_game([_arm(each, place) for place, each in enumerate(self._arms)], metric).values()]
        self._baseline_name = None if tuned else first.keys.baseline
        baselines = self._find_baselines(games)
        # That of the first game. A report finds those of the others by the same rule.
        self._baseline = next((int(arm.position) for arm in baselines if arm), None)
        factors: list[str] | None = [] if first.keys.design == "zip" else None
        grids = [Grid(arms, baseline, factors) for arms, baseline in zip(games, baselines, strict=True)]
        family = sum(
            len(grid.effects) if grid.is_crossed else len(arms) - 1
            for grid, arms in zip(grids, games, strict=True)
        )
        self._analysis = Analysis(
            metric=metric.name,
            margin=first.keys.margin,
            plan=self._plan(family),
            factors=[*dict.fromkeys(key for grid in grids for key in grid.levels)],
            tuned=tuned,
            names=self._display_names(games),
        )
        self._refuse_a_changed_plan()

    @property
    def requests(self) -> list[Request]:
        return [request for arm in self._arms for request in arm]

    @property
    def trusted(self) -> list[str]:
        return sorted({name for request in self.requests for name in request.trusted})

    @property
    def run_count(self) -> int:
        return sum(len(_seeds(arm)) for arm in self._arms)

    @property
    def most_runs(self) -> int:
        """With all the seeds that the plan may add."""
        return len(self._arms) * len(plan.seeds) if (plan := self._analysis.plan) else self.run_count

    def train(self, trainer: Trainer) -> None:
        more = f", and up to {self.most_runs:,} if more seeds are needed" if self._analysis.plan else ""
        print(f"Training {counted(self.run_count, 'run')}{more}.", flush=True)
        for requests in self.rounds():
            trainer.train(requests, self._record)

    def rounds(self) -> Iterator[list[Request]]:
        """With the first seeds, and then with those that the plan adds. Train each before taking the next."""
        yield self.requests
        if not (plan := self._analysis.plan):
            return
        for before, after in pairwise(plan.looks):
            if not (arms := [arm for arm in self._open_arms() if len(_seeds(arm)) == before]):
                return
            still_open = counted(len(arms), "arm")
            print(f"Still open after {before} seeds: {still_open}. Going on to {after}.", flush=True)
            for arm in arms:
                arm += [self._planner.with_seed(arm[0], seed) for seed in plan.seeds[before:after]]
            yield self.requests

    def study(self) -> Study:
        """The sweep as study.json has it, with the runs that are identified so far."""
        sweep = SweepRecord(
            arms=[*map(_arm_record, self._arms)],
            analysis=self._analysis,
            baseline=self._baseline,
            baseline_name=self._baseline_name,
        )
        return self._study.model_copy(update={"sweeps": [sweep]})

    def _record(self) -> None:
        if (study := self.study()).runs:
            record_study(self.folder, study)

    def _open_arms(self) -> list[list[Request]]:
        """Those whose comparisons need more seeds."""
        if not (study := self.study()).has_begun:
            return []
        arms = [arm for each in Results.of_studies([study], ()).comparisons() for arm in each.open_arms]
        numbers = sorted({run.arm_number for arm in arms for run in arm.asked})
        # A seed whose input has failed has no run, and the later seeds cannot count without it.
        return [self._arms[n] for n in numbers if all(each.job for each in self._arms[n])]

    def _find_baselines(self, games: list[list[Arm]]) -> list[Arm | None]:
        """One for each game that has it."""
        if not (name := self._baseline_name):
            return [arms[0] for arms in games]
        found = [find_baseline(arms, name) if named(arms, name) else None for arms in games]
        # A study may be run on some of its arms, and then its own baseline need not be among them.
        may_lack = name in self._planner.composer.options("exp") and not self.first.has_typed("baseline")
        if not (any(found) or may_lack):
            raise no_such_arm(f"baseline={name}", "names no arm", games[0])
        return found

    def _display_names(self, games: list[list[Arm]]) -> dict[str, str]:
        """A study may be run on some of its arms, so only a word that could be no arm is refused."""
        names = study.names if (study := self.first.config.study) else {}
        for words in names:
            may_lack = "=" in words or words in self._planner.composer.options("exp")
            if not (may_lack or any(named(arms, words) for arms in games)):
                raise no_such_arm(f"study.names: {words}", "names no arm", games[0])
        for arms in games:
            renamed(arms, names)  # which refuses one name for two arms
        return names

    def _plan(self, family: int) -> Plan | None:
        most, seeds = self.first.keys.max_seeds, _seeds(self._arms[0])
        if not most:
            return None
        if fault := self._why_no_plan(most, seeds, family):
            # A study may be tried out on one seed, and a search may be won by its baseline.
            if self.first.has_typed("max_seeds") and not self._tuned:
                raise InputError(fault)
            print(f"No seeds will be added: {fault}.")
            return None
        return Plan(
            seeds=[*seeds, *range(max(seeds) + 1, max(seeds) + 1 + most - len(seeds))],
            looks=tuple(sequential.looks(len(seeds), most)),
            family=family,
        )

    def _why_no_plan(self, most: int, seeds: list[int], family: int) -> str | None:
        if not family or len(seeds) < 2:
            return (
                "max_seeds needs at least two arms of one game, and two seeds to begin with, as in seed=0,1,2"
            )
        if self._baseline is None:
            return f"max_seeds needs the baseline {self._baseline_name} among the arms"
        if any(_seeds(arm) != seeds for arm in self._arms):
            return "max_seeds needs the same seeds for every arm"
        if most < len(seeds):
            return f"max_seeds={most} is fewer than the {len(seeds)} seeds that the sweep begins with"
        return None

    def _refuse_a_changed_plan(self) -> None:
        """A plan that could be changed in the light of its runs would be none."""
        if not (self._analysis.plan and (self.folder / STUDY).exists()):
            return
        study, (now,) = read_study(self.folder), self.study().sweeps
        for earlier in study.sweeps:
            if not (earlier.analysis and (plan := earlier.plan)):
                continue
            overlaps = _arm_ids(earlier) == _arm_ids(now) and {*plan.seeds} & {*self._analysis.plan.seeds}
            if overlaps and _terms(earlier) != _terms(now) and not _had_a_wrong_metric(study, earlier):
                fresh = max(plan.seeds) + 1
                raise InputError(
                    f"these arms were planned with seed={','.join(map(str, plan.seeds[: plan.looks[0]]))}, "
                    f"max_seeds={plan.looks[-1]}, metric={earlier.analysis.metric} and "
                    f"margin={setting_text(earlier.analysis.margin)}: keep to that and its baseline, "
                    f"or plan anew on fresh seeds, as in 'seed=range({fresh},{fresh + plan.looks[0]})'"
                )


def study_of(request: Request, default_name: str | None = None) -> Study:
    """Without any sweeps."""
    if study := request.config.study:
        return Study(name=study.name, question=study.question, sweeps=[])
    return Study(name=default_name, question="", sweeps=[])


def lone_study(requests: Sequence[Request]) -> Study:
    """The record of one arm's runs, which are compared with nothing."""
    sweep = SweepRecord(arms=[_arm_record(requests)], baseline_name=requests[0].keys.baseline)
    return study_of(requests[0]).model_copy(update={"sweeps": [sweep]})


def study_folder(request: Request, study: Study | None = None) -> Path:
    name = (study or study_of(request)).name
    return request.config.output_dir / (file_name(name) if name else RUNS)


def checked_metric(request: Request) -> Metric:
    spec = spec_of_learner(request.config.learner.factory)
    metric = parse_metric(request.keys.metric or SCORE, [spec], own=request.config.eval.metrics)
    if not (metric.in_games or is_ours(metric.name, spec) or request.trusted):
        raise unknown_metric(metric.name)
    _require_measured(metric, request)
    return metric


def _common_metric(requests: list[Request]) -> Metric:
    """For a request of each arm."""
    metric = checked_metric(requests[0])
    lacking = [each.config.exp for each in requests if metric.key not in each.config.eval.metrics]
    if 0 < len(lacking) < len(requests):
        raise InputError(
            f"metric={metric.name} is not among the eval.metrics of {lacking[0]}: give it to every arm, "
            f"in the study's file or with ++eval.metrics.{metric.key}._target_=MODULE.FUNCTION"
        )
    for request in requests[1:]:
        _require_measured(metric, request)
    return metric


def _require_measured(metric: Metric, request: Request) -> None:
    """Refuse a metric that this run's evaluations would not give."""
    config, asked = request.config, f"metric={metric.name}"
    game, judge = config.evaluation_game, config.evaluation_judge
    if metric.key == GREEDY_SCORE and not config.eval.times:
        raise InputError(f"{asked} needs evaluations during training, but eval.times is 0")
    if (tile := tile_of(metric.key)) and tile not in (tiles := reported_tiles(game)):
        raise InputError(f"{asked}: on {game}, tile rates go from tile_{tiles[0]} to tile_{tiles[-1]}")
    if metric.key in JUDGED and not judge:
        raise InputError(f"{asked} needs a judge on {game}: add judge=AGENT, or use a game such as game=3x3")
    with trusting(request.trusted):
        if metric.key == PERFECT_SHARE and not load_judge(judge, game).perfect_score:
            raise InputError(f"{asked} needs judge=perfect")


def _seeds(arm: list[Request]) -> list[int]:
    return list(dict.fromkeys(request.config.seed for request in arm))


def _arm(requests: Sequence[Request], position: int) -> Arm:
    config = requests[0].config
    settings = requests[0].settings | config.evaluation.settings | {"budget": config.budget}
    choices = distinct(request.choice for request in requests)
    return Arm(settings, choices, config.evaluation_game, config.game, position)


def _arm_record(requests: Sequence[Request]) -> ArmRecord:
    config = requests[0].config
    jobs = {request: request.job for request in requests if request.job}
    first = next(iter(jobs), None)
    return ArmRecord(
        id=requests[0].arm_id,
        code=digest([job.code for job in jobs_of([first])]) if first else "",
        choices=distinct(request.choice for request in requests),
        budget=config.budget,
        notes=config.notes,
        eval=config.evaluation,
        inputs=jobs[first].inputs if first else None,
        runs={request.config.seed: job.folder for request, job in jobs.items()},
    )


def _arm_ids(sweep: SweepRecord) -> set[tuple[str, str]]:
    return {(arm.id, arm.eval.name) for arm in sweep.arms}


def _terms(sweep: SweepRecord) -> tuple[object, ...]:
    """What a plan fixes beforehand."""
    assert sweep.analysis
    baseline = sweep.arms[sweep.baseline or 0]
    return sweep.plan, sweep.analysis.metric, sweep.analysis.margin, baseline.id, baseline.eval


def _had_a_wrong_metric(study: Study, sweep: SweepRecord) -> bool:
    """Such a sweep has shown nothing."""
    alone = study.model_copy(update={"sweeps": [sweep]})
    return alone.has_begun and Results.of_studies([alone], ()).as_recorded[0].lacks_metric
