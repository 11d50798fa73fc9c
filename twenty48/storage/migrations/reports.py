"""Report folders from before their files had checksums."""

import re
from pathlib import Path


def files_of_earlier_report(folder: Path) -> list[Path]:
    """0.4.0 listed their names in `.written`. Before that, only report.md named the pictures."""
    if (listing := folder / ".written").is_file():
        names = listing.read_text(encoding="utf-8", errors="replace").split()
        files = [folder / name for name in names if re.fullmatch(r"(figures/|tables/)?\w+\.\w+", name)]
        return [listing, *files]
    page, results = folder / "report.md", folder / "results.csv"
    if not (page.is_file() and results.is_file()):
        return []
    text = page.read_text(encoding="utf-8", errors="replace")
    if "\n## Verdict\n" not in text or not results.read_bytes().startswith(b"exp,seed,budget,steps,"):
        return []
    pictures = [folder / name for name in re.findall(r"\]\((\w+\.png)\)", text)]
    return [page, results, folder / "report.html", *pictures]
