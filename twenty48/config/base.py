"""Field types that accept values as people type them, and the check at the door."""

import re
from decimal import Decimal
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    SerializationInfo,
    ValidationError,
    ValidationInfo,
)

from twenty48.errors import InputError

_SUFFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "b": 10**9}


class Settings(BaseModel):
    """A frozen node of the config tree, or of a stored file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def parse_number(value: Any) -> Any:
    """Read 3M, 1.5k and 3e6 as numbers."""
    if isinstance(value, bool):
        raise ValueError("should be a number")
    if isinstance(value, str) and (
        match := re.fullmatch(r"(-?\d[\d_]*(?:\.\d+)?(?:e[+-]?\d{1,2})?) ?([kmgb]?)", value.strip().lower())
    ):
        return Decimal(match[1]) * _SUFFIXES[match[2]]
    return value


_Integer = Annotated[int, Field(lt=2**62), BeforeValidator(parse_number)]
Number = Annotated[float, BeforeValidator(parse_number)]

Count = Annotated[_Integer, Field(gt=0)]
Whole = Annotated[_Integer, Field(ge=0)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Text = Annotated[str, Field(coerce_numbers_to_str=True)]


def _locator(kind: str) -> BeforeValidator:
    def locate(value: Any, info: ValidationInfo) -> Any:
        return info.context["locate"](value, kind) if info.context else value

    return BeforeValidator(locate)


def _identify(value: str, info: SerializationInfo) -> str:
    return info.context["identify"](value) if info.context else value


# What a run reads: an agent's name, a URL, a run folder, or `{make: [overrides]}` for a shared run that is
# trained when missing. Learners see a plain string; a run's settings hold what identifies the content.
AgentSource = Annotated[Text, _locator("agent"), PlainSerializer(_identify)]
ModelSource = Annotated[Text, _locator("model"), PlainSerializer(_identify)]
DatasetSource = Annotated[Text, _locator("dataset"), PlainSerializer(_identify)]

Model = TypeVar("Model", bound=BaseModel)


def checked(model: type[Model], values: Any, *, origin: object = None, context: Any = None) -> Model:
    """`values` as a `model`, or an InputError that names each faulty key and the file they came from."""
    try:
        return model.model_validate(values, context=context)
    except ValidationError as error:
        faults = "; ".join(_describe(fault) for fault in error.errors()[:5])
        raise InputError(f"{origin}: {faults}" if origin else faults) from None


def _describe(fault: Any) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        return f"unknown key {key}"
    if fault["type"] == "missing":
        return f"{key} is missing"
    message = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if isinstance(fault["input"], dict | list):
        return f"{key}: {message}" if key else message
    return f"{key}={str(fault['input'])[:80]}: {message}"
