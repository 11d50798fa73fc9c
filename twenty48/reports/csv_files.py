"""CSV files as spreadsheets and scripts save them: in any usual encoding, separator and style of numbers."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from twenty48.core.errors import InputError
from twenty48.reports.text import column_name

Rows = dict[int, list[Any]]  # by line

_MOST_LINES_ABOVE = 20  # the header
_END = "end"  # a line that we add: an open quote swallows it, with all the rows before it
_SEPARATORS = ",;\t| "
# A whole part, with or without separators between its thousands, and then decimals, an exponent or percent.
_NUMBER = (
    r"[-+]?(?=[{point}]?\d)(?:[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}})+|\d*)(?:[{point}]\d*)?(?:e[-+]?\d+)? ?%?"
)
_NUMBERS = {point: re.compile(_NUMBER.format(point=point, other=other)) for point, other in (".,", ",.")}


def read_csv(path: Path, names: Collection[str]) -> tuple[list[str], Rows]:
    """The header, which is the line that has most of these `names`, and the rows `with_numbers`."""
    text = _decoded(path)
    try:
        headers = {each: _likeliest_header(text, each, names) for each in _SEPARATORS}
        separator = max(headers, key=lambda each: _named(headers[each][1], names))
        start, header = headers[separator]
        *filled, (_, last) = _filled_rows(f"{text}\n{_END}", separator)
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file: {error}") from None
    if last != [_END]:
        raise InputError(f"{path}: a quote after line {filled[-1][0] if filled else 0} is never closed")
    rows = {line: row for line, row in filled if line > start}
    if rows and all(len(row) == len(header) + 1 and row[-1] for row in rows.values()):
        first_cells = [row[0] for row in rows.values()]
        if first_cells == [str(number + 1) for number in range(len(rows))]:  # R gives its index no name
            header = ["", *header]
    for line, row in rows.items():
        if any(row[len(header) :]):
            raise InputError(f"{path}: line {line} has more cells than the header. Is a comma not quoted?")
    return header, with_numbers(header, rows, names, separator)


def with_numbers(header: list[Any], rows: Rows, names: Collection[str], separator: str = "") -> Rows:
    """With floats for the text that is a number, except in the columns that hold `names`."""
    numeric = {i for i, name in enumerate(header) if column_name(name) not in names}
    texts = {
        cell for row in rows.values() for i, cell in enumerate(row) if i in numeric and isinstance(cell, str)
    }
    readings = {text: {point: _as_number(text, point) for point in ".,"} for text in texts}
    points = _decimal_points(readings, separator)
    numbers = {}
    for text, by_point in readings.items():
        if len(found := {by_point[point] for point in points} - {None}) == 1:  # or else it stays text
            numbers[text] = found.pop()
    return {
        line: [
            numbers.get(cell, cell) if i in numeric and isinstance(cell, str) else cell
            for i, cell in enumerate(row)
        ]
        for line, row in rows.items()
    }


def _decoded(path: Path) -> str:
    content = path.read_bytes()
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b")):
        raise InputError(f"{path} is a workbook or an archive: save its table as CSV")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    if b"\0" in content[:2]:
        return content.decode("utf-16-be" if content[0] == 0 else "utf-16-le", errors="replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", errors="replace")  # Excel's default in the West


def _likeliest_header(text: str, separator: str, names: Collection[str]) -> tuple[int, list[str]]:
    """Its line and its cells. Titles and comments may come before it."""
    first_rows = islice(_filled_rows(text, separator), _MOST_LINES_ABOVE)
    return max(first_rows, key=lambda row: _named(row[1], names)[0], default=(0, []))


def _filled_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield reader.line_num, cells


def _named(header: list[str], names: Collection[str]) -> tuple[int, bool]:
    return len({*map(column_name, header)} & {*names}), len(header) > 1


def _decimal_points(readings: dict[str, dict[str, float | None]], separator: str) -> str:
    """The table's decimal point, or both if it is open whether 1,234 and 1.234 are near 1 or near 1,000."""
    commas, points = (sum(each[point] is not None for each in readings.values()) for point in ",.")
    if commas != points:
        return "," if commas > points else "."
    has_commas = any("," in text and each[","] is not None for text, each in readings.items())
    return ".," if has_commas or separator == ";" else "."


def _as_number(cell: str, point: str) -> float | None:
    text = (
        re.sub(r"\s", " ", cell.lower())
        .replace("\N{MINUS SIGN}", "-")
        .replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    )
    if not _NUMBERS[point].fullmatch(text):
        return None
    digits = re.sub(rf"[^-+\de{point}]", "", text).replace(",", ".")
    return float(digits) / (100 if text.endswith("%") else 1)
