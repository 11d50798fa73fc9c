"""A study's result, written into its folder under experiments/."""

import re
from pathlib import Path

from twenty48.core.errors import InputError
from twenty48.reports.text import markdown
from twenty48.storage.files import write_text

START = "<!-- results: written by twenty48.report -->"
END = "<!-- end of results -->"


def readme_around_results(folder: Path, title: str, question: str) -> tuple[str, str]:
    """The README's text before and after the marked block. Without marks, the block goes at the end."""
    path = folder / "README.md"
    if not path.exists():
        return f"# {markdown(title)}\n\n" + (f"{markdown(question)}\n\n" if question else ""), "\n"
    try:
        text = path.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text") from None
    parts = re.split(rf"^({START}|{END}) *$", text, flags=re.MULTILINE)
    if len(parts) == 1:
        return text.rstrip() + "\n\n", "\n"
    if parts[1::2] != [START, END]:
        raise InputError(f"{path} needs one line {START} and, after it, one line {END}")
    return parts[0], parts[-1]


def publish(
    folder: Path, around: tuple[str, str], body: str, results: str, pictures: dict[str, bytes]
) -> None:
    """The pictures of the block that it replaces go with it."""
    folder.mkdir(parents=True, exist_ok=True)
    if (readme := folder / "README.md").exists():
        for name in re.findall(r"\]\((\w+\.png)\)", readme.read_text(encoding="utf-8")):
            if name not in "".join(around):
                (folder / name).unlink(missing_ok=True)
    for name, content in pictures.items():
        (folder / name).write_bytes(content)
    write_text(folder / "results.csv", without_paths(results))
    write_text(folder / "README.md", f"{around[0]}{START}\n\n{without_paths(body)}\n{END}{around[1]}")


def without_paths(text: str) -> str:
    """Paths below the working folder become relative, and other absolute ones keep only their last part."""
    if (here := Path.cwd()) != here.parent:
        text = re.sub(rf"(?<![\w./]){re.escape(here.as_posix())}/", "", text)
    return re.sub(r"(?<![^\s=,'\"(\[])/(?:[^\s/,'\"|]+/)+", "…/", text)
