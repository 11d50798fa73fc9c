import gc
import os
import sys

import pytest

os.environ |= {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false", "OMP_NUM_THREADS": "1"}


@pytest.fixture(autouse=True)
def _no_state_from_other_tests():
    from twenty48.core import interrupt
    from twenty48.game.jit import set_threads

    gc.set_threshold(100_000)  # the heap of a process that has imported everything is slow to search
    interrupt.requested.clear()
    set_threads(1)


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
