"""Overrides become checked requests for runs, before anything is written."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.util import find_spec
from typing import Annotated, Any, Literal

from pydantic import Field

from twenty48.core.errors import InputError
from twenty48.core.machine import require_disk, require_memory
from twenty48.core.parts import Part, blaming, targets
from twenty48.core.settings import Count, FilePath, GameCount, Modules, Settings, Text, checked, flatten
from twenty48.core.sources import digest, sources
from twenty48.core.trust import own_names, trusted_now, trusting
from twenty48.data.dataset import Dataset
from twenty48.evaluation.judge import load_judge
from twenty48.evaluation.scores import reported_tiles
from twenty48.game.settings import Game
from twenty48.learners.base import checked_config
from twenty48.learners.settings import InputLocation, MaxSeeds, Question, Recipe, RunConfig
from twenty48.networks.devices import check_device
from twenty48.runs.identity import OPERATIONAL
from twenty48.runs.job import Job
from twenty48.runs.keys import Key, agent_choices, dotted, leaves, settings_in_use, targets_in_use, with_value
from twenty48.storage.study import Choice
from twenty48.sweeps.adapter.composer import Composer
from twenty48.sweeps.adapter.overrides import as_typed, key_of
from twenty48.sweeps.earlier import EarlierRun
from twenty48.sweeps.inputs import find_input
from twenty48.sweeps.progress import counting
from twenty48.sweeps.resume import resumed

Source = Sequence[str] | dict[str, Any]  # a job's overrides, or a config that is resolved already

_DEEPEST_RECIPE = 8
_INHERITED = ("output_dir", "tracker", "threads", "device", "checkpoint_seconds", "accept_old_code")


class Tuning(Settings):
    at_once: Count
    fresh_seeds: Annotated[MaxSeeds, Field(ge=2)]
    goal: Literal["max", "min"] | None


class Budget(Settings):
    steps: Count
    games: GameCount


class SweepKeys(Question):
    """Keys of the train command that are no part of any run's config."""

    resume: FilePath | None
    accept_old_code: bool
    dry_run: bool
    trusted: Modules
    design: Text
    trials: Annotated[Count, Field(le=10_000)]
    tuning: Tuning
    # Composing has applied these two.
    budgets: dict[Literal["full", "quick", "smoke"], Budget]
    shrink: dict[str, Any] = {}  # noqa: RUF012


_NO_FACTOR = (*OPERATIONAL, *SweepKeys.model_fields, "exp", "seed", "study", "hydra")


@dataclass(eq=False)
class Request:
    """A run as it is asked for. Which run that is, is known once its inputs exist."""

    config: RunConfig  # its inputs are absolute, or still recipes
    typed: dict[str, str]  # its overrides, by key
    keys: SweepKeys
    source: Source = ()
    needs: dict[Key, Request] = field(default_factory=dict)  # what its recipes ask for
    trusted: set[str] = field(default_factory=set)
    typed_inputs: dict[str, str] = field(default_factory=dict)
    resumed: EarlierRun | None = None
    wandb_run: dict[str, str] = field(default_factory=dict)
    follows_seed: bool = False  # it is a recipe's run, with the seed of the run that needs it
    job: Job | None = None  # once it is identified

    def has_typed(self, key: str) -> bool:
        """For a key that the study can set too."""
        return key in self.typed or f"study.{key}" in self.typed

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Those in use, which the other seeds of its arm have too. A label stands for each recipe."""
        recipes = {
            dotted(key): f"recipe@{digest(need.settings, None if need.follows_seed else need.config.seed)}"
            for key, need in self.needs.items()
        }
        return settings_in_use(self.config, recipes)

    @cached_property
    def arm_id(self) -> str:
        """An extended run is unlike one that was this long from the start."""
        return digest(self.settings, self.resumed.info.id if self.resumed else None)

    @cached_property
    def training_id(self) -> str:
        """Requests that have the same one end with the same weights."""
        settings = {key: each for key, each in self.settings.items() if key not in self.config.after_training}
        return digest(settings, self.config.seed)

    @property
    def device(self) -> str:
        """`auto` only if a GPU would help."""
        config = self.config
        return "cpu" if config.device == "auto" and not config.gains_from_a_gpu() else config.device

    @property
    def choice(self) -> Choice:
        key, length = self.config.length
        overrides = {key: str(length)} if self.resumed else self.factors
        return {"exp": self.config.exp} | overrides

    @property
    def factors(self) -> dict[str, str]:
        """Those of its overrides that can tell one arm from another."""
        return {key: value for key, value in self.typed.items() if re.split("[./]", key)[0] not in _NO_FACTOR}

    @property
    def level(self) -> int:
        return max((need.level + 1 for need in self.needs.values()), default=0)

    @property
    def has_its_inputs(self) -> bool:
        return all(need.job and need.job.status() == "finished" for need in self.needs.values())

    def with_needs(self) -> list[Request]:
        return [*(each for need in self.needs.values() for each in need.with_needs()), self]


def jobs_of(requests: Sequence[Request]) -> list[Job]:
    """Theirs and their inputs', as far as they are identified."""
    return [each.job for request in requests for each in request.with_needs() if each.job]


