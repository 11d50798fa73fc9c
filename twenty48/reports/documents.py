"""What a report holds, and its forms as terminal output and Markdown."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from rich import box
from rich import table as rich_table
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from twenty48.reports.across_games import AcrossGames
from twenty48.reports.arms import Arm
from twenty48.reports.charts import all_figures
from twenty48.reports.comparison import Comparison
from twenty48.reports.comparison_charts import drawn_arms, figure_across_games
from twenty48.reports.drawing import Figure
from twenty48.reports.methods import methods
from twenty48.reports.tables import Table, all_tables, table_across_games
from twenty48.reports.text import counted, file_word, listed, markdown, plain, unused_name
from twenty48.reports.verdict import for_each_game, verdict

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


class Part(NamedTuple):
    """The tables and figures of one game, or those across games."""

    game: str  # empty in a report of one game
    prefix: str  # of its files' names
    tables: dict[str, Table]
    figures: dict[str, Figure]

    def heading(self, title: str) -> str:
        return f"{title} ({self.game})" if self.game else title


class Contents:
    def __init__(self, comparisons: Sequence[Comparison]) -> None:
        self.comparisons, context = comparisons, comparisons[0].context
        self.title, self.question = context.title, context.question
        self.verdict, self.methods = verdict(*comparisons), methods(*comparisons)
        self.notes = for_each_game(comparisons, lambda each: each.notes)
        drawn = (item for each in reversed(comparisons) for item in drawn_arms(each).items())
        self.colours = {arm.label: colour for arm, colour in drawn}
        self.parts = [*self._parts()]
        runs = [run for each in comparisons for run in each.runs]
        starts = sorted((start for run in runs for start in run.starts), key=lambda start: start.time)
        self.commands = list(dict.fromkeys(plain(start.command) for start in starts))
        if more := self.commands[_MOST_COMMANDS:]:
            self.commands[_MOST_COMMANDS:] = [f"# and {len(more)} more, in the runs' run.json"]
        machines = (", ".join(f"{key} {value}" for key, value in start.hardware.items()) for start in starts)
        self.machines = list(dict.fromkeys(map(plain, machines)))
        arms = self.labelled(lambda each: each.arms)
        links = {label: {run.seed: run.url for run in arm.runs if run.url} for label, arm in arms.items()}
        self.links = {label: urls for label, urls in links.items() if urls}  # to W&B

    def labelled(self, arms_of: Callable[[Comparison], Iterable[Arm]]) -> dict[str, Arm]:
        """Arms of all games, by labels that name the game if there are several."""
        return {
            f"{arm.label} ({each.game})" if self.comparisons[1:] else arm.label: arm
            for each in self.comparisons
            for arm in arms_of(each)
        }

    def _parts(self) -> Iterator[Part]:
        if len(self.comparisons) == 1:
            yield Part("", "", all_tables(self.comparisons[0]), all_figures(self.comparisons[0]))
            return
        if not (across := AcrossGames(self.comparisons)).obstacle:
            figures = {"across": figure_across_games(across, self.colours)}
            yield Part("", "games_", {"across": table_across_games(across)}, figures)
        words = {"games"}
        for each in self.comparisons:
            words.add(word := unused_name(file_word(each.game) or "game", words))
            yield Part(plain(each.game), f"{word}__", all_tables(each), all_figures(each))


def print_report(contents: Contents, console: Console) -> None:
    """The verdict comes last, where a terminal leaves it in view."""
    said, is_brief = contents.verdict, contents.parts[1:] or contents.comparisons[0].arms[_MOST_ROWS:]
    for part in sorted(contents.parts, key=lambda part: not part.game):
        tables = part.tables
        details = ["training", "published", *(name for name in tables if tables[name].declared), "robust"]
        results = ["diagnosis", "unfinished", "scores", "differences", "effects", "across"]
        for name in (name for name in (results if is_brief else details + results) if name in tables):
            console.print(Text(part.heading(tables[name].title), "bold"))
            show = _print_diagnosis if name == "diagnosis" else _print_table
            show(tables[name], console)
    for note in contents.notes:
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
    blocks += map(markdown, [said.basis, *said.warnings, *contents.notes])
    for part in contents.parts:
        blocks.append(f"## On {markdown(part.game)}" if part.game else "")
        for figure in part.figures.values():
            charts = figure.charts.items()
            pictures = (f"![{markdown(each.title)}]({part.prefix}{name}.png)" for name, each in charts)
            blocks += [" ".join(pictures), markdown(figure.caption)]
        for table in part.tables.values():
            blocks += _markdown_table(table, "###" if part.game else "##")
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", " ".join(contents.commands)))])
    commands = "\n".join([fence, *contents.commands, fence])
    blocks += [
        "## Methods",
        markdown(contents.methods),
        commands if contents.commands else "",
        _bullets(contents.machines),
    ]
    for label, urls in contents.links.items():
        links = ", ".join(f"[seed {seed}]({url})" for seed, url in urls.items())
        blocks.append(f"- {markdown(label)} in W&B: {links}")
    return "\n\n".join(filter(None, blocks)) + "\n"


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {markdown(line)}" for line in lines)


def _markdown_table(table: Table, level: str) -> list[str]:
    header, *rows = ([*map(markdown, row)] for row in [table.header, *table.rows])
    rule = ["--:" if i in table.numeric else "---" for i in range(len(header))]
    lines = (f"| {' | '.join(row)} |" for row in [header, rule, *rows])
    return [f"{level} {markdown(table.title)}", "\n".join(lines), markdown(table.caption)]
