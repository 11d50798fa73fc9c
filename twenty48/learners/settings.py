"""Keys that every training run has, and the types of the keys that name a run's inputs."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo, field_validator, model_validator

from twenty48.core.parts import TARGET, Part
from twenty48.core.settings import (
    Count,
    FilePath,
    Fraction,
    GameCount,
    Margin,
    NonNegative,
    Positive,
    Settings,
    Text,
    Threads,
    Whole,
    flatten,
)
from twenty48.evaluation.agent import Agent
from twenty48.evaluation.judge import chosen_judge, judge_label
from twenty48.evaluation.loading import AgentPart, load_agent
from twenty48.evaluation.metrics import GamesMetric, MetricName
from twenty48.game.settings import STANDARD, Game
from twenty48.search.settings import Depth
from twenty48.storage.record import Evaluation

Kind = Literal["agent", "model", "dataset", "table"]
AUTO_DEPTH = 2

MaxSeeds = Annotated[Count, Field(le=1000)]


class Question(Settings):
    """How a sweep compares its arms. A study sets these keys, unless the command does."""

    baseline: Text | None = None
    metric: Text | None = None
    margin: Margin | None = None
    max_seeds: MaxSeeds | None = None


class StudySettings(Question):
    name: Text
    question: Text = ""
    names: dict[Text, Text] = {}  # noqa: RUF012 (for reports to show, by each arm's label or words)


class Tracker(Settings):
    name: Literal["wandb", "tensorboard", "none"]
    project: Annotated[Text, Field(pattern=r"^[^/\\#?%:]{1,128}$")] | None = None  # as W&B has it
    entity: Text | None = None
    mode: Literal["auto", "online", "offline"] = "auto"
    weights: bool = False


class OtherOdds(Settings):
    four_chance: Fraction | None = None

    @model_validator(mode="before")
    @classmethod
    def _only_odds(cls, values: Any) -> Any:
        if isinstance(values, str) or (isinstance(values, dict) and values.keys() & {"rows", "columns"}):
            raise ValueError("a run is scored on its own board: set only eval.game.four_chance")
        return values


class EvalSettings(Settings):
    games: GameCount
    first_seed: Whole
    game: OtherOdds = OtherOdds()
    metrics: dict[MetricName, GamesMetric] = {}  # noqa: RUF012
    times: Annotated[Whole, Field(le=1000)] = 10
    keep: bool = False

    @field_validator("metrics", mode="before")
    @classmethod
    def _without_null(cls, metrics: Any) -> Any:
        return (
            {name: each for name, each in metrics.items() if each is not None}
            if isinstance(metrics, dict)
            else metrics
        )

    @model_validator(mode="after")
    def _has_models_to_keep(self) -> Self:
        if self.keep and not self.times:
            raise ValueError("keep=true has no effect with times=0")
        return self

    @property
    def in_training(self) -> dict[str, Any]:
        """A finished run cannot make up for these, so they are among its settings, if they are changed."""
        return flatten({"eval": self.model_dump(include={"times", "keep"}, exclude_defaults=True)})


class RunConfig(Settings):
    """A learner's settings class extends this with its own keys."""

    # Keys that change no weight, but what is saved. A run that differs only in these is not trained again.
    after_training: ClassVar[tuple[str, ...]] = ()

    learner: Part
    exp: Text
    study: StudySettings | None
    notes: Text
    budget: Text
    game: Game = STANDARD
    form: Literal["narrow"] | None = None
    kernels: bool = True
    seed: Annotated[Whole, Field(lt=2**32)]
    steps: Count  # with `seconds`, a learner gets the latest forecast of how many fit
    seconds: Positive | None = None
    threads: Threads | None  # a learner always gets a number
    device: Text  # a learner never gets "auto"
    output_dir: FilePath
    checkpoint_seconds: NonNegative
    eval: EvalSettings
    judge: AgentPart | Text | None = "auto"
    tracker: Tracker

    @model_validator(mode="after")
    def _kernels_act(self) -> Self:
        if not self.kernels and not getattr(self.learner.factory, "uses_torch", True):
            raise ValueError("kernels=false is for learners that train a network, and this one trains none")
        return self

    @model_validator(mode="after")
    def _keys_suit_the_product(self) -> Self:
        product = getattr(self.learner.factory, "product", "model")
        if self.seconds and product == "table":
            raise ValueError("seconds has no effect on a table, which is solved to its end")
        changed = self.eval.model_dump(exclude={"games", "first_seed"}, exclude_defaults=True)
        if changed and product != "model":
            raise ValueError(f"eval.{min(changed)} has no effect, since a {product} is not evaluated")
        if self.judge not in ("auto", None) and product != "model":
            raise ValueError(f"judge has no effect, since a {product} is not evaluated")
        return self

    @property
    def length(self) -> tuple[str, float]:
        """The key that ends its training, and its value."""
        if self.seconds:
            return "seconds", int(self.seconds) if self.seconds.is_integer() else self.seconds
        return "steps", self.steps

    @property
    def evaluation_game(self) -> Game:
        return self.game.changed(dict(self.eval.game))

    @property
    def evaluation_judge(self) -> Any:
        is_evaluated = getattr(self.learner.factory, "product", "model") == "model"
        return chosen_judge(self.judge, self.evaluation_game) if is_evaluated else None

    @property
    def evaluation(self) -> Evaluation:
        """All that decides the final scores of a given model."""
        game, judge = self.evaluation_game, self.evaluation_judge
        return Evaluation(
            games=self.eval.games,
            first_seed=self.eval.first_seed,
            four_chance=None if game == self.game else game.four_chance,
            metrics={name: metric.digest(game) for name, metric in self.eval.metrics.items()},
            judge=judge and judge_label(judge),
        )

    def unused(self) -> tuple[str, ...]:
        """kernels=false changes the rounding, and so the run. Earlier runs had kernels, but no such key."""
        keys = ("kernels",) if self.kernels else ()
        return (*keys, "steps") if self.seconds else keys

    def implied_parts(self) -> list[Part]:
        """Parts that the run uses, though no key holds them."""
        return []

    def memory(self) -> int:
        """About the bytes that the run takes. A sweep starts no more jobs at once than fit."""
        return 700_000_000

    def card_memory(self) -> int | None:
        """A generous guess at the bytes that the run takes on a GPU. With None, it has a card to itself."""
        return None

    def product_memory(self) -> int:
        """The bytes of its product that a run which reads it needs in memory."""
        return 0

    def bytes_to_write(self) -> int:
        """Of its product, if that is large and known beforehand, less what `output_dir` holds of it."""
        return 0

    def gains_from_a_gpu(self) -> bool:
        """If not, device=auto is the CPU."""
        return self.learner.factory.uses_torch

    def check_inputs(self, recipes: Mapping[str, RunConfig]) -> None:
        """Raise InputError if an input does not suit the run. `recipes` has those not made yet, by key."""

    def preflight(self) -> None:
        """Raise InputError if this machine cannot carry out the run. Called before anything is written."""


