"""The whole report: terminal, Markdown, CSV, the page, and figures and tables for a paper."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from twenty48.reports.comparison import Comparison
from twenty48.reports.documents import Contents, markdown_body, print_report
from twenty48.reports.drawing import draw
from twenty48.reports.latex import latex, latex_table
from twenty48.reports.output import write_files
from twenty48.reports.publishing import publication
from twenty48.reports.run_table import results_csv
from twenty48.reports.text import markdown
from twenty48.reports.web.page import page_html


def write_report(
    comparisons: Sequence[Comparison], out: Path, publish: Path | None, replay_seconds: float
) -> None:
    contents = Contents(comparisons)
    drawn = {
        part.prefix + name: draw(chart)
        for part in contents.parts
        for figure in part.figures.values()
        for name, chart in figure.charts.items()
    }
    tables = {
        f"tables/{part.prefix}{name}.tex": latex_table(table, part.prefix + name, part.heading(table.title))
        for part in contents.parts
        for name, table in part.tables.items()
    }
    svgs = {name: each["svg"].decode() for name, each in drawn.items()}
    heading = f"# {markdown(contents.title)}\n\n{markdown(contents.question)}".rstrip()
    body, results = markdown_body(contents), results_csv(*comparisons)
    texts = {
        "report.md": f"{heading}\n\n{body}",
        "report.html": page_html(contents, svgs, replay_seconds),
        "results.csv": results,
        "methods.tex": latex(contents.methods) + "\n",
        **tables,
    }
    pictures = {f"{name}.png": each["png"] for name, each in drawn.items()}
    vectors = {f"figures/{name}.{kind}": drawn[name][kind] for name in drawn for kind in ("pdf", "svg")}
    report = {name: text.encode() for name, text in texts.items()} | pictures | vectors
    # The two folders may be one, under two names.
    files, earlier = publication(publish.resolve(), heading, body, results, pictures) if publish else ({}, [])
    console = Console(highlight=False)
    try:
        write_files(out.resolve(), report, files, earlier)
    finally:  # a closed pipe must cost no file, and a file in the way must not hide a sweep's verdict
        print_report(contents, console)
    where = f"Report: {out / 'report.html'}, beside report.md, results.csv, figures/ and tables/"
    console.print(Text(where), soft_wrap=True)
