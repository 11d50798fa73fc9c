"""The interactive loop: keys in, screens out."""

import math
import time
from dataclasses import dataclass

from rich.console import Console
from rich.live import Live

from twenty48.commands.terminal.keys import keyboard
from twenty48.commands.terminal.match import Match
from twenty48.commands.terminal.screen import screen
from twenty48.core import interrupt
from twenty48.game.boards import MOVES

_MOVE_KEYS = {key: move for keys in (MOVES, "wsad") for move, key in enumerate(keys)}
_FRAME_SECONDS = 0.05


@dataclass
class Controls:
    match: Match
    speed: float  # the agent's moves a second
    limit: float  # the agent pauses at this move
    running: bool  # the agent is playing
    advice: bool  # its probabilities are on show
    rushing: bool = False

    @property
    def status(self) -> str:
        if self.match.over:
            return "game over"
        if not self.running:
            return "your move"
        return "playing to the end" if self.rushing else f"{self.speed:g} moves a second"

    def press(self, key: str) -> None:
        if key in _MOVE_KEYS:
            self.running = self.advice = False
            self.match.play(_MOVE_KEYS[key])
        elif key in (" ", "e"):
            self.rushing = key == "e"
            self.running, self.advice = self.rushing or not self.running, True
        elif key == "n":
            self.running, self.advice = False, True
            self.advance()
        elif key == "u":
            self.running = False
            self.match.undo()
        elif key in ("h", "?"):
            self.advice = not self.advice
        elif key in ("+", "=", "-"):
            self.speed = min(max(self.speed * (0.5 if key == "-" else 2), 0.25), 10_000)

    def advance(self) -> None:
        if not self.match.over:
            self.match.play(self.match.agent_move())
        if self.match.over or self.match.moves == self.limit:
            self.running = False


def interact(match: Match, title: str, *, human: bool, speed: float, limit: float = math.inf) -> None:
    """Run until the user quits. The terminal is left as it was, also after Ctrl-C or SIGTERM."""
    controls = Controls(match, speed, limit, running=not human and limit > 0, advice=not human)
    console = Console()
    drawn, due = None, time.monotonic() + 1 / speed
    live = Live(console=console, screen=True, auto_refresh=False)
    interrupt.listen()
    with keyboard() as pressed, live:
        while not interrupt.requested.is_set():
            if (view := (match.moves, controls.status, controls.advice, console.size)) != drawn:
                drawn = view
                content = screen(match, title, controls.status, advice=controls.advice, console=console)
                live.update(content, refresh=True)
            for key in pressed(0 if controls.running and controls.rushing else _FRAME_SECONDS / 2):
                if key in ("q", "\x04"):
                    return
                controls.press(key)
                drawn = None
            # Several moves may fall in one frame, but a slow agent runs up no debt and never blocks the keys.
            now = time.monotonic()
            due = min(max(due, now - _FRAME_SECONDS), now + 1 / controls.speed)
            while controls.running and (controls.rushing or due <= now):
                controls.advance()
                due += 1 / controls.speed
                if time.monotonic() > now + _FRAME_SECONDS:
                    break
