import shutil

import pytest

from tests.reports.made_up import compared, write_arm, write_run
from twenty48.core.errors import InputError
from twenty48.reports.tables import all_tables
from twenty48.reports.verdict import verdict
from twenty48.storage import record


def scores(*folders):
    return {arm.label: [run.score for run in arm.finished] for arm in compared(list(folders)).arms}


def test_verdict_tells_real_differences_from_noise(tmp_path):
    arms = {"base": [100, 110, 120], "up": [200, 210, 220], "down": [10, 20, 30], "same": [90, 115, 130]}
    for exp, values in (arms | {"lone": [900]}).items():
        write_arm(tmp_path, exp, values, baseline="base")
    assert [line.partition(" It would")[0] for line in verdict(compared([tmp_path])).lines()[:5]] == [
        "Against base, which scores 110 over 3 seeds: 1 higher, 1 lower, 2 inconclusive.",
        "up is higher: +100 (95% interval +77 to +123).",
        "down is lower: -90 (95% interval -113 to -67).",
        "lone is inconclusive: +790, but one seed gives no interval.",
        "same is inconclusive: +2 (95% interval -40 to +44). At this "
        "size, even 1,000 seeds would not tell: set a margin.",
    ]


def test_a_difference_that_only_stands_alone_is_inconclusive_among_many(tmp_path):
    write_arm(tmp_path, "a", [10, 20, 30])
    write_arm(tmp_path, "b", [35, 45, 55])
    assert "b is higher" in verdict(compared([tmp_path])).lines()[1]
    write_arm(tmp_path, "c", [11, 21, 31])
    assert "does not survive Holm's correction" in verdict(compared([tmp_path])).lines()[1]


def test_an_ad_hoc_sweep_is_labelled_by_the_keys_that_vary(tmp_path):
    for rate in (0.001, 5e-5, 10.0, 2.0):
        write_run(tmp_path, "runD", 0, 1 + rate, settings={"lr": rate, "gamma": 0.99})
    comparison = compared([tmp_path])
    assert [arm.label for arm in comparison.arms] == [f"runD lr={lr}" for lr in ("5e-05", "0.001", "2", "10")]
    assert "the first arm stands in: runD lr=5e-05" in comparison.notes[0]
    for name in ("runD lr=0.001", "lr=1e-3", "+exp=runD lr=0.001 gamma=0.99"):
        assert compared([tmp_path], name).baseline.label == "runD lr=0.001"


def test_a_reward_term_that_is_left_out_has_weight_zero(tmp_path):
    write_run(tmp_path, "a", 0, 1, settings={"reward.merge": 1.0, "reward.corner": 0.5}, code="with")
    write_run(tmp_path, "a", 0, 2, settings={"reward.merge": 1.0}, code="without")
    assert scores(tmp_path) == {"a reward.corner=0": [2], "a reward.corner=0.5": [1]}
    assert compared([tmp_path], "reward.corner=0.0").baseline.runs[0].score == 2


def test_labels_that_leave_settings_out_say_so(tmp_path):
    for size in (1, 2):
        write_run(tmp_path, "a", 0, size, settings=dict.fromkeys("wxyz", size))
    comparison = compared([tmp_path])
    assert [arm.label for arm in comparison.arms] == ["a w=1", "a w=2"]
    assert "more settings than their labels show" in comparison.notes[-1]
    assert [row[0] for row in all_tables(comparison)["settings"].rows] == list("wxyz")


def test_a_null_that_nobody_typed_is_in_no_label(tmp_path):
    for score, form in enumerate([None, "narrow"], 1):
        write_run(tmp_path, "a", 0, score, settings={"form": form})
    assert scores(tmp_path) == {"a": [1], "a form=narrow": [2]}


def test_other_code_is_never_pooled(tmp_path):
    write_run(tmp_path, "a", 0, 1, code="old")
    write_run(tmp_path, "a", 1, 2, code="new")
    assert scores(tmp_path) == {"a code=old": [1], "a code=new": [2]}


def test_two_names_for_the_same_settings_are_one_arm(tmp_path):
    write_run(tmp_path, "a", 0, 1, settings={"lr": 1})
    write_run(tmp_path, "b", 1, 2, settings={"lr": 1})
    assert scores(tmp_path) == {"a = b": [1, 2]}


