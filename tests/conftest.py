import gc
import os
import sys

import pytest

os.environ |= {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false", "OMP_NUM_THREADS": "1"}


def pytest_collection_finish():
    gc.freeze()  # the collector need never search what the tests have imported


@pytest.fixture(autouse=True)
def _no_state_from_other_tests():
    from twenty48.core import interrupt
    from twenty48.game.jit import set_threads

    gc.set_threshold(100_000)  # the heap of a process that has imported everything is slow to search
    interrupt.requested.clear()
    set_threads(1)


@pytest.fixture(autouse=True)
def _only_soak_solves_large_games(request, monkeypatch):
    """A solution in the developer's cache would hide what it costs on a fresh machine."""
    from twenty48.search.perfect import solutions

    def checked_path(game, path=solutions.solution_path):
        if game.cells > 6 and not request.node.get_closest_marker("soak"):
            pytest.fail(f"solving {game} is slow: use game=2x3, judge=null or the soak marker")
        return path(game)

    monkeypatch.setattr(solutions, "solution_path", checked_path)


@pytest.fixture
def blank_figures(monkeypatch):
    """For tests that read only a report's text. Drawing takes most of its time."""
    blank = dict.fromkeys(("png", "pdf", "svg"), b"<svg></svg>")
    monkeypatch.setattr("twenty48.reports.report.draw", lambda _: blank)


@pytest.fixture(scope="session")
def outputs(tmp_path_factory):
    """An output folder whose finished runs tests share, and must not change."""
    return tmp_path_factory.mktemp("outputs")


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files into a user's folder, which is the working one. Its modules are then read anew."""
    from twenty48.core import sources

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for path in tmp_path.glob("*.py"):
            sys.modules.pop(path.stem, None)
        sources.forget()
        sys.path_importer_cache.pop(str(tmp_path), None)

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
        forget()
        return tmp_path / name

    yield write
    forget()
