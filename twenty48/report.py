"""`python -m twenty48.report runs=DIR`: which differences between runs are real, in folders or CSV files."""

from twenty48.api import results
from twenty48.commands.cli import command
from twenty48.core.settings import FilePath, Folders, Modules, NonNegative
from twenty48.reports.options import ReportOptions


class ReportSettings(ReportOptions):
    runs: Folders
    out: FilePath | None
    publish: FilePath | None
    replay_seconds: NonNegative
    trusted: Modules


def report(settings: ReportSettings) -> None:
    found, first = results(settings.runs, trusted=settings.trusted), settings.runs[0]
    out = settings.out or (first / "report" if first.is_dir() else first.with_name(f"{first.stem}_report"))
    found.report(out, **settings.model_dump(exclude={"runs", "out", "trusted"}))


if __name__ == "__main__":
    command("report", ReportSettings, report)
