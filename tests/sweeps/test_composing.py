"""From what is typed and saved to the jobs that it means."""

import errno
import itertools
import signal
import subprocess
import sys

import hydra
import pytest
import yaml
from omegaconf import OmegaConf

import twenty48
from tests.commands import QUIET, command, plan
from twenty48.commands.cli import parse_arguments, short_errors
from twenty48.commands.train import train
from twenty48.core.errors import InputError
from twenty48.sweeps.adapter.composer import Composer, composed_values
from twenty48.sweeps.designs import read_designs
from twenty48.sweeps.plan import Planner

TEACHER = ["+exp=teacher", "budget=smoke", "tracker=none", "steps=20k", "eval.games=4", "eval.times=0"]
ARM = "# @package _global_\ndefaults:\n  - runD\n  - override /vecnormalize: 'off'\nppo:\n  gamma: 0.5\n"


def configs(*words):
    composer, arguments = parse_arguments("train", words)
    jobs = [
        job
        for design in read_designs(composer, arguments.overrides, arguments.multirun)
        for job in design.jobs
    ]
    return [request.config for request in Planner(composer).plan(jobs)]


def test_each_study_of_a_sweep_has_its_own_arms():
    found = {(config.study.name, config.exp) for config in configs("-m", "+study=sizes,schedules")}
    assert found == {
        *(("sizes", exp) for exp in ("runD", "runD_small", "runD_large")),
        *(("schedules", exp) for exp in ("runD", "runD_linear", "runD_cosine")),
    }


def test_arms_may_sweep_too_and_what_is_typed_replaces_that(write):
    write("conf/exp/wide.yaml", "defaults: [runD]\nhydra: {sweeper: {params: {ppo.gamma: [0.5, 0.6]}}}")
    found = configs("-m", "+exp=wide,runE", "-cd", "conf")
    assert [(each.exp, each.ppo.gamma) for each in found] == [("wide", 0.5), ("wide", 0.6), ("runE", 0.99)]
    assert [each.ppo.gamma for each in configs("-m", "+exp=wide", "++ppo.gamma=0.7", "-cd", "conf")] == [0.7]


def test_a_study_takes_a_group_that_only_its_arms_bring_in():
    found = configs("+study=coarse_tuples", "+exp=teacher", "budget=smoke", "seed=0")
    assert [len(each.teacher.tuples) for each in found] == [4, 8]
    found = configs("+study=targets", "network=conv", "seed=0")
    assert len(found) == 4 and all(each.network["_target_"].endswith("ConvNetwork") for each in found)
    with pytest.raises(InputError, match=r"no formation to choose \(in .*\+exp=tables_none"):
        configs("+study=endgames", "formation=block")


def test_keys_are_checked_against_each_jobs_config():
    assert not any(
        each.network["levels"] for each in configs("-m", "+exp=best,best_adam", "network.levels=false")
    )
    assert {
        each.distill.loss.value_weight for each in configs("+study=targets", "distill.loss.value_weight=0.2")
    } == {0.2}
    with pytest.raises(InputError, match=r"unknown key network\.levels \(in \+exp=runD"):
        configs("-m", "+exp=best,runD", "network.levels=false")


def test_a_job_that_follows_a_like_one_is_as_if_composed_alone():
    composer = Composer("train")
    words = [
        "+exp=runD,best",
        "budgets.full.steps=1M,2M",
        "ppo.gamma=0.9,'${late_starts}'",
        "optimiser=adam,soap",
    ]
    for job in read_designs(composer, words, multirun=True)[0].jobs:
        assert composer.values(job) == Composer("train").values(job)


def test_a_file_of_yours_with_a_shipped_name_is_refused_with_both(write):
    mine = write("conf/exp/best.yaml", ARM)
    for exp in ("best", "best_adam"):
        with pytest.raises(InputError, match=f"{mine} and .*conf/exp/best.yaml"):
            configs(f"+exp={exp}", "--config-dir", "conf")
    assert configs("+exp=best", "--config-dir", str(twenty48.CONF))[0].ppo.gamma == 0.999


