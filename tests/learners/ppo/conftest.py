import pytest
import torch


@pytest.fixture(autouse=True)
def one_thread():
    """These networks are too small to gain from more, and test workers share the cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
