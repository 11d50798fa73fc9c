"""`python -m twenty48.report runs=DIR`: which differences between the runs in a folder are real."""

from twenty48.cli import command
from twenty48.config.report import ReportSettings


def report(settings: ReportSettings) -> None:
    from twenty48.analysis.report import report_runs

    report_runs(
        settings.runs,
        settings.out or settings.runs[0] / "report",
        settings.baseline,
        strict=True,
        publish=settings.publish,
        replay_seconds=settings.replay_seconds,
    )


if __name__ == "__main__":
    command("report", ReportSettings, report, literal=("baseline",))
