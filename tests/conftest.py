import os

import pytest

os.environ |= {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false", "OMP_NUM_THREADS": "1"}


@pytest.fixture(autouse=True)
def _no_state_from_other_tests():
    from twenty48 import interrupt
    from twenty48.game.jit import set_threads

    interrupt.requested.clear()
    set_threads(1)


@pytest.fixture(scope="session")
def outputs(tmp_path_factory):
    """An output folder whose finished runs tests share, and must not change."""
    return tmp_path_factory.mktemp("outputs")
