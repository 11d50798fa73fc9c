"""The whole report: terminal, Markdown, CSV, the page, and figures and tables for a paper."""

import re
from pathlib import Path

from rich.console import Console
from rich.text import Text

from twenty48.reports import publishing
from twenty48.reports.charts import all_figures, drawn_arms
from twenty48.reports.comparison import Comparison
from twenty48.reports.documents import markdown_body, print_report, results_csv
from twenty48.reports.drawing import draw
from twenty48.reports.latex import latex, latex_table
from twenty48.reports.methods import methods
from twenty48.reports.tables import all_tables
from twenty48.reports.text import markdown
from twenty48.reports.web.page import page_html
from twenty48.storage.locks import locked

_WRITTEN = ".written"  # lists the report's files, so that the next one leaves none of them behind


def write_report(comparison: Comparison, out: Path, publish: Path | None, replay_seconds: float) -> None:
    around = publish and publishing.readme_around_results(publish, comparison.title, comparison.question)
    tables, figures = all_tables(comparison), all_figures(comparison)
    drawn = {name: draw(chart) for figure in figures.values() for name, chart in figure.charts.items()}
    inline = {name: _inline(each["svg"], name) for name, each in drawn.items()}
    body, results = markdown_body(comparison, tables, figures), results_csv(comparison)
    heading = [f"# {markdown(comparison.title)}", markdown(comparison.question)]
    texts = {
        "report.md": "\n\n".join(filter(None, [*heading, body])),
        "report.html": page_html(comparison, tables, figures, inline, drawn_arms(comparison), replay_seconds),
        "results.csv": results,
        "methods.tex": latex(methods(comparison)) + "\n",
        **{f"tables/{name}.tex": latex_table(table, name) for name, table in tables.items()},
    }
    pictures = {f"{name}.png": each["png"] for name, each in drawn.items()}
    vectors = {
        f"figures/{name}.{suffix}": each[suffix] for name, each in drawn.items() for suffix in ("pdf", "svg")
    }
    _replace_files(out, {name: text.encode() for name, text in texts.items()} | pictures | vectors)
    if publish and around:
        publishing.publish(publish, around, body, results, pictures)
    console = Console(highlight=False)
    print_report(comparison, tables, console)  # last, so that a closed pipe costs no file
    where = f"Report: {out / 'report.html'}, beside report.md, results.csv, figures/ and tables/"
    console.print(Text(where), soft_wrap=True)


def _inline(svg: bytes, name: str) -> str:
    """Without its preamble, and with ids that are its own in the page."""
    text = re.sub(r"(?s)\A.*?(?=<svg)|<metadata>.*?</metadata>", "", svg.decode())
    return re.sub(r"<[^>]*>", lambda tag: re.sub(r' id="|url\(#|href="#', rf"\g<0>{name}-", tag[0]), text)


def _replace_files(out: Path, files: dict[str, bytes]) -> None:
    with locked(out):  # two sweeps may end at once
        before = (out / _WRITTEN).read_text(encoding="utf-8").split() if (out / _WRITTEN).exists() else []
        for name in {*before} - files.keys():
            if re.fullmatch(r"(figures/|tables/)?\w+\.\w+", name):
                (out / name).unlink(missing_ok=True)
        for name, content in (files | {_WRITTEN: "\n".join(files).encode()}).items():
            (out / name).parent.mkdir(exist_ok=True)
            (out / name).write_bytes(content)
