"""The whole report: terminal, Markdown, CSV, figures and the page."""

import shutil
from pathlib import Path

from rich.console import Console
from rich.text import Text

from twenty48.analysis import publishing
from twenty48.analysis.charts import all_figures, drawn_arms
from twenty48.analysis.comparison import compare_runs
from twenty48.analysis.documents import markdown_body, print_report, results_csv
from twenty48.analysis.figures import write_figure
from twenty48.analysis.tables import all_tables
from twenty48.analysis.text import markdown
from twenty48.analysis.web.page import page_html
from twenty48.errors import InputError
from twenty48.storage import write_text


def report_runs(
    folders: list[Path],
    out: Path,
    baseline: str | None = None,
    *,
    strict: bool = False,
    publish: Path | None = None,
    replay_seconds: float = 10,
) -> None:
    """Report on the runs at or below `folders`. With `strict`, a baseline that names no arm is an error."""
    comparison = compare_runs(folders, baseline, strict=strict)
    colours = drawn_arms(comparison)
    if len(colours) < len(comparison.arms):
        comparison.notes.append(f"Figures show the baseline and the best others, {len(colours)} arms in all.")
    tables, figures = all_tables(comparison), all_figures(comparison)
    files = {f"{name}.png": f"{figure.title}. {figure.caption}" for name, figure in figures.items()}
    body, results = markdown_body(comparison, tables, files), results_csv(comparison)
    try:
        around = publish and publishing.readme_around_results(publish, comparison.title, comparison.question)
        out.mkdir(parents=True, exist_ok=True)
        heading = [f"# {markdown(comparison.title)}", markdown(comparison.question)]
        write_text(out / "report.md", "\n\n".join(filter(None, [*heading, body])))
        write_text(out / "results.csv", results)
        for file, figure in zip(files, figures.values(), strict=True):
            write_figure(figure, colours, out / file)
        write_text(out / "report.html", page_html(comparison, tables, figures, colours, replay_seconds))
        if publish and around:
            publish.mkdir(parents=True, exist_ok=True)
            publishing.publish(publish, around, body, results)
            for file in files if not publish.samefile(out) else []:
                shutil.copyfile(out / file, publish / file)
    except OSError as error:
        raise InputError(f"cannot write {error.filename or out}: {error.strerror or error}") from None
    console = Console(highlight=False)
    print_report(comparison, tables, console)  # last, so that a closed pipe costs no file
    console.print(Text(f"Report: {out / 'report.html'}, beside report.md and results.csv"), soft_wrap=True)
