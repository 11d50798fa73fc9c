"""A study's result, as files for its folder under experiments/."""

import re
from pathlib import Path

from twenty48.core.errors import InputError
from twenty48.reports.output import Files
from twenty48.reports.run_table import FIRST_COLUMNS

START = "<!-- results: written by twenty48.report -->"
END = "<!-- end of results -->"


def publication(
    folder: Path, heading: str, body: str, results: str, pictures: dict[str, bytes]
) -> tuple[Files, list[Path]]:
    """The files to write, and those of the last publication, which they replace."""
    readme, table = folder / "README.md", folder / "results.csv"
    before, block, after = _split_at_marks(readme) if readme.exists() else (f"{heading}\n\n", "", "\n")
    files = {folder / name: content for name, content in pictures.items()}
    files[table] = _without_paths(results).encode()
    files[readme] = f"{before}{START}\n\n{_without_paths(body)}\n{END}{after}".encode()

    earlier = [readme]
    for name in re.findall(r"\]\((\w+\.png)\)", block):
        if name in pictures or name not in before + after:  # the user's own text may still show it
            earlier.append(folder / name)
    header = ",".join(FIRST_COLUMNS).encode()
    if block.strip() and table.is_file() and table.read_bytes().startswith(header):
        earlier.append(table)
    return files, earlier


def _split_at_marks(readme: Path) -> tuple[str, str, str]:
    """The text before, between and after the marks. Without marks, the results go at the end."""
    try:
        text = readme.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        raise InputError(f"{readme} is not UTF-8 text") from None
    parts = re.split(rf"^({START}|{END}) *$", text, flags=re.MULTILINE)
    if len(parts) == 1:
        return text.rstrip() + "\n\n", "", "\n"
    if parts[1::2] != [START, END]:
        raise InputError(f"{readme} needs one line {START} and, after it, one line {END}")
    return parts[0], parts[2], parts[4]


def _without_paths(text: str) -> str:
    """Paths below the working folder become relative, and other absolute ones keep only their last part."""
    if (here := Path.cwd()) != here.parent:
        text = re.sub(rf"(?<![\w./]){re.escape(here.as_posix())}/", "", text)
    return re.sub(r"(?<![^\s=,'\"(\[])/(?:[^\s/,'\"|]+/)+", "…/", text)
