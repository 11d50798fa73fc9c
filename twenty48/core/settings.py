"""Field types that accept values as people type them, and checking a tree of them."""

import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, RootModel, ValidationError

from twenty48.core.errors import InputError
from twenty48.core.renamed import unknown_key

_SUFFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "b": 10**9}


class Settings(BaseModel):
    """A frozen node of the config tree, or of a stored file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    # Its keys that act, but change nothing in the product. They are no part of a run's identity.
    outside_identity: ClassVar[tuple[str, ...]] = ()

    def unused(self) -> Collection[str]:
        """Its keys that have no effect, given the others. They are no part of it either."""
        return ()

    def updated(self, **changes: Any) -> Self:
        """A copy with these values, which are not checked."""
        return self.model_copy(update=changes)


def parse_number(value: Any) -> Any:
    """Read 3M, 1.5k and 3e6 as numbers."""
    if isinstance(value, bool):
        raise ValueError("should be a number")
    if isinstance(value, str) and (
        match := re.fullmatch(r"(-?\d[\d_]*(?:\.\d+)?(?:e[+-]?\d{1,2})?) ?([kmgb]?)", value.strip().lower())
    ):
        return Decimal(match[1]) * _SUFFIXES[match[2]]
    return value


def number_or_text(text: str) -> float | str:
    return text if isinstance(number := parse_number(text), str) else float(number)


_Integer = Annotated[int, Field(lt=2**62), BeforeValidator(parse_number)]
Number = Annotated[float, BeforeValidator(parse_number)]

Count = Annotated[_Integer, Field(gt=0)]
Whole = Annotated[_Integer, Field(ge=0)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Text = Annotated[str, Field(coerce_numbers_to_str=True)]
Threads = Annotated[Count, Field(le=1024)]
GameCount = Annotated[Count, Field(le=1_000_000)]


def _path_text(value: Any) -> Any:
    if value in ("", None):
        raise ValueError("should be a path")
    return str(value)  # Hydra reads a folder called 2048 as a number


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple) else [value]


def _from_percent(value: Any) -> Any:
    return float(value[:-1]) / 100 if isinstance(value, str) and re.fullmatch(r"[\d.]+%", value) else value


Margin = Annotated[Number, Field(gt=0, lt=1), BeforeValidator(_from_percent)]  # a share of the baseline
FilePath = Annotated[Path, BeforeValidator(_path_text), AfterValidator(Path.expanduser)]
Folders = Annotated[list[FilePath], Field(min_length=1), BeforeValidator(_listed)]
Modules = Annotated[list[Annotated[str, Field(pattern=r"^\w+(\.\w+)*$")]], BeforeValidator(_listed)]


def checked[Model: BaseModel](
    model: type[Model], values: Any, *, origin: object = None, context: Any = None
) -> Model:
    """`values` as a `model`, or an InputError that names each faulty key and the file they came from."""
    try:
        return model.model_validate(values, context=context)
    except ValidationError as error:
        faults = "; ".join(_describe(fault) for fault in error.errors()[:5])
        raise InputError(f"{origin}: {faults}" if origin else faults) from None


def checked_key(key: str, kind: Any, value: Any) -> Any:
    return checked(RootModel[dict[str, kind]], {key: value}).root[key]


def _describe(fault: Any) -> str:
    key = ".".join(map(str, fault["loc"])).removesuffix(".[key]")
    if fault["type"] == "extra_forbidden":
        return unknown_key(key)
    if fault["type"] == "missing":
        return f"{key} is missing"
    message = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if isinstance(fault["input"], dict | list):
        return f"{key}: {message}" if key else message
    return f"{key}={str(fault['input'])[:80]}: {message}"


def dicts_in(tree: Any) -> Iterator[dict[str, Any]]:
    """Every dict in plain containers, at any depth."""
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list | tuple):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from dicts_in(child)


def flatten(tree: dict[str, Any], separator: str = ".") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat |= {f"{key}{separator}{inner}": leaf for inner, leaf in flatten(value, separator).items()}
        else:
            flat[key] = value
    return flat
