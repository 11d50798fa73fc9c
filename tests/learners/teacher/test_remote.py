import socket
import socketserver
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest

import twenty48
from tests import reference
from tests.commands import job, train
from twenty48.core.errors import InputError
from twenty48.data.dataset import Dataset
from twenty48.runs.folder import RunFolder

BOARD = [[16, 10, 0, 0], [0] * 4, [0] * 4, [0] * 4]  # up and left are illegal


def first_legal(text):
    board = np.array([int(digit, 18) for digit in text]).reshape(4, 4)
    return "udlr"[min(reference.legal_slides(board))]


@contextmanager
def serving(answer, status="200 OK"):
    """As the published teacher: its lines end in a bare newline, and it does not hang up."""
    asked = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            asked.append(self.rfile.readline().split()[1].decode())
            while self.rfile.readline().strip():
                pass
            reply = answer(asked[-1][-16:])
            self.wfile.write(f"HTTP/1.1 {status}\nContent-Length: {len(reply)}\n\n{reply}".encode())
            self.rfile.read()

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}", asked
        server.shutdown()


@pytest.mark.parametrize("path", ["", "/", "/move"])
def test_a_board_goes_out_as_exponents_and_a_move_comes_back(path):
    with serving(lambda _: "r") as (url, asked):
        assert twenty48.load(url + path).decide(BOARD)["RIGHT"] == 1
    assert asked == ["/move?board=GA00000000000000"]


@pytest.mark.parametrize(
    ("reply", "status", "fault"),
    [
        ("u", "200 OK", r"illegal reply b'u' \(UP\)"),
        ("g", "200 OK", "game over"),
        ("<html>", "200 OK", "no move"),
        ("r", "302 Found", "status 302"),
    ],
)
def test_a_bad_reply_is_named(reply, status, fault):
    with serving(lambda _: reply, status) as (url, _), pytest.raises(InputError, match=fault):
        twenty48.load(url).decide(BOARD)


def test_a_dead_and_a_silent_server_are_named():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        agent = twenty48.load(f"http://127.0.0.1:{ours.getsockname()[1]}", timeout=0.1)
        with pytest.raises(InputError, match="no teacher answers at"):
            agent.decide(BOARD)
        ours.listen()
        with pytest.raises(InputError, match=r"did not answer within \d"):
            agent.decide(BOARD)


def test_a_server_that_builds_its_tables_is_waited_for(monkeypatch, capsys):
    monkeypatch.setattr("twenty48.evaluation.remote._PATIENCE", 0.3)
    with serving(lambda _: time.sleep(1) or "r") as (url, _):
        assert twenty48.load(url).decide(BOARD)["RIGHT"] == 1
    assert capsys.readouterr().err.count("builds its tables") == 1


def test_a_dataset_from_a_remote_teacher_has_moves_and_no_values(tmp_path):
    with serving(first_legal) as (url, _):
        folder = train(
            tmp_path, "+exp=labels", f"labels.teacher.agent={url}", "steps=10", "labels.games_per_shard=2"
        )
    dataset = Dataset(folder)
    rows = dataset.shard(0)
    assert rows.moves.tolist() == [min(reference.legal_slides(board)) for board in rows.boards]
    assert np.isnan(rows.values).all() and dataset.manifest.teacher["agent"] == url


def test_a_teacher_that_plays_differently_at_the_same_address_makes_its_dataset_again(tmp_path):
    depth = [1]

    def search(text):
        board = np.array([int(digit, 18) for digit in text]).reshape(1, 4, 4)
        return "udlr"[agents[depth[0]].act(board)[0]]

    agents = {each: twenty48.load("expectimax", depth=each) for each in (1, 2)}
    with serving(search) as (url, _):
        words = ["+exp=labels", f"labels.teacher.agent={url}"]
        first = job(tmp_path, *words)
        first.folder.mkdir(parents=True)
        RunFolder(first).begin("cpu", 1)
        assert job(tmp_path, *words).folder == first.folder
        depth[0] = 2
        assert job(tmp_path, *words).folder != first.folder
