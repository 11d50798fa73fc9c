"""The report as terminal output, Markdown and CSV."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

from rich import box
from rich import table as rich_table
from rich.console import Console, JustifyMethod
from rich.padding import Padding
from rich.text import Text

from twenty48.core.settings import flatten
from twenty48.reports.arms import varying_keys
from twenty48.reports.chart_types import Figure
from twenty48.reports.comparison import Comparison
from twenty48.reports.methods import methods
from twenty48.reports.metrics import FINAL_METRICS
from twenty48.reports.tables import Table
from twenty48.reports.text import counted, listed, markdown, plain, setting_text, spreadsheet
from twenty48.reports.verdict import verdict

_OUTCOME_STYLES = {
    "higher": "bold green",
    "lower": "bold red",
    "equivalent": "bold blue",
    "inconclusive": "yellow",
    "failed": "red",
}
FIRST_COLUMNS = ("exp", "seed", "budget", "steps", "score_mean")
_MOST_COMMANDS = 8
_MOST_ROWS = 20  # of a table in the terminal


def print_report(comparison: Comparison, tables: dict[str, Table], console: Console) -> None:
    """The verdict comes last, where a terminal leaves it in view."""
    shown = ["training", "published", "students", "diagnosis", "unfinished", "robust", "scores", "effects"]
    if len(comparison.arms) > _MOST_ROWS:
        shown = ["diagnosis", "unfinished", "effects" if "effects" in tables else "scores"]
    for name in filter(tables.__contains__, shown):
        (_print_diagnosis if name == "diagnosis" else _print_table)(tables[name], console)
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
    blocks = [
        "## Verdict",
        *(
            block
            for headline, sentences in said.answers
            for block in (markdown(headline), _bullets(sentences))
        ),
        *map(markdown, [said.basis, *said.warnings, *comparison.notes]),
        *(
            " ".join(f"![{markdown(chart.title)}]({name}.png)" for name, chart in figure.charts.items())
            + f"\n\n{markdown(figure.caption)}"
            for figure in figures.values()
        ),
        *(block for table in tables.values() for block in _markdown_table(table)),
        "## Methods",
        markdown(methods(comparison)),
        "\n".join([fence, *commands, fence]),
        _bullets(machines),
        "\n".join(
            f"- {markdown(label)} in W&B: {', '.join(f'[seed {seed}]({url})' for seed, url in urls.items())}"
            for label, urls in wandb_links(comparison).items()
        ),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {markdown(line)}" for line in lines)


def _markdown_table(table: Table) -> list[str]:
    header, *rows = ([*map(markdown, row)] for row in [table.header, *table.rows])
    rule = ["--:" if i in table.numeric else "---" for i in range(len(header))]
    lines = (f"| {' | '.join(row)} |" for row in [header, rule, *rows])
    return [f"## {markdown(table.title)}", "\n".join(lines), table.caption]


def run_rows(comparison: Comparison) -> list[dict[str, Any]]:
    """One for each run, with the same keys."""
    arms = comparison.arms
    factors = dict.fromkeys(key for arm in arms for key in arm.typed)
    factors = {key: None for key in factors if len({arm.shown(key) for arm in arms}) > 1}
    keys = [*factors, *varying_keys(arms)]
    rows: list[dict[str, Any]] = [
        {key: arm.value(key) for key in keys}
        | run.result.evaluation
        | {
            key: v
            for key, v in flatten({"final": run.result.summary}, "/").items()
            if not isinstance(v, list)
        }
        | {column: run.last(metric) for column, metric in FINAL_METRICS.items()}
        | {
            comparison.metric.name: comparison.metric.of(run),
            "exp": run.info.exp,
            "seed": run.info.seed,
            "budget": run.result.budget,
            "steps": run.steps,
            "score_mean": run.score,
            "arm": arm.label,
            "status": run.result.status,
            "train_seconds": run.result.train_seconds,
            "code": run.info.code,
            "id": run.info.id,
            "notes": run.info.notes,
        }
        for arm in arms
        for run in arm.runs
    ]
    leading = [*FIRST_COLUMNS, "arm", *factors, "status", "train_seconds", *FINAL_METRICS]
    columns = dict.fromkeys([*leading, *(column for row in rows for column in row)])
    return [{column: row.get(column) for column in columns} for row in rows]


def results_csv(comparison: Comparison) -> str:
    rows = run_rows(comparison)
    text = io.StringIO()
    lines = [[*rows[0]] if rows else FIRST_COLUMNS, *(map(_rounded, row.values()) for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(map(spreadsheet, line) for line in lines)
    return text.getvalue()


def _rounded(value: Any) -> Any:
    if isinstance(value, list):
        return setting_text(value)
    return float(f"{value:.10g}") if isinstance(value, float) else value
