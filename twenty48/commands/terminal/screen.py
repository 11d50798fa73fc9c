"""What the terminal shows."""

import numpy as np
from rich.columns import Columns
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from twenty48.commands.terminal.match import Match
from twenty48.game.boards import MOVES
from twenty48.game.render import FRAME_COLOUR, TILE_COLOURS, ink_colour

_KEYS = {
    "arrows": "move",
    "h": "hint",
    "space": "agent on/off",
    "n": "one move",
    "+ -": "speed",
    "e": "to the end",
    "u": "undo",
    "q": "quit",
}
_WIDE, _TALL = 66, 23  # what the full layout needs
_BAR = 12


def screen(match: Match, title: str, status: str, *, advice: bool, console: Console) -> RenderableType:
    wide = console.width >= _WIDE
    roomy = console.height >= (_TALL if wide else _TALL + 9)
    board = _board(match.now.boards[0], roomy)
    panel = Group(
        Text(f"score {match.now.score:,}   move {match.moves:,}", "bold"),
        Text(status, "bold red" if match.over else "dim"),
        advice_text(match) if advice and not match.over else Text("\n" * 3),
    )
    middle = Table.grid(padding=(0, 2))
    middle.add_row(*((board, panel) if wide else [Group(board, panel)]))
    legend = Columns(Text.assemble((key, "bold"), (f" {meaning} ", "dim")) for key, meaning in _KEYS.items())
    return Group(Text(title, "bold", no_wrap=True, overflow="ellipsis"), middle, legend)


def advice_text(match: Match) -> Text:
    """The agent's probability of each move. The one that it would play is marked."""
    chosen = match.agent_move()
    lines = []
    for move, probability in enumerate(match.probabilities()):
        bar = f"{'█' * round(_BAR * probability):·<{_BAR}} {probability:4.0%}"
        line = f"{'>' if move == chosen else ' '} {MOVES[move].lower():<6}"
        legal = match.now.legal[0, move]
        lines.append(Text(line + (bar if legal else "illegal"), "bold" if move == chosen else "dim"))
    return Text("\n").join(lines)


def _board(board: np.ndarray, roomy: bool) -> Text:
    frame = f"on {FRAME_COLOUR}"

    def line(row: np.ndarray, numbers: bool) -> Text:
        text = Text.assemble((" ", frame), no_wrap=True)
        for exponent in row.tolist():
            label = str(2**exponent if exponent else "·") if numbers else ""
            text.append(f"{label:^7}", f"bold {ink_colour(exponent)} on {TILE_COLOURS[exponent]}")
            text.append(" ", frame)
        return text

    edge = Text(" " * (1 + 8 * board.shape[1]), frame, no_wrap=True)
    lines = [edge]
    for row in board:
        lines += [line(row, False), line(row, True), line(row, False), edge] if roomy else [line(row, True)]
    return Text("\n", no_wrap=True).join(lines if roomy else [*lines, edge])
