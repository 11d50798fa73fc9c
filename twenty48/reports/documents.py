"""What a report holds, and its forms as terminal output and Markdown."""

import re
from collections.abc import Iterable

from rich import box
from rich import table as rich_table
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from twenty48.reports.charts import all_figures
from twenty48.reports.comparison import Comparison
from twenty48.reports.methods import methods
from twenty48.reports.tables import Table, all_tables
from twenty48.reports.text import counted, listed, markdown, plain
from twenty48.reports.verdict import verdict

_OUTCOME_STYLES = {
    "higher": "bold green",
    "lower": "bold red",
    "equivalent": "bold blue",
    "inconclusive": "yellow",
    "failed": "red",
}
_MOST_COMMANDS = 8
_MOST_ROWS = 20  # of a table in the terminal
_COLUMN_WIDTH = 16  # letters: room for any number there


class Contents:
    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.verdict, self.methods = comparison, verdict(comparison), methods(comparison)
        self.tables, self.figures = all_tables(comparison), all_figures(comparison)
        starts = sorted((s for run in comparison.runs for s in run.info.starts), key=lambda start: start.time)
        self.commands = list(dict.fromkeys(plain(start.command) for start in starts))
        if more := self.commands[_MOST_COMMANDS:]:
            self.commands[_MOST_COMMANDS:] = [f"# and {len(more)} more, in the runs' run.json"]
        machines = (", ".join(f"{key} {value}" for key, value in start.hardware.items()) for start in starts)
        self.machines = list(dict.fromkeys(map(plain, machines)))
        links = {arm: {run.info.seed: run.url for run in arm.runs if run.url} for arm in comparison.arms}
        self.links = {arm.label: urls for arm, urls in links.items() if urls}  # to W&B


def print_report(contents: Contents, console: Console) -> None:
    """The verdict comes last, where a terminal leaves it in view."""
    tables, said = contents.tables, contents.verdict
    details = ["training", "published", *(name for name in tables if tables[name].declared), "robust"]
    if len(contents.comparison.arms) > _MOST_ROWS:
        details = []
    for name in [*details, "diagnosis", "unfinished", "scores", "differences", "effects"]:
        if name in tables:
            console.print(Text(tables[name].title, "bold"))
            show = _print_diagnosis if name == "diagnosis" else _print_table
            show(tables[name], console)
    for note in contents.comparison.notes:
        console.print(Text(note, "dim"))
    for headline, sentences in said.answers:
        console.print(Text.assemble(("Verdict. ", "bold"), headline))
        for sentence in map(Text, sentences):
            for word, style in _OUTCOME_STYLES.items():
                sentence.highlight_regex(rf"(?<= is ){word}(?=:)", style)
            console.print(Padding.indent(sentence, 2))
    console.print(Text(said.basis), *(Text(warning, "yellow") for warning in said.warnings), sep="\n")


def _print_table(table: Table, console: Console) -> None:
    """A table of many columns continues below, so that no number is folded."""
    others, across = range(1, len(table.header)), max(1, console.width // _COLUMN_WIDTH)
    for start in range(0, len(others), across):
        columns = [0, *others[start : start + across]]
        layout = rich_table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for i in columns:
            layout.add_column(
                Text(table.header[i]), justify="right" if i in table.numeric else "left", overflow="fold"
            )
        for row in table.rows[:_MOST_ROWS]:
            layout.add_row(*(Text(row[i], _OUTCOME_STYLES.get(row[i], "")) for i in columns))
        console.print(layout, "")
    if more := table.rows[_MOST_ROWS:]:
        console.print(Text(f"The report has {counted(len(more), 'more row')}.\n", "dim"))


def _print_diagnosis(table: Table, console: Console) -> None:
    for fault in dict.fromkeys(row[1] for row in table.rows):
        rows = [row for row in table.rows if row[1] == fault]
        where = listed([f"{seeds} of {arm}" for arm, _, seeds, *_ in rows], 6)
        console.print(Text.assemble((fault, "yellow"), f": {where}"))
        arm, _, _, evidence, advice = rows[0]
        console.print(Padding.indent(Text(f"{arm}, {evidence[0].lower()}{evidence[1:]} {advice}"), 2))
    console.print()


def markdown_body(contents: Contents) -> str:
    """All but the title."""
    said, blocks = contents.verdict, ["## Verdict"]
    for headline, sentences in said.answers:
        blocks += [markdown(headline), _bullets(sentences)]
    blocks += map(markdown, [said.basis, *said.warnings, *contents.comparison.notes])
    for figure in contents.figures.values():
        pictures = (f"![{markdown(chart.title)}]({name}.png)" for name, chart in figure.charts.items())
        blocks += [" ".join(pictures), markdown(figure.caption)]
    for table in contents.tables.values():
        blocks += _markdown_table(table)
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", " ".join(contents.commands)))])
    commands = "\n".join([fence, *contents.commands, fence])
    blocks += ["## Methods", markdown(contents.methods), commands, _bullets(contents.machines)]
    for label, urls in contents.links.items():
        links = ", ".join(f"[seed {seed}]({url})" for seed, url in urls.items())
        blocks.append(f"- {markdown(label)} in W&B: {links}")
    return "\n\n".join(filter(None, blocks)) + "\n"


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {markdown(line)}" for line in lines)


def _markdown_table(table: Table) -> list[str]:
    header, *rows = ([*map(markdown, row)] for row in [table.header, *table.rows])
    rule = ["--:" if i in table.numeric else "---" for i in range(len(header))]
    lines = (f"| {' | '.join(row)} |" for row in [header, rule, *rows])
    return [f"## {markdown(table.title)}", "\n".join(lines), markdown(table.caption)]
