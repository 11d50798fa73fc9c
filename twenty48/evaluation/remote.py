"""A teacher behind a URL, that speaks the `/move` protocol of macroxue/2048-ai."""

import http.client
import select
import socket
import sys
import time
from urllib.parse import urlsplit

import numpy as np

from twenty48.core import interrupt
from twenty48.core.errors import InputError
from twenty48.evaluation.agent import Agent
from twenty48.game.batch import legal_moves
from twenty48.game.boards import MOVES
from twenty48.game.settings import STANDARD

_DIGITS = "0123456789ABCDEFGH"
_PATIENCE = 10  # seconds: to connect, and before a word on the wait
_REPLIES = {b"u": 0, b"d": 1, b"l": 2, b"r": 3}


class RemoteAgent(Agent):
    """It gives only its move. It is taken to build at the top left, as that server does by default."""

    game, symmetric = STANDARD, False

    def __init__(self, url: str, timeout: float = 3600) -> None:
        try:
            self._parts = urlsplit(url)
            self._address = self._parts.hostname or "", self._parts.port
        except ValueError as error:
            raise InputError(f"not a URL: {error}") from None
        if not self._parts.hostname or self._parts.username or self._parts.query:
            raise InputError("give the teacher's URL as http://HOST:PORT, with no password and no query")
        self._url, self._timeout = url, timeout
        self._path = self._parts.path.rstrip("/").removesuffix("/move") + "/move"

    def preferences(self, boards: np.ndarray) -> np.ndarray:
        preferences = np.zeros((len(boards), 4), np.float32)
        for row, board, legal in zip(preferences, boards, legal_moves(boards), strict=True):
            interrupt.check()
            text = "".join(_DIGITS[exponent] for exponent in board.ravel())
            reply = self._ask(text)
            move = _REPLIES.get(reply)
            if move is None or not legal[move]:
                meaning = "game over" if reply == b"g" else "no move" if move is None else MOVES[move]
                raise InputError(f"{self._url} gave the illegal reply {reply!r} ({meaning}) for board {text}")
            row[move] = 1
        return preferences

    def _ask(self, board: str) -> bytes:
        # http.client follows no redirect and uses no proxy, so only the given server is ever asked.
        kind = http.client.HTTPSConnection if self._parts.scheme == "https" else http.client.HTTPConnection
        connection = kind(*self._address, timeout=min(self._timeout, _PATIENCE))
        began = time.monotonic()
        try:
            connection.request("GET", f"{self._path}?board={board}")
            self._wait_for(connection.sock)
            response = connection.getresponse()
            if response.status != 200:
                raise InputError(f"{self._url} answered with HTTP status {response.status}")
            return response.read1(16).strip()  # without a length, `read` would wait for the server to hang up
        except TimeoutError:
            raise InputError(f"{self._url} did not answer within {time.monotonic() - began:.1f} s") from None
        except (OSError, http.client.HTTPException) as error:
            raise InputError(f"no teacher answers at {self._url}: {error}") from None
        finally:
            connection.close()

    def _wait_for(self, connection: socket.socket) -> None:
        began, said = time.monotonic(), False
        while not select.select([connection], [], [], min(0.2, self._timeout))[0]:
            interrupt.check()
            if (waited := time.monotonic() - began) > self._timeout:
                raise TimeoutError
            if waited > _PATIENCE and not said:
                why = "macroxue's server builds its tables when a board first needs them, which takes minutes"
                print(f"Waiting for {self._url}: {why}.", file=sys.stderr, flush=True)
                said = True
