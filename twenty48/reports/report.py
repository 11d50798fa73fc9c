"""The whole report: terminal, Markdown, CSV, the page, and figures and tables for a paper."""

from pathlib import Path

from rich.console import Console
from rich.text import Text

from twenty48.reports.charts import all_figures
from twenty48.reports.comparison import Comparison
from twenty48.reports.documents import markdown_body, print_report
from twenty48.reports.drawing import draw
from twenty48.reports.latex import latex, latex_table
from twenty48.reports.methods import methods
from twenty48.reports.output import write_files
from twenty48.reports.publishing import publication
from twenty48.reports.run_table import results_csv
from twenty48.reports.tables import all_tables
from twenty48.reports.text import markdown
from twenty48.reports.web.page import page_html


def write_report(comparison: Comparison, out: Path, publish: Path | None, replay_seconds: float) -> None:
    tables, figures = all_tables(comparison), all_figures(comparison)
    drawn = {name: draw(chart) for figure in figures.values() for name, chart in figure.charts.items()}
    svgs = {name: each["svg"].decode() for name, each in drawn.items()}
    heading = f"# {markdown(comparison.title)}\n\n{markdown(comparison.question)}".rstrip()
    body, results = markdown_body(comparison, tables, figures), results_csv(comparison)
    texts = {
        "report.md": f"{heading}\n\n{body}",
        "report.html": page_html(comparison, tables, figures, svgs, replay_seconds),
        "results.csv": results,
        "methods.tex": latex(methods(comparison)) + "\n",
        **{f"tables/{name}.tex": latex_table(table, name) for name, table in tables.items()},
    }
    pictures = {f"{name}.png": each["png"] for name, each in drawn.items()}
    vectors = {
        f"figures/{name}.{suffix}": each[suffix] for name, each in drawn.items() for suffix in ("pdf", "svg")
    }
    report = {name: text.encode() for name, text in texts.items()} | pictures | vectors
    # The two folders may be one, under two names.
    files, earlier = publication(publish.resolve(), heading, body, results, pictures) if publish else ({}, [])
    console = Console(highlight=False)
    try:
        write_files(out.resolve(), report, files, earlier)
    finally:  # a closed pipe must cost no file, and a file in the way must not hide a sweep's verdict
        print_report(comparison, tables, console)
    where = f"Report: {out / 'report.html'}, beside report.md, results.csv, figures/ and tables/"
    console.print(Text(where), soft_wrap=True)
