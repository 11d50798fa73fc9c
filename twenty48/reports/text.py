"""Numbers and users' text, as each kind of output needs them."""

import csv
import io
import json
import math
import re
from collections.abc import Container, Iterable, Sequence
from itertools import count
from statistics import median
from typing import Any

MISSING = "–"


def plain(text: object) -> str:
    """One line without control characters, which a terminal would obey."""
    return " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())


def markdown(text: str) -> str:
    """Text that Markdown shows as it is, in a paragraph, a list or a table."""
    escaped = re.sub(r"[\\`*<>|&~$]|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", plain(text))
    return re.sub(r"^(\d*)(#|[-+.)](?= |$|--))", r"\1\\\2", escaped)


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    """A CSV cell that a spreadsheet will not run as a formula."""
    if not isinstance(value, str):
        return value
    text = plain(value)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def setting_text(value: Any) -> str:
    """A setting as it is typed on the command line."""
    if isinstance(value, str):
        return value
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).removesuffix(".0")


def number(value: float | None, spec: str | None = ",.0f") -> str:
    if value is None:
        return MISSING
    return format(value, f"z{spec}") if spec else significant(value)


def significant(value: float | None) -> str:
    """Three digits, for a quantity whose size is not known in advance."""
    return number(value, ",.0f" if value and abs(value) >= 100 else ".3g")


def span(interval: tuple[float, float] | None, spec: str = ",.0f") -> str:
    return f"{interval[0]:{spec}} to {interval[1]:{spec}}" if interval else MISSING


def counted(amount: int, noun: str) -> str:
    return f"1 {noun}" if amount == 1 else f"{amount:,} {noun}s"


def listed(names: Sequence[str], most: int = 12) -> str:
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest} more" if rest > 0 else "")


def unused_name(name: str, taken: Container[str]) -> str:
    """Two learners may choose the same name, or one that the report uses itself."""
    names = (f"{name}_{n}" if n > 1 else name for n in count(1))
    return next(each for each in names if each not in taken)


def number_format(values: Sequence[float]) -> str:
    """One for a whole column, which gives its typical value at least three digits."""
    typical = median(abs(value) for value in values if value) if any(values) else 1
    return f"z,.{min(9, max(0, 2 - math.floor(math.log10(typical))))}f"


def column_name(name: object) -> str:
    """A header without what spreadsheets vary: letter case and spaces. A saved index has no name."""
    text = re.sub(r"[\s-]+", "_", str(name).strip().lower())
    return "" if re.fullmatch(r"unnamed:_\d+|index", text) else text


def file_word(text: str) -> str:
    """For a file's name, or an id in the page."""
    return "_".join(re.findall("[A-Za-z0-9]+", text))[:60].lower()