class InputLocation(str):
    """An input's name, URL or folder, as planning sees it. A learner gets a plain string."""

    kind: Kind


class Recipe(Settings):
    """A run that others read: the overrides that make it, and nodes to put into its config.

    It takes the seed and the game of the run that asks for it, unless either of these has them.
    """

    make: list[str]
    set: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    kind: Kind = Field(exclude=True)


def _source(kind: Kind) -> PlainValidator:
    def read(value: Any, info: ValidationInfo) -> str | Recipe | AgentPart:
        if kind == "agent" and isinstance(value, dict) and TARGET in value:
            # Hydra has merged it into the default, which is a recipe.
            return AgentPart({key: each for key, each in value.items() if key not in ("make", "set")})
        if isinstance(value, dict):
            return Recipe.model_validate(value | {"kind": kind})
        if isinstance(value, bool) or not isinstance(value, str | int) or value == "":
            raise ValueError("should be a name, a folder or {make: [overrides]}")
        if not info.context:
            return str(value)
        location = InputLocation(value)
        location.kind = kind
        return location

    return PlainValidator(read)


_as_given = PlainSerializer(lambda source: str(source) if isinstance(source, str) else source.model_dump())
AgentSource = Annotated[Any, _source("agent"), _as_given]
ModelSource = Annotated[Any, _source("model"), _as_given]
TableSource = Annotated[Any, _source("table"), _as_given]
DatasetSource = Annotated[Any, _source("dataset"), _as_given]


class AgentChoice(Settings):
    """An agent and its options. One that is null keeps the agent's own default."""

    agent: AgentSource
    depth: Depth | Literal["auto"] | None = None
    cutoff: Fraction | None = None
    timeout: Positive | None = None

    outside_identity = ("timeout",)

    def load(self, game: Game, device: str = "cpu") -> Agent:
        """With depth auto, an agent that plays by search gets two plies, and any other plays as it is."""
        load = partial(load_agent, self.agent, game, cutoff=self.cutoff, timeout=self.timeout, device=device)
        if self.depth != "auto":
            return load(depth=self.depth)
        return load(depth=AUTO_DEPTH) if (agent := load()).searches else agent
