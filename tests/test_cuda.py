"""The CUDA paths against the CPU's. They are skipped without a GPU."""

import numpy as np
import pytest
import torch

import twenty48
from tests.commands import train
from tests.learners.ppo.runs import learner, random_boards
from twenty48.networks import features
from twenty48.storage import record

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("exp", ["runD", "runE network.shared=false", "best"])
def test_a_ppo_checkpoint_goes_on_alike_on_either_device(exp):
    on_cpu, on_gpu = (learner(*f"+exp={exp}".split(), f"device={name}") for name in ("cpu", "cuda"))
    on_cpu.seeded_advance()
    on_gpu.restore(on_cpu.state())
    assert next(on_gpu.network.parameters()).is_cuda
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        assert on_gpu.seeded_advance() == pytest.approx(on_cpu.seeded_advance(), rel=0.02, abs=1e-3)
    on_cpu.restore(on_gpu.state())
    assert on_cpu.seeded_advance()["train/value_loss"] > 0


def test_the_published_network_on_the_gpu_matches_the_kernels_that_play_it():
    network, boards = learner("device=cuda").network, random_boards(100)
    with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        for found, expected in zip(
            network(torch.from_numpy(boards).cuda()), network.frozen()(boards), strict=True
        ):
            np.testing.assert_allclose(found.cpu(), expected, atol=1e-4)


@pytest.mark.parametrize("exp", ["best", "student", "reflex"])
def test_a_model_trained_on_the_gpu_decides_alike_on_the_cpu(exp, outputs):
    """The transformer is compiled here."""
    folder, boards = train(outputs, f"+exp={exp}", "device=cuda"), random_boards(100)
    assert record.read_info(folder).starts[0].hardware["device"] == torch.cuda.get_device_name()
    found, expected = (twenty48.load(folder, device=name).preferences(boards) for name in ("cuda", "cpu"))
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("precision", ["tf32", "bf16"])
def test_a_student_trained_at_a_lower_precision_searches_alike_on_either_device(precision, outputs):
    folder = train(outputs, "+exp=student", "device=cuda", f"distill.precision={precision}")
    found, expected = (
        twenty48.load(folder, device=name, depth=2).preferences(random_boards(100))
        for name in ("cuda", "cpu")
    )
    np.testing.assert_allclose(found, expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("afterstates", []),
        ("tile_sums", []),
        ("pending_score", []),
        ("symmetries", []),
        ("downgraded", [14]),
        ("pattern_positions", [True]),
        ("move_features", [True]),
        ("move_features", [False]),
    ],
)
def test_features_on_the_gpu_are_those_of_the_games_kernels(name, arguments):
    boards, feature = torch.from_numpy(random_boards(5000)), getattr(features, name)
    found, expected = feature(boards.cuda(), *arguments), feature(boards, *arguments)
    torch.testing.assert_close(found, expected, check_device=False, check_dtype=False)
