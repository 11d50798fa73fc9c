"""Overrides as people type them. Paths and prose need no quoting."""

import itertools
import json
import re
from functools import lru_cache
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString, Transformer
from hydra.errors import HydraException, OverrideParseException

from twenty48.core.errors import InputError

# These never sweep, so a comma in them is text too.
_LITERAL = (
    "agent", "baseline", "board", "entity", "gif", "notes", "out", "output_dir", "project", "publish",
    "resume", "runs", "study.baseline", "study.question",
)  # fmt: skip
# An element of a sweep, a list or a dict, with a character that Hydra takes only in quotes.
_NEEDS_QUOTES = re.compile(
    r"""(?:^|(?<=[,\[:])) *([^,\[\]{}:'"]*(?:[^\x00-\x7f]|[~#&!;<>^=()])[^,\[\]{}'"]*)"""
)


def parse(word: str, loader: ConfigLoader | None = None) -> Override:
    key, equals, value = word.partition("=")
    if key in ("+form", "++form"):
        raise InputError(f"{word} would apply only part of the form: write form={value}")
    if key == "trusted" and value[:1] != "[":
        value = f"[{value}]"
    brackets = {"runs": ["[]"], "agent": ["{}"]}.get(key, [])
    if (
        key in _LITERAL
        and value not in ("", "null")
        and value[:1] + value[-1:] not in ("''", '""', *brackets)
    ):
        readings = [_quoted(escaped(value))]
    else:
        readings = [value, _NEEDS_QUOTES.sub(lambda element: _quoted(element[1]), value)]
    for reading in readings:
        try:
            return _parser(loader).parse_overrides([f"{key}{equals}{reading}"])[0]
        except OverrideParseException:
            continue
        except HydraException as error:
            raise InputError(f"cannot read {word}: {' '.join(str(error).split())}") from None
    raise InputError(f"cannot read {word}: write key=value, and quote text as key=\"'a, b'\"")


@lru_cache(1)
def _parser(loader: ConfigLoader | None) -> OverridesParser:
    return OverridesParser.create(loader)


def key_of(override: Override) -> str:
    return override.get_key_element().lstrip("+")


def choices(word: str, override: Override, most: int) -> list[str]:
    """A word for each value of a list or a range. Any other word stays as it is."""
    if not override.is_discrete_sweep():
        return [word]
    if override.is_hydra_override():
        raise InputError(f"{word}: Hydra's own settings cannot be swept")
    values = list(itertools.islice(override.sweep_iterator(_as_text), most))
    if not values:
        raise InputError(f"{word} has no values")
    return [f"{override.get_key_element()}={value}" for value in values]


def _as_text(value: Any) -> Any:
    """Hydra would write True, where people type true."""
    return str(value).lower() if isinstance(value, bool) else Transformer.str(value)


def as_typed(value: Any) -> str:
    """A value from a YAML file, in the grammar of overrides."""
    if isinstance(value, list):
        return f"[{','.join(map(as_typed, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{key}:{as_typed(each)}' for key, each in value.items())}}}"
    if isinstance(value, str):
        return value if re.fullmatch(r"[A-Za-z_][\w./-]*", value, re.ASCII) else _quoted(value)
    return json.dumps(value)


def escaped(value: Any) -> Any:
    """Resolved values, such that resolving them again changes nothing."""
    if isinstance(value, dict):
        return {key: escaped(each) for key, each in value.items()}
    if isinstance(value, list):
        return [escaped(each) for each in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()
