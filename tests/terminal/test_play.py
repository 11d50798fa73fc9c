"""`twenty48.play` as a user meets it: in a pseudo-terminal, read back through a terminal emulator."""

import os
import re
import sys

import numpy as np
import pexpect
import pyte
import pytest
from PIL import Image

from twenty48.commands.play import PlaySettings, play
from twenty48.commands.terminal.match import Match
from twenty48.core.errors import InputError
from twenty48.core.settings import checked
from twenty48.evaluation.baselines import GreedyAgent
from twenty48.evaluation.games import play_games
from twenty48.game.settings import STANDARD
from twenty48.sweeps.adapter.composer import Composer

RIGHT, UP = "\x1b[C", "\x1bOA"  # terminals send arrows in two ways


class Terminal:
    def __init__(self, *arguments, rows=24, columns=80):
        self.screen = pyte.Screen(columns, rows)
        self.stream = pyte.ByteStream(self.screen)
        environment = {k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES", "NO_COLOR")}
        self.process = pexpect.spawn(
            sys.executable,
            ["-m", "twenty48.play", *arguments],
            dimensions=(rows, columns),
            env=environment | {"TERM": "xterm-256color"},
        )

    def see(self, pattern):
        while not re.search(pattern, text := "\n".join(self.screen.display)):
            try:
                self.stream.feed(self.process.read_nonblocking(1 << 16, timeout=120))
            except pexpect.EOF, pexpect.TIMEOUT:
                pytest.fail(f"never saw {pattern!r} on:\n{text}")

    def leave(self, key):
        """The last words. The process must end well, and give the terminal back."""
        self.process.send(key)
        self.process.expect(pexpect.EOF, timeout=120)
        assert self.process.getecho()
        assert b"\x1b[?1049l" in self.process.before  # back from the alternate screen
        assert self.process.wait() == 0
        return self.process.before.decode()


def run(*overrides):
    play(checked(PlaySettings, Composer("play").values(list(overrides))))


def test_a_person_plays_with_arrows_hints_and_undo():
    terminal = Terminal(
        "agent=greedy", "human=true", "seed=1", "board=1024,1024,.,. / . . . . / 0 0 0 0 / - - - -"
    )
    terminal.see(r"1024 +1024(?s:.*)q quit")
    assert "%" not in "".join(terminal.screen.display)
    terminal.process.send(UP + "h")
    terminal.see(r"score 0 +move 0(?s:.*)up +illegal(?s:.*)> left .* 50%")
    terminal.process.send(RIGHT)
    terminal.see(r"score 2,048 +move 1(?s:.*)2048")
    terminal.process.send("u")
    terminal.see(r"score 0 +move 0")
    terminal.process.send("n")
    assert "Stopped: score 2,048 after 1 move," in terminal.leave("q")


def test_watching_in_a_small_terminal_gives_the_evaluation_game():
    games = play_games(GreedyAgent(), [7])
    terminal = Terminal("agent=greedy", "seed=7", "speed=100", "moves=5", rows=20, columns=40)
    terminal.see(r"move 5\s+your move(?s:.*)right(?s:.*)q quit")
    terminal.process.send("e")
    terminal.see(rf"score {games.score[0]:,} +move {games.moves[0]}\s+game over")
    assert "Game over" in terminal.leave("\x03")


def test_without_a_terminal_the_result_is_printed_and_a_gif_written(tmp_path, capsys):
    run("agent=greedy", "seed=7", f"gif={tmp_path}/game.gif")
    assert f"Game over: score {play_games(GreedyAgent(), [7]).score[0]:,}" in capsys.readouterr().out
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames > 20


def test_a_script_holds_only_while_the_game_follows_it():
    script, free = (
        Match(GreedyAgent(), STANDARD, 3, None, None),
        Match(GreedyAgent(), STANDARD, 3, None, None),
    )
    script.play(other := max({*np.flatnonzero(free.now.legal)} - {free.agent_move()}))
    match = Match(GreedyAgent(), STANDARD, 3, None, script.replay())
    assert match.agent_move() == other
    for each in (match, free):
        each.play(free.agent_move())
    assert match.agent_move() == free.agent_move()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed=median", "needs an agent whose folder holds games.csv"),
        ("seed=-1", "seed=-1: should be a whole number"),
        ("speed=0", "speed=0"),
        ("gif=nowhere/a.gif", "in a folder that exists"),
        ("human=true", "needs a terminal"),
    ],
)
def test_bad_input_is_named(override, message):
    with pytest.raises(InputError, match=message):
        run("agent=greedy", override)
