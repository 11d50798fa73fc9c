"""One study's share of a sweep: its arms, its baseline, and the rounds in which its seeds are added."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from twenty48.core.errors import InputError
from twenty48.core.settings import flatten
from twenty48.learners.report_spec import spec_of_learner
from twenty48.reports.arms import fits
from twenty48.reports.grid import Grid
from twenty48.reports.metrics import SCORE, is_ours, parse_metric, unknown_metric
from twenty48.reports.results import Results
from twenty48.reports.text import counted, listed, setting_text
from twenty48.runs.identity import OPERATIONAL, digest
from twenty48.statistics import sequential
from twenty48.storage.study import STUDY, Analysis, Member, Plan, Study, read_study, record_study
from twenty48.sweeps.adapter.composer import MOST_JOBS
from twenty48.sweeps.plan import Planner, Request
from twenty48.sweeps.store import RUNS, Store, file_name


def asked(request: Request, key: str) -> Any:
    """One of the keys that both the command and its study can set."""
    return getattr(request.keys, key) or getattr(request.config.study, key, None)


def study_folder(request: Request) -> Path:
    study = request.config.study
    return request.config.output_dir / (file_name(study.name) if study else RUNS)


def checked_metric(request: Request) -> str:
    metric = parse_metric(asked(request, "metric") or SCORE).name
    if not is_ours(metric, spec_of_learner(request.config.learner.factory)) and not request.trusted:
        raise unknown_metric(metric)
    return metric


class Inquiry:
    def __init__(
        self,
        requests: list[Request],
        planner: Planner,
        store: Store,
        *,
        is_sweep: bool = True,
        against_first: bool = False,
    ) -> None:
        self.requests, self._planner, self._store, self.is_sweep = list(requests), planner, store, is_sweep
        first = requests[0]
        self.folder, self.name = study_folder(first), first.config.study.name if first.config.study else None
        by_arm = defaultdict(list)
        for request in requests:
            config = request.config.model_dump(mode="json", exclude={*OPERATIONAL, "seed", "study"})
            by_arm[digest(config)].append(request)
        self._arms = list(by_arm.values())
        self._baseline_name: str | None = None if against_first else asked(first, "baseline")
        self._baseline = self._find_baseline() if is_sweep else None
        self._zipped = first.keys.design == "zip"
        self.trials: list[Path] = []  # the runs of the search that found its arm
        self.analysis = Analysis(
            zipped=self._zipped,
            metric=checked_metric(first),
            margin=asked(first, "margin"),
            plan=self._plan() if is_sweep and (self._arms[1:] or not against_first) else None,
        )
        self._arms_key = digest(sorted(by_arm))
        self._key = f"{self._arms_key}-{first.config.seed}{'-planned' * bool(self.analysis.plan)}"

    def check_plan(self) -> None:
        """A plan that could be changed in the light of its runs would be none."""
        if not (self.analysis.plan and (self.folder / STUDY).exists()):
            return
        study = read_study(self.folder)
        for key, earlier in study.sweeps.items():
            plan = earlier.plan
            if not (plan and key.startswith(self._arms_key) and {*plan.seeds} & {*self.analysis.plan.seeds}):
                continue
            is_same = earlier.model_copy(update={"tuned": self.analysis.tuned}) == self.analysis
            if not (is_same or _has_shown_nothing(study, key)):
                fresh = max(plan.seeds) + 1
                raise InputError(
                    f"these arms were planned with seed={','.join(map(str, plan.seeds[: plan.looks[0]]))}, "
                    f"max_seeds={plan.looks[-1]}, metric={earlier.metric} and "
                    f"margin={setting_text(earlier.margin)}: keep to that and its baseline, "
                    f"or plan anew on fresh seeds, as in 'seed=range({fresh},{fresh + plan.looks[0]})'"
                )

    @property
    def size(self) -> tuple[int, int]:
        """The fewest and the most runs that it may take."""
        plan = self.analysis.plan
        return len(self.requests), len(self._arms) * len(plan.seeds) if plan else len(self.requests)

    def rounds(self) -> Iterator[list[Request]]:
        """Each is carried out before the next is asked for."""
        yield list(self.requests)
        plan = self.analysis.plan
        for before, count in zip(plan.looks, plan.looks[1:], strict=False) if plan else ():
            assert plan
            if not (arms := [arm for arm in self._open_arms() if len(arm) == before]):
                return
            print(
                f"Still open after {before} seeds: {counted(len(arms), 'arm')}. Going on to {count}.",
                flush=True,
            )
            yield [each for arm in arms for each in self._add_seeds(arm, plan.seeds[before:count])]

    def add_extra_seeds(self) -> None:
        """For the arms to which the study gives more than the rest. A plan makes its own choice."""
        if (study := self.requests[0].config.study) and not self.analysis.plan:
            for arm in self._arms:
                first = 1 + max(each.config.seed for each in arm)
                self._add_seeds(arm, range(first, first + study.extra_seeds.get(arm[0].config.exp, 0)))

    def _add_seeds(self, arm: list[Request], seeds: Iterable[int]) -> list[Request]:
        added = [self._planner.with_seed(arm[0], seed) for seed in seeds]
        arm += added
        self.requests += added
        return added

    def study(self) -> Study:
        """With the requests that have a job so far."""
        jobs, study = self._store.jobs, self.requests[0].config.study
        baseline = set(self._baseline or ())
        members = [
            Member(
                run=jobs[request].folder,
                **request.config.model_dump(include={"exp", "budget", "notes", "eval"}),
                typed=request.factors,
                request=digest(request.config.exp, request.config.seed, jobs[request].settings),
                sweep=self._key if self.is_sweep else None,
                is_baseline=request in baseline,
            )
            for request in self.requests
            if request in jobs
        ]
        return Study(
            name=self.name,
            baseline=self._baseline_name,
            question=study.question if study else "",
            members=members,
            replaced=self.trials,
            sweeps={self._key: self.analysis} if self.is_sweep else {},
        )

    def record(self) -> None:
        first = self.requests[0]
        # A run that is only resumed is in its study already, under names that may be newer than its own.
        if (study := self.study()).members and (not first.resumed or self._store.jobs[first].extends):
            record_study(self.folder, study, replace=bool(self.analysis.tuned))

    def _open_arms(self) -> list[list[Request]]:
        study = self.study()
        if not any(member.run.exists() for member in study.members):
            return []
        comparison = Results.of_studies([study], ()).comparison()
        if comparison.grid.is_crossed:
            is_open = any(found.is_open for effect, found in comparison.effects.items() if len(effect) == 1)
            arms = comparison.scored * is_open
        else:
            arms = [arm for arm, found in comparison.differences.items() if found.is_open]
            arms += [comparison.baseline] if arms and comparison.baseline else []
        runs = {(run.folder, run.info.eval) for arm in arms for run in arm.runs}
        jobs = self._store.jobs
        return [
            arm for arm in self._arms if arm[0] in jobs and (jobs[arm[0]].folder, arm[0].config.eval) in runs
        ]

    def _find_baseline(self) -> list[Request] | None:
        if not (name := self._baseline_name):
            return self._arms[0]
        matches = [arm for arm in self._arms if fits(name, arm[0].config.exp, _settings(arm[0]).get)]
        if len(matches) == 1:
            return matches[0]
        first = self.requests[0]
        # A study may be run on some of its arms, and then its own baseline need not be among them.
        was_typed = {"baseline", "study.baseline"} & first.typed.keys()
        if not matches and not was_typed and name in self._planner.arms and not asked(first, "max_seeds"):
            return None
        labels = _labels([arm[0] for arm in matches or self._arms])
        fault = "fits several arms" if matches else "names no arm of this sweep"
        raise InputError(f"the baseline {name} {fault}: give baseline= one of {listed(labels)}")

    def _plan(self) -> Plan | None:
        if not (most := asked(self.requests[0], "max_seeds")):
            return None
        seeds = [request.config.seed for request in self._arms[0]]
        if len(self._arms) < 2 or len(seeds) < 2:
            raise InputError(
                "max_seeds needs a sweep of at least two arms and two seeds to begin with, as in seed=0,1,2"
            )
        if any([request.config.seed for request in arm] != seeds for arm in self._arms):
            raise InputError("max_seeds needs the same seeds for every arm")
        if most < len(seeds):
            raise InputError(f"max_seeds={most} is fewer than the {len(seeds)} seeds that it begins with")
        if most * len(self._arms) > MOST_JOBS:
            raise InputError(
                f"max_seeds={most} may take more than the {MOST_JOBS:,} jobs that a sweep can have"
            )
        grid = Grid.of(({"exp": arm[0].config.exp} | arm[0].factors, i) for i, arm in enumerate(self._arms))
        return Plan(
            seeds=[*seeds, *range(max(seeds) + 1, max(seeds) + 1 + most - len(seeds))],
            baseline=self._arms.index(self._baseline or self._arms[0]),
            looks=tuple(sequential.looks(len(seeds), most)),
            family=len(grid.effects) if grid.is_crossed and not self._zipped else len(self._arms) - 1,
        )


def _has_shown_nothing(study: Study, sweep: str) -> bool:
    """True if its metric was a slip."""
    members = [each for each in study.members if each.sweep == sweep and each.run.exists()]
    alone = study.model_copy(update={"members": members})
    return bool(members) and Results.of_studies([alone], ()).as_recorded.lacks_metric


def _settings(request: Request) -> dict[str, str]:
    values = flatten(request.config.model_dump(mode="json"))
    return {key: setting_text(value) for key, value in values.items()} | request.typed


def _labels(arms: list[Request]) -> list[str]:
    keys = [key for key in arms[0].factors if len({arm.factors.get(key) for arm in arms}) > 1]
    labels = [" ".join([arm.config.exp, *(f"{key}={arm.typed.get(key)}" for key in keys)]) for arm in arms]
    return [f'"{label}"' if " " in label else label for label in labels]
