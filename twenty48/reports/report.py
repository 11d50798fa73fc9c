"""The whole report: terminal, Markdown, CSV, figures and the page."""

import shutil
from pathlib import Path

from rich.console import Console
from rich.text import Text

from twenty48.reports import publishing
from twenty48.reports.charts import all_figures, drawn_arms
from twenty48.reports.comparison import Comparison
from twenty48.reports.documents import markdown_body, print_report, results_csv
from twenty48.reports.figures import write_figure
from twenty48.reports.tables import all_tables
from twenty48.reports.text import markdown
from twenty48.reports.web.page import page_html
from twenty48.storage.files import locked, write_text


def write_report(comparison: Comparison, out: Path, publish: Path | None, replay_seconds: float) -> None:
    colours = drawn_arms(comparison)
    if len(colours) < len(comparison.arms):
        comparison.notes.append(f"Figures show the baseline and the best others, {len(colours)} arms in all.")
    tables, figures = all_tables(comparison), all_figures(comparison)
    files = {f"{name}.png": f"{figure.title}. {figure.caption}" for name, figure in figures.items()}
    body, results = markdown_body(comparison, tables, files), results_csv(comparison)
    around = publish and publishing.readme_around_results(publish, comparison.title, comparison.question)
    with locked(out):  # two sweeps may end at once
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
    console = Console(highlight=False)
    print_report(comparison, tables, console)  # last, so that a closed pipe costs no file
    console.print(Text(f"Report: {out / 'report.html'}, beside report.md and results.csv"), soft_wrap=True)
