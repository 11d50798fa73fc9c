"""Command lines become checked jobs with folders, before anything is written."""

import itertools
import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from twenty48 import record
from twenty48.config.base import Settings, checked
from twenty48.config.composer import Composer
from twenty48.config.labels import AgentChoice
from twenty48.config.run import OPERATIONAL, RunConfig, config_class
from twenty48.data.labelling import chosen_agent
from twenty48.errors import InputError
from twenty48.nets.devices import check_device
from twenty48.runs.job import Job, fingerprint
from twenty48.sources import code_digest
from twenty48.sweeps.inputs import agent_choices, existing_input
from twenty48.sweeps.resume import resumed_job

_DEEPEST_RECIPE = 8
_INHERITED = ("output_dir", "tracker", "threads", "checkpoint_seconds")


class Recipe(Settings):
    """A run that others read: the overrides that make it, and nodes to put into its config."""

    make: list[str]
    set: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)


class Planned(NamedTuple):
    job: Job
    overrides: list[str]
    needs: list["Planned"]  # shared runs that must be finished first

    @property
    def level(self) -> int:
        return max((need.level + 1 for need in self.needs), default=0)


class Planner:
    """`local` says that the jobs will run on this machine, so that its devices and memory can be checked."""

    def __init__(self, composer: Composer, command: str, *, local: bool = True) -> None:
        self._composer, self._command, self._local = composer, command, local
        self._shared: dict[str, Planned] = {}
        self._loaded: set[AgentChoice] = set()

    def plan(self, jobs: Sequence[Sequence[str]]) -> list[Planned]:
        planned: dict[Path, Planned] = {}
        for overrides in jobs:
            try:
                entry = self._plan(list(overrides))
            except InputError as error:
                raise InputError(f"{error} (in {' '.join(overrides)})" if len(jobs) > 1 else error) from None
            if (twin := planned.setdefault(entry.job.folder, entry)) is not entry:
                difference = " and ".join(sorted({*overrides} ^ {*twin.overrides})) or "two of the jobs"
                raise InputError(f"{difference} give the same run: sweep a setting or the seed")
        return list(planned.values())

    def _plan(self, overrides: list[str], changes: dict[str, Any] | None = None, depth: int = 0) -> Planned:
        values = self._composer.values(overrides, changes)
        if (resume := values.pop("resume")) is not None:
            given = [override.key_or_group for override in self._composer.parse(overrides)]
            job = resumed_job(Path(str(resume)).expanduser(), values, given, self._command)
            self._check_machine(job.config)
            return Planned(job, overrides, [])

        needs: list[Planned] = []
        labels: dict[str, str] = {}

        def locate(source: Any, kind: str) -> str:
            if isinstance(source, dict):
                needs.append(need := self._plan_shared(checked(Recipe, source), overrides, values, depth))
                if (need.job.values["learner"] == "labels") != (kind == "dataset"):
                    raise InputError(f"its recipe makes no {kind}")
                place, label = (
                    str(need.job.folder.resolve()),
                    f"{need.job.values['exp']}@{need.job.fingerprint}",
                )
            elif isinstance(source, str):
                place, label = existing_input(source, kind)
            else:
                raise InputError("should be a name, a folder or {make: [overrides]}")
            labels[place] = label
            return place

        config = checked(config_class(values.get("learner")), values, context={"locate": locate})
        self._check_machine(config)
        self._try_agents(config, {str(need.job.folder.resolve()) for need in needs})
        identified = config.model_dump(
            mode="json", exclude={*OPERATIONAL, "seed"}, context={"identify": labels.get}
        )
        settings, code = record.flatten(identified), code_digest(*config.code_modules())
        group = _file_name(config.study.name) if config.study else "runs"
        folder = _folder(
            config.output_dir.expanduser() / group, config, fingerprint(settings, config.seed, code)
        )
        checked_values = config.model_dump(mode="json") | {"output_dir": str(config.output_dir.expanduser())}
        job = Job(values=checked_values, settings=settings, code=code, folder=folder, command=self._command)
        return Planned(job, overrides, needs)

    def _plan_shared(
        self, recipe: Recipe, overrides: list[str], parent: dict[str, Any], depth: int
    ) -> Planned:
        if depth > _DEEPEST_RECIPE:
            raise InputError("the recipe needs its own product")
        changes = {key: parent[key] for key in _INHERITED} | recipe.set
        make = [*recipe.make, *(override for override in overrides if override.startswith("scale."))]
        if (key := repr((make, changes))) not in self._shared:
            self._shared[key] = self._plan(make, changes, depth + 1)
        return self._shared[key]

    def _try_agents(self, config: RunConfig, still_to_make: set[str]) -> None:
        """Load each agent that exists already, so that a wrong option is found at once."""
        for choice in agent_choices(config):
            if choice not in self._loaded and choice.agent not in still_to_make:
                chosen_agent(choice)
                self._loaded.add(choice)

    def _check_machine(self, config: RunConfig) -> None:
        if config.tracker.name == "tensorboard" and not find_spec("tensorboard"):
            raise InputError(
                'tracker=tensorboard needs an extra: pip install ".[tensorboard]" in the project'
            )
        if self._local:
            config.preflight()
            check_device(config.device)


def name_stem(exp: str, seed: int) -> str:
    return f"{_file_name(exp)}-seed{seed}"


def _file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text)[:80] or "_"


def _folder(parent: Path, config: RunConfig, wanted: str) -> Path:
    """The fingerprint is in the name, but `resume=` can have changed what a folder holds."""
    name = f"{name_stem(config.exp, config.seed)}-{wanted}"
    for folder in (parent / (f"{name}-{n}" if n > 1 else name) for n in itertools.count(1)):
        if not (folder / record.RUN).exists():
            break
        info = record.read_info(folder)
        if fingerprint(info.settings, info.seed, info.code) == wanted:
            break
    return folder
