"""The report as terminal output and Markdown."""

import re
from collections.abc import Iterable

from rich import box
from rich import table as rich_table
from rich.console import Console, JustifyMethod
from rich.padding import Padding
from rich.text import Text

from twenty48.reports.chart_types import Figure
from twenty48.reports.comparison import Comparison
from twenty48.reports.methods import methods
from twenty48.reports.tables import Table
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


def print_report(comparison: Comparison, tables: dict[str, Table], console: Console) -> None:
    """The verdict comes last, where a terminal leaves it in view."""
    declared = [name for name, table in tables.items() if table.declared]
    shown = ["training", "published", *declared, "diagnosis", "unfinished", "robust", "scores", "effects"]
    if len(comparison.arms) > _MOST_ROWS:
        shown = ["diagnosis", "unfinished", "effects" if "effects" in tables else "scores"]
    for name in shown:
        if name in tables:
            show = _print_diagnosis if name == "diagnosis" else _print_table
            show(tables[name], console)
    for note in comparison.notes:
        console.print(Text(note, "dim"))
    said = verdict(comparison)
    for headline, sentences in said.answers:
        console.print(Text.assemble(("Verdict. ", "bold"), headline))
        for sentence in map(Text, sentences):
            for word, style in _OUTCOME_STYLES.items():
                sentence.highlight_regex(rf"(?<= is ){word}(?=:)", style)
            console.print(_indented(sentence))
    console.print(Text(said.basis), *(Text(warning, "yellow") for warning in said.warnings), sep="\n")


def _print_table(table: Table, console: Console) -> None:
    """A table that is too wide continues below, so that no number is cut or folded."""
    more = len(table.rows) - _MOST_ROWS
    table = table._replace(rows=table.rows[:_MOST_ROWS])
    if any(len(row[-1]) > console.width // 2 for row in table.rows) and table.details:
        table = table._replace(header=table.header[: -table.details])
    widths = [
        max(*map(len, name.split() or [""]), *(len(row[i]) for row in table.rows))
        for i, name in enumerate(table.header)
    ]
    widths[0] = min(widths[0], console.width // 2)
    parts = [[0]]
    for i in range(1, len(widths)):
        begins_block = table.header[i] == "Mean" and sum(widths) + 2 * len(widths) > console.width + 2
        is_full = sum(widths[j] + 2 for j in parts[-1]) + widths[i] > console.width
        if len(parts[-1]) > 1 and (begins_block or is_full):
            parts.append([0])
        parts[-1].append(i)
    console.print(Text(table.title, "bold"))
    for part in parts:
        layout = rich_table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for i in part:
            width = widths[i] if i in table.numeric or i == 0 else None
            side: JustifyMethod = "right" if i in table.numeric else "left"
            layout.add_column(Text(table.header[i]), justify=side, overflow="fold", width=width)
        for row in table.rows:
            layout.add_row(*(Text(row[i], _OUTCOME_STYLES.get(row[i], "")) for i in part))
        console.print(layout, "")
    if more > 0:
        console.print(Text(f"The report has {counted(more, 'more row')}.\n", "dim"))


def _print_diagnosis(table: Table, console: Console) -> None:
    console.print(Text(table.title, "bold"))
    for fault in dict.fromkeys(row[1] for row in table.rows):
        rows = [row for row in table.rows if row[1] == fault]
        where = listed([f"{seeds} of {arm}" for arm, _, seeds, *_ in rows], 6)
        console.print(Text.assemble((fault, "yellow"), f": {where}"))
        arm, _, _, evidence, advice = rows[0]
        console.print(_indented(Text(f"{arm}, {evidence[0].lower()}{evidence[1:]} {advice}")))
    console.print()


def _indented(text: Text) -> Padding:
    return Padding(text, (0, 0, 0, 2), expand=False)


def provenance(comparison: Comparison) -> tuple[list[str], list[str]]:
    """The commands that started the runs, and the machines that carried them out."""
    starts = sorted((s for run in comparison.runs for s in run.info.starts), key=lambda start: start.time)
    commands = list(dict.fromkeys(plain(start.command) for start in starts))
    if len(commands) > _MOST_COMMANDS:
        commands[_MOST_COMMANDS:] = [f"# and {len(commands) - _MOST_COMMANDS} more, in the runs' run.json"]
    machines = (", ".join(f"{key} {value}" for key, value in start.hardware.items()) for start in starts)
    return commands, list(dict.fromkeys(map(plain, machines)))


def wandb_links(comparison: Comparison) -> dict[str, dict[int, str]]:
    """By arm and seed."""
    links = {arm.label: {run.info.seed: run.url for run in arm.runs if run.url} for arm in comparison.arms}
    return {label: urls for label, urls in links.items() if urls}


def markdown_body(comparison: Comparison, tables: dict[str, Table], figures: dict[str, Figure]) -> str:
    """All but the title."""
    said = verdict(comparison)
    commands, machines = provenance(comparison)
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", " ".join(commands)))])
    blocks = ["## Verdict"]
    for headline, sentences in said.answers:
        blocks += [markdown(headline), _bullets(sentences)]
    blocks += map(markdown, [said.basis, *said.warnings, *comparison.notes])
    for figure in figures.values():
        pictures = (f"![{markdown(chart.title)}]({name}.png)" for name, chart in figure.charts.items())
        blocks += [" ".join(pictures), markdown(figure.caption)]
    for table in tables.values():
        blocks += _markdown_table(table)
    blocks += [
        "## Methods",
        markdown(methods(comparison)),
        "\n".join([fence, *commands, fence]),
        _bullets(machines),
    ]
    for label, urls in wandb_links(comparison).items():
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