class Planner:
    """`local` says that the jobs will run on this machine, so that its devices and memory can be checked."""

    def __init__(self, composer: Composer, *, local: bool = True) -> None:
        self.composer, self._local = composer, local
        self._recipes: dict[str, Request] = {}
        self._tried: set[str] = set()
        self._read_sources = cache(sources)

    def plan(self, jobs: Sequence[Source]) -> list[Request]:
        requests: dict[str, Request] = {}
        for number, job in enumerate(counting(jobs, "Checking jobs")):
            words = [] if isinstance(job, dict) else job
            try:
                values = job if isinstance(job, dict) else self.composer.values(words, number=number)
                request = self._request(values, words)
                request.source = job
            except InputError as error:
                raise InputError(
                    f"{error} (in {' '.join(words)})" if len(jobs) > 1 and words else error
                ) from None
            asked = request.config.model_dump(mode="json", exclude={*OPERATIONAL} - {"output_dir"})
            if (twin := requests.setdefault(json.dumps(asked, sort_keys=True), request)) is not request:
                differing = sorted(
                    f"{key}={value}" for key, value in request.typed.items() ^ twin.typed.items()
                )
                raise InputError(
                    f"{' and '.join(differing) or 'two jobs'} give the same run: sweep a setting or the seed"
                )
        return list(requests.values())

    def with_seed(self, request: Request, seed: int) -> Request:
        if isinstance(request.source, dict):
            return self.plan([request.source | {"seed": seed}])[0]
        return self.plan([self.composer.replaced(request.source, [f"seed={seed}"])])[0]

    def _request(self, values: dict[str, Any], words: Sequence[str], depth: int = 0) -> Request:
        values = dict(values)
        own = checked(SweepKeys, {key: values.pop(key) for key in SweepKeys.model_fields if key in values})
        typed = {override.key_or_group: _text(override) for override in map(self.composer.parse, words)}
        if own.resume:
            with trusting(own.trusted):
                config, run = resumed(own.resume, values, typed)
            request = Request(config, {}, own, trusted={*own.trusted}, resumed=run)
        else:
            request = Request(checked_config(values, mark_inputs=True), typed, own, trusted={*own.trusted})
            # What the user's own config names is theirs to trust. A stored config's names were trusted above.
            request.trusted |= own_names(targets(values))
            with trusting(request.trusted):
                self._find_inputs(request, depth)
        with trusting(request.trusted):
            self._try_parts(request.config)
            request.config.check_inputs({dotted(key): need.config for key, need in request.needs.items()})
        self._find_judge(request)
        # Source files are read now, as they were imported, and not after an edit.
        self._read_sources(frozenset(targets_in_use(request.config)))
        self._check_machine(request)
        if study := request.config.study:
            question = {key: getattr(own, key) or getattr(study, key) for key in Question.model_fields}
            request.keys = own.model_copy(update=question)
        return request

    def _find_inputs(self, request: Request, depth: int) -> None:
        request.config = config = request.config.model_copy(
            update={"output_dir": request.config.output_dir.absolute()}
        )
        inputs = [(key, leaf) for key, leaf in leaves(config) if isinstance(leaf, Recipe | InputLocation)]
        if not inputs:
            return
        values = config.model_dump(mode="json")
        for key, source in inputs:
            try:
                if isinstance(source, Recipe):
                    request.needs[key] = need = self._recipe(source, values | dict(request.keys), depth)
                    request.trusted |= need.trusted
                else:
                    found = find_input(str(source), source.kind, self.composer.folders)
                    if source.kind == "dataset":
                        Dataset(str(found), config.game)  # which refuses another game
                    values = with_value(values, key, found.root if isinstance(found, Part) else found)
                    request.typed_inputs[dotted(key)] = str(source)
            except InputError as error:
                raise InputError(f"{dotted(key)}: {error}") from None
        request.config = checked_config(values, mark_inputs=True)
        request.trusted |= own_names(targets(values))

    def _find_judge(self, request: Request) -> None:
        """Trying it also solves a small game, before any job needs it. Jobs get a part or a full path."""
        config, folders = request.config, self.composer.folders
        if not (judge := config.evaluation_judge):
            return
        if (text := f"judge {judge!r} {config.evaluation_game!r}") not in self._tried:
            with trusting(request.trusted):
                load_judge(judge, config.evaluation_game, config_dirs=folders)
            self._tried.add(text)
        if isinstance(config.judge, str) and config.judge != "auto":
            with trusting(request.trusted):
                request.config = config.model_copy(update={"judge": find_input(judge, "agent", folders)})
            request.trusted |= own_names(targets(request.config.model_dump(include={"judge"})))

    def _recipe(self, recipe: Recipe, parent: dict[str, Any], depth: int) -> Request:
        if depth > _DEEPEST_RECIPE:
            raise InputError("the recipe needs its own product")
        changes = {key: parent[key] for key in _INHERITED} | recipe.set
        own_keys = {*recipe.set, *map(key_of, map(self.composer.parse, recipe.make))}
        if "game" not in own_keys:
            game = flatten({"game": parent["game"]})
            changes |= {key: value for key, value in game.items() if key not in own_keys}
        # So that an arm's seeds repeat its whole pipeline. A table is exact, and the same for every seed.
        follows_seed = "seed" not in own_keys and recipe.kind != "table"
        words = [*recipe.make, f"seed={parent['seed']}"] if follows_seed else recipe.make
        if (key := repr((words, changes, follows_seed))) not in self._recipes:
            values = self.composer.values(words, changes) | {"trusted": list(trusted_now())}
            self._recipes[key] = self._request(values, words, depth + 1)
            self._recipes[key].follows_seed = follows_seed
        need = self._recipes[key]
        if need.config.learner.factory.product != ("model" if recipe.kind == "agent" else recipe.kind):
            raise InputError(f"its recipe makes no {recipe.kind}")
        theirs, ours = need.config.game, Game(**parent["game"])
        if theirs.shape != ours.shape or (recipe.kind == "dataset" and theirs != ours):
            raise InputError(f"its recipe is for the game {theirs}, and this one is {ours}")
        return need

    def _try_parts(self, config: RunConfig) -> None:
        """Hold each part to its contract, and load each agent that exists, so that a fault shows at once."""
        trials: list[tuple[str, Any, Callable[[Game], object]]] = [
            (dotted(key), part, part.check) for key, part in leaves(config) if isinstance(part, Part)
        ]
        trials += [("reward", part, part.check) for part in config.implied_parts()]
        trials += [
            ("", each, each.load) for each in agent_choices(config) if not isinstance(each.agent, Recipe)
        ]
        trials += [(f"eval.metrics.{name}", each, each.digest) for name, each in config.eval.metrics.items()]
        for key, node, trial in trials:
            context = config.game, node.context() if isinstance(node, Part) else ()
            if (text := f"{type(node)} {node.model_dump_json()} {context}") not in self._tried:
                try:
                    with blaming(getattr(node, "target", "the agent")):
                        trial(config.game)
                except InputError as error:
                    raise InputError(f"{key}: {error}" if key else error) from None
                self._tried.add(text)

    def _check_machine(self, request: Request) -> None:
        config = request.config
        if config.tracker.name == "tensorboard" and not find_spec("tensorboard"):
            raise InputError(
                'tracker=tensorboard needs an extra: pip install ".[tensorboard]" in the project'
            )
        if self._local:
            check_device(config.device)
            config.preflight()
            involved = [each.config for each in dict.fromkeys(request.with_needs())]
            if inputs := sum(each.product_memory() for each in involved[:-1]):
                require_memory(inputs + config.memory())
            if unwritten := sum(each.bytes_to_write() for each in involved):
                require_disk(config.output_dir, unwritten)