@pytest.mark.parametrize("entry", ["file://{}", "{}", "pkg://mine.conf"])
def test_an_arm_on_the_search_path_is_found(write, entry):
    folder = write("mine/conf/exp/far.yaml", ARM).parents[1]
    found = configs("-m", "+exp=far", "seed=0,1", f"hydra.searchpath=[{entry.format(folder)}]")
    assert [each.ppo.gamma for each in found] == [0.5, 0.5]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mine.yaml", "\ufeff" + ARM),
        ("mine.yaml", "---\n" + ARM),
        ("mine.yaml", ARM.partition("\n")[2]),
        ("mine.yaml", ARM.replace("'off'", "off")),
        ("mine.yaml", ARM.replace("\n", "\r\n")),
        ("mine.yaml", ARM.replace("_global_", "_global_  # their arm")),
        ("mine.yml", ARM),
    ],
)
def test_an_arm_as_people_save_it(write, name, text):
    write(f"conf/exp/{name}", text)
    (config,) = configs("+exp=mine", "-cd", "conf")
    assert (config.exp, config.ppo.gamma, config.vecnormalize.enabled) == ("mine", 0.5, False)


@pytest.mark.parametrize("seeds", ["hydra: {sweeper: {params: {seed: [0, 1]}}}", "seed: [0, 1]"])
def test_a_studys_seeds_as_a_list(write, seeds):
    write("conf/study/mine.yaml", f"study: {{name: mine}}\n{seeds}")
    assert [each.seed for each in configs("+study=mine", "-cd", "conf")] == [0, 1]


@pytest.mark.parametrize(
    ("text", "fault"), [("a:\n\tb: 1", "mine.yaml: .*line 2"), ("- 1", "should hold keys")]
)
def test_a_broken_file_is_named(write, text, fault):
    write("conf/exp/mine.yaml", text)
    with pytest.raises(InputError, match=fault):
        configs("+exp=mine", "-cd", "conf")


@pytest.mark.parametrize("name", ["données/maître", "~/teacher", "my run (1)"])
@pytest.mark.parametrize("key", ["distill.teacher.agent", "start_from"])
def test_every_path_key_takes_any_path(write, tmp_path, monkeypatch, key, name):
    monkeypatch.setenv("HOME", str(tmp_path))
    (link := tmp_path / name.removeprefix("~/")).parent.mkdir(exist_ok=True)
    link.symlink_to(student := twenty48.CONF.parent / "twenty48/models/student")
    config = plan(tmp_path, "+exp=student", "budget=full", "network=afterstate_deep", f"{key}={name}").config
    assert str(student) in (config.distill.teacher.agent, config.start_from)


def test_text_is_resolved_once_on_its_way_to_a_recipe(tmp_path):
    request = plan(tmp_path / "${oc.env:HOME}", "+exp=labels", "notes=costs ${5}, or \\${6}")
    assert {each.config.output_dir.name for each in request.with_needs()} == {"${oc.env:HOME}"}
    assert request.config.notes == "costs ${5}, or \\${6}"


def test_the_jobs_number_can_be_its_seed():
    assert [each.seed for each in configs("-m", "+exp=runD,runE", "seed=${hydra:job.num}")] == [0, 1]


def test_cfg_prints_each_job(capsys):
    with pytest.raises(SystemExit):
        configs("-m", "+exp=runD,best", "--cfg", "job", "--resolve")
    printed = [(each["exp"], each["ppo"]["n_envs"]) for each in yaml.safe_load_all(capsys.readouterr().out)]
    assert printed == [("runD", 8), ("best", 512)]


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        (["hydra.run.dir=here"], "set output_dir"),
        (["-m", "hydra.sweep.dir=here"], "set output_dir"),
        (["-m", "hydra.sweeper._target_=hydra_plugins.other.Sweeper"], r"twenty48\.sweep\(config\)"),
        (["+exp=runD", "+exp=runE"], "is given twice"),
        (["+exp=runD", "+terms.mine._target_=ideas.term"], "needs a weight"),
        (["+exp=runD", "+form=narrow", "budget=smoke"], "write form=narrow"),
        (["+exp=runE", "vecnormalize.clip=3", "budget=smoke"], "no effect with the other settings of vecn"),
        (["+exp=runD", "schedule.entropy=true", "budget=smoke"], "schedule.entropy has no effect"),
        (["-m", "seed=range(20000)"], "from 1 to 10,000 jobs"),
        (["-m", "+exp=glob(none*)"], "has no values"),
        (["-m", "ppo.gamma=interval(0,1)"], "no list of values"),
    ],
)
def test_what_cannot_work_is_refused_in_a_line(words, fault):
    with pytest.raises(InputError, match=fault):
        train(words)


