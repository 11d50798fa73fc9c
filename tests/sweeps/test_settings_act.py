"""A config shows what runs, and each key acts or is refused."""

import pytest

from tests.commands import plan
from twenty48.core.errors import InputError
from twenty48.core.settings import flatten
from twenty48.sweeps.adapter.composer import Composer

COMPOSER = Composer("train")
LABELS = ("exp", "budget", "budgets", "form", "shrink")


def settings(*words):
    return flatten({key: node for key, node in COMPOSER.values(words).items() if key not in LABELS})


def differences(first, second):
    a, b = settings(*first.split()), settings(*second.split())
    return {key: b.get(key) for key in a | b if a.get(key) != b.get(key)}


@pytest.mark.parametrize("exp", ["runA", "best_conv", "teacher_endgames", "labels", "student", "reflex"])
def test_the_quick_budget_changes_only_length_and_games(exp):
    changed = differences(f"+exp={exp}", f"+exp={exp} budget=quick")
    assert "steps" in changed
    assert {key for key in changed if not key.endswith(".make")} <= {"steps", "eval.games"}


def test_best_and_best_conv_differ_in_their_network_alone():
    changed = differences("+exp=best budget=quick", "+exp=best_conv budget=quick")
    assert {key.partition(".")[0] for key in changed} == {"network"}
    assert (changed["network.channels"], changed["network.actor_gain"]) == (128, 1)


def test_the_narrow_form_applies_whole_and_leaves_what_an_arm_or_a_command_sets(write):
    assert differences("+exp=runA", "+exp=runA form=narrow") == {
        **{"ppo.n_envs": 64, "ppo.n_steps": 64, "ppo.n_epochs": 3, "ppo.learning_rate": 6e-4},
        **{"network.channels": 32, "network.features": 64, "network.actor": [16, 16]},
        **{"network.critic": [16, 16], "network.actor_gain": 12, "network.critic_gain": 20},
    }
    write("conf/exp/mine.yaml", "defaults: [runD, _self_]\nppo: {n_epochs: 7}")
    values = Composer("train", ["conf"]).values(["+exp=mine", "form=narrow", "ppo.n_steps=9"])
    assert (values["form"], values["ppo"]["n_epochs"], values["ppo"]["n_steps"]) == ("narrow", 7, 9)


def test_the_smoke_budget_shrinks_only_our_keys_that_were_not_typed(write):
    write("conf/network/mine.yaml", "_target_: ideas.Net\nwidth: 500")
    values = Composer("train", ["conf"]).values
    ppo = values(["+exp=best_long", "budget=smoke", "network=mine", "ppo.n_steps=999"])
    assert (ppo["ppo"]["n_envs"], ppo["ppo"]["n_steps"], ppo["network"]["width"]) == (16, 999, 500)
    assert len(values(["+exp=teacher", "budget=smoke"])["teacher"]["tuples"][0]) == 4
    assert len(values(["+exp=teacher", "budget=smoke", "tuples=4x6"])["teacher"]["tuples"][0]) == 6


@pytest.mark.parametrize("default", ["optimiser=soap", "schedule=cosine", "network=afterstate_medium"])
def test_naming_a_default_changes_nothing(default):
    assert differences("+exp=student", f"+exp=student {default}") == {}


@pytest.mark.parametrize("exp", ["runD", "student"])
def test_every_learner_has_the_same_keys_for_its_optimiser_and_schedule(tmp_path, exp):
    words = ["optimiser=adam", "optimiser.weight_decay=0.5", "schedule=cosine", "schedule.end=0.25"]
    config = plan(tmp_path, f"+exp={exp}", *words).config
    assert config.optimiser.build(config.network.build(), 1).param_groups[0]["weight_decay"] == 0.5
    assert config.schedule.function()(1) == 0.25


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("+exp=runD schedule.shape=linear", "schedule.shape is gone: .*schedule=NAME"),
        ("+exp=runD +optimiser.name=soap", "optimiser.name is gone: .*optimiser=NAME"),
        ("+exp=runD model=afterstate", "model is gone: use network,"),
        ("+exp=runD model.channels=8", "use network.channels"),
        ("+exp=runD scale.ppo.steps=0.5", "scale.ppo.steps is gone: set steps"),
        ("+exp=student distill.optimiser.final_share=0.5", "use schedule.end"),
        ("+exp=student distill.optimiser.batch_size=8", "use distill.batch_size"),
        ("+exp=student +schedule.entropy=true", "unknown key schedule.entropy"),
        ("+exp=best form=narrow", "only for arms that build on the published runs"),
    ],
)
def test_a_key_that_cannot_act_is_refused_with_what_to_write(tmp_path, words, message):
    with pytest.raises(InputError, match=message):
        plan(tmp_path, *words.split())


@pytest.mark.parametrize(
    ("arm", "message"),
    [
        ("budget: full", "would change only a label: put `override /budget: full`"),
        ("form: narrow", "would change only a label"),
        ("scale: {ppo: {step: 0.1}}", "scale is gone"),
        ("budgets: {quick: {step: 5}}", "unknown key budgets.quick.step"),
        ("steps: ${scaled:3M,0.5}", "scaled is gone: write the number itself"),
        ("model: {channels: 8}", "model is gone"),
        ("defaults: [runD, override /model: small]", "model is gone"),
    ],
)
def test_an_arm_that_would_mislead_is_refused(write, arm, message):
    conf = write("conf/exp/mine.yaml", arm).parents[1]
    with pytest.raises(InputError, match=message):
        plan(conf.parent, "+exp=mine", conf=conf)


def test_a_budget_of_yours_has_its_own_name_and_sets_only_length_and_games(write):
    conf = write("conf/budget/short.yaml", "defaults: [quick, _self_]\nsteps: 500k").parents[1]
    config = plan(conf.parent, "+exp=runD", "budget=short", conf=conf).config
    assert (config.budget, config.steps, config.eval.games) == ("short", 500_000, 1000)
    write("conf/budget/wide.yaml", "defaults: [quick, _self_]\nppo: {n_steps: 8}")
    with pytest.raises(InputError, match="a budget sets only steps and eval, not ppo"):
        plan(conf.parent, "+exp=runD", "budget=wide", conf=conf)