def refuse_idle_keys(requests: Sequence[Request]) -> None:
    """A typed key either acts or is refused. In a grid, it is enough that it acts in some of the jobs."""
    for key in dict.fromkeys(key for request in requests for key in request.typed):
        users = [request for request in requests if key in request.typed]
        if all(_why_idle(request, key) for request in users):
            raise InputError(f"{key} has no effect {_why_idle(users[0], key)}")


def _why_idle(request: Request, key: str) -> str | None:
    path = key.split(".")
    if path[0] in ("trials", "tuning") and request.keys.design != "tune":
        return "without design=tune"
    if key == "steps" and request.config.seconds:
        return "with seconds=, which ends the run in its place: drop one of the two"
    if path[0] == "budgets" and len(path) > 1 and path[1] != request.config.budget:
        return f"at budget={request.config.budget}"
    node: Any = request.config
    for depth, name in enumerate(path):
        if isinstance(node, Settings | Part) and name in node.unused():
            return f"with the other settings of {'.'.join(path[:depth]) or 'this run'}"
        node = node.get(name) if isinstance(node, dict) else getattr(node, name, None)
    game = request.config.game
    if path[-1] == "downgrade_from" and isinstance(node, int) and node > (top := reported_tiles(game)[-1]):
        return f"on {game}, which has no tile above {top}"
    return None


def _text(override: Any) -> str:
    """Its value, without the quotes that only Hydra needs."""
    value = override.value()
    return value if isinstance(value, str) else as_typed(value)