def test_mixed_budgets_are_named_and_the_latest_baseline_is_used(tmp_path):
    for budget, size, time in (("quick", 9, "2026-01-01"), ("smoke", 1, "2026-02-01")):
        sizes = dict.fromkeys(["a.x", "a.y", "a.z"], size)
        write_run(tmp_path, "d", 0, size, settings=sizes, budget=budget, time=time, baseline="d")
    write_run(tmp_path, "e", 0, 5)
    comparison = compared([tmp_path])
    assert [arm.label for arm in comparison.arms] == ["d budget=quick", "d budget=smoke", "e budget=quick"]
    assert comparison.baseline.label == "d budget=smoke"
    assert "unequal budgets" in verdict(comparison).warnings[0]


def test_folders_from_several_machines_are_pooled_and_a_seed_counts_once(tmp_path):
    laptop, cluster = tmp_path / "laptop", tmp_path / "cluster" / "deep"
    first, _ = write_arm(laptop, "a", [10, 20])
    write_run(laptop, "a", 2, None, status="failed")
    write_run(cluster, "a", 1, 999, time="2026-06-01")
    write_run(cluster, "a", 2, 30)
    shutil.copytree(first, cluster / "copy")
    (cluster / "loop").symlink_to(tmp_path)
    assert scores(tmp_path, laptop) == {"a": [10, 20, 30]}


def test_failed_and_running_runs_are_listed_beside_the_survivors(tmp_path):
    write_arm(tmp_path, "b", [10, 20], baseline="a")
    write_arm(tmp_path, "c", [30, 40], baseline="a")
    write_run(tmp_path, "a", 0, None, status="failed", error="Traceback\nDiverged: NaN")
    with (write_run(tmp_path, "b", 2, None, status="running") / record.METRICS).open("a") as file:
        file.write('{"global_step": 7')
    comparison = compared([tmp_path])
    assert [row[:5] for row in all_tables(comparison)["unfinished"].rows] == [
        ["a", "0", "50,000", "failed", "Diverged: NaN"],
        ["b", "2", "50,000", "running", "–"],
    ]
    assert verdict(comparison).lines()[0] == "No verdict: the baseline a has no finished run here."


@pytest.mark.parametrize(
    ("name", "content", "left"),
    [
        (record.RESULT, '{"format": 1, "fi', [1]),
        (record.RUN, '{"format": 99}', [1]),
        (record.METRICS, "nonsense\n", [1, 2]),
        (record.METRICS, '[1]\n{"play/score": "x"}\n', [1, 2]),
    ],
)
def test_a_damaged_file_is_named_and_the_rest_is_reported(tmp_path, name, content, left):
    path = write_arm(tmp_path, "a", [1, 2])[1] / name
    path.write_text(content)
    comparison = compared([tmp_path])
    assert [run.score for run in comparison.baseline.runs] == left
    assert str(path) in comparison.notes[0]


def test_datasets_are_no_arms(tmp_path):
    write_run(tmp_path, "labels", 0, None)
    write_run(tmp_path, "student", 0, 5)
    assert scores(tmp_path) == {"student": [5]}


def test_published_figures_appear_only_at_their_budget(tmp_path):
    write_run(tmp_path, "runD", 0, 5, budget="full", steps=3_014_656)
    write_run(tmp_path, "runE", 0, 5, budget="full", steps=1_000_000)
    write_run(tmp_path, "runC", 0, 5, budget="quick", steps=3_000_000)
    ours, theirs = all_tables(compared([tmp_path]))["published"].rows
    assert (ours[0], theirs[2]) == ("runD budget=full", "9,474")


def test_bad_input_is_named(tmp_path):
    with pytest.raises(InputError, match="nowhere is not a folder"):
        compared([tmp_path / "nowhere"])
    with pytest.raises(InputError, match="no runs in"):
        compared([tmp_path])
    write_run(tmp_path, "runD", 0, 1)
    with pytest.raises(InputError, match="baseline=rund names no arm: choose from runD"):
        compared([tmp_path], "rund")