def test_a_full_disk_is_no_bad_input():
    with pytest.raises(SystemExit, match="1"), short_errors():
        raise OSError(errno.ENOSPC, "No space left on device")


def test_the_compose_api(write):
    with hydra.initialize_config_dir(str(twenty48.CONF), version_base="1.3"):
        plain = hydra.compose("train", ["+exp=runD", "budget=quick"])
    assert OmegaConf.to_container(plain, resolve=True)["steps"] == 900_000
    write("conf/exp/mine.yaml", ARM)
    with twenty48.initialize("conf"):
        config = hydra.compose("train", ["+exp=mine"], return_hydra_config=True)
    assert (config.exp, config.ppo.gamma) == ("mine", 0.5)


def test_the_smoke_budget_spares_what_was_typed_into_a_composed_config():
    with twenty48.initialize():
        words = ["+exp=runD", "budget=smoke", "ppo.n_steps=128"]
        values = composed_values(hydra.compose("train", words, return_hydra_config=True))
    assert (values["ppo"]["n_steps"], values["network"]["channels"]) == (128, 16)


def test_a_hydra_app_of_ones_own(write, tmp_path):
    write("app.py", "import twenty48\ntwenty48.main(lambda config: print(twenty48.sweep(config)), 'conf')")
    write("conf/exp/mine.yaml", "defaults: [teacher]")
    words = ["+exp=mine", *TEACHER[1:], "hydra.job.chdir=true", "output_dir=out"]
    assert b"mine scores" in subprocess.check_output([sys.executable, "app.py", *words])
    assert len(list(tmp_path.glob("out/runs/mine-*"))) == 1


def test_a_composed_study_is_not_taken_for_one_job():
    with twenty48.initialize(), pytest.raises(InputError, match="give it as words"):
        twenty48.sweep(hydra.compose("train", ["+study=sizes"], return_hydra_config=True))


@pytest.mark.usefixtures("blank_figures")
def test_a_sweep_leaves_signal_handlers_as_they_were_and_relative_paths_where_they_were_typed(
    write, tmp_path
):
    before = signal.getsignal(signal.SIGINT)
    write("hook.py", "from hydra.experimental.callback import Callback\nclass Hook(Callback):\n"
          " def on_job_start(self, config, **_): print('hooked', config.steps)")  # fmt: skip
    words = ["-m", *TEACHER, "hydra/launcher=basic", "hydra.job.chdir=true", "output_dir=out"]
    assert train([*words, "+hydra.callbacks.hook._target_=hook.Hook"]).exit_code == 0
    assert signal.getsignal(signal.SIGINT) is before and len(list(tmp_path.glob("out/runs/teacher*"))) == 1


def test_another_launcher(tmp_path):
    command("train", "-m", *TEACHER, *QUIET[2:], "hydra/launcher=submitit_local", cwd=tmp_path)
    assert twenty48.results(tmp_path).runs["status"].tolist() == ["finished"]


def test_jobs_that_share_a_composed_tree_resolve_as_each_would_alone(write):
    write(
        "conf/exp/linked.yaml",
        "ppo: {gae_lambda: '${.gamma}', vf_coef: '${ppo.ent_coef}'}\nnotes: 'seed ${seed}'",
    )
    composer = Composer("train", ["conf"])
    sweeps = ["seed", "ppo.gamma", "ppo.ent_coef", "budgets.full.steps", "eval.games"], [1, 2]
    for arm, key, value in itertools.product(["linked", "runD", "student_small"], *sweeps):
        if arm != "student_small" or not key.startswith("ppo"):
            words = [f"+exp={arm}", f"{key}={value}", "steps=5"]
            assert composer.values(words) == composer.values(words, {"steps": 5})
