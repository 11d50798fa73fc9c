"""The examples of docs/change_ppo.md compute what they say. tests/test_outside.py trains them."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from tests.commands import plan
from tests.learners.ppo.runs import learner
from twenty48.game.settings import STANDARD

DOCS = Path(__file__).parents[3] / "docs"


def example(name):
    return SimpleNamespace(**runpy.run_path(str(DOCS / f"examples/{name}.py")))


@pytest.mark.parametrize(("canonical", "game"), [(True, "4x4"), (True, "4x3"), (False, "4x4")])
def test_only_a_symmetric_network_has_no_symmetry_loss(canonical, game):
    words = "network=afterstate", "network.hidden=[8]", f"network.canonical={canonical}", f"game={game}"
    run, symmetry = learner(*words, "ppo.n_steps=30", "ppo.batch_size=8"), example("symmetry").symmetry
    run.model.own_terms = {"symmetry": lambda batch: symmetry(batch, weight=1)}
    assert (run.seeded_advance()["loss/symmetry"] < 1e-6) == canonical


def test_the_categorical_critic_that_fits_its_targets_gives_the_returns():
    hl_gauss, returns = example("hl_gauss"), torch.tensor([0.33, 2.5, 99])
    network = hl_gauss.CategoricalCritic(STANDARD, 51, -1, 5, channels=1, features=1, actor=[], critic=[])
    bins = torch.zeros(3, 51, requires_grad=True)
    hl_gauss.cross_entropy(
        SimpleNamespace(network=network, returns=returns, bins=bins, mean=torch.sum), sigma=0.75
    ).backward()
    network.critic.register_forward_hook(lambda *_: bins.grad.neg().log())  # the targets
    values = network(torch.ones(3, 4, 4, dtype=torch.uint8))[1]
    assert values.tolist() == pytest.approx([0.33, 2.5, 4.92], abs=0.01)


def test_units_that_never_fire_are_dormant():
    run = learner()
    run.seeded_advance()
    with torch.no_grad():
        layer = run.network.trunks[0].linear
        layer.weight.zero_()
        layer.bias.copy_(torch.arange(len(layer.bias)) % 4)
    callback = example("dormant").DormantUnits(["trunks.0.linear"], threshold=0.025)
    callback.init_callback(run.model)
    callback.on_rollout_end()
    assert run.model.logger.name_to_value["dormant/trunks.0.linear"] == 0.25


def test_the_guides_own_files_are_accepted(write, tmp_path):
    text = (DOCS / "change_ppo.md").read_text(encoding="utf-8")
    for block in re.findall(r"```(?:python|yaml)\n(.*?)```", text, re.DOTALL):
        write(re.search(r"# (\S+\.(?:py|yaml))\n", block)[1], block)
    assert plan(tmp_path, "+exp=small_logits", conf=tmp_path / "conf").config.losses
    assert plan(tmp_path, "+exp=big_corner", conf=tmp_path / "conf").config.starts
