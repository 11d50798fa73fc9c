"""Results from anywhere: DataFrames, and CSV files as they are really saved."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import twenty48
from tests.reports.made_up import write_arm
from twenty48.core.errors import InputError
from twenty48.report import ReportSettings, report
from twenty48.reports.charts import all_figures
from twenty48.reports.methods import methods

SCORES = {"dqn": [1000.5, 1234.25, 1100.0], "größer": [2100.5, 2300.0, 2250.75]}
FRAME = pd.DataFrame(
    [(arm, seed, score) for arm in SCORES for seed, score in enumerate(SCORES[arm])],
    columns=["arm", "seed", "score_mean"],
)
TEXT = FRAME.to_csv(index=False)


def values(source, **question):
    found = twenty48.results(source).comparison(**question).values
    return {arm.label: [*by_seed.values()] for arm, by_seed in found.items()}


def saved(tmp_path, content):
    (path := tmp_path / "theirs.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def test_a_frame_gets_welchs_test_and_the_verdicts_of_our_own_runs(tmp_path):
    for arm, scores in SCORES.items():
        write_arm(tmp_path, arm, scores)
    (row,) = (theirs := twenty48.compare(FRAME, baseline="dqn", metric="score_mean")).itertuples()
    welch = stats.ttest_ind(SCORES["größer"], SCORES["dqn"], equal_var=False)
    assert (row.p, row.low, row.high) == pytest.approx((welch.pvalue, *welch.confidence_interval()))
    assert row.verdict == "higher" and theirs.equals(twenty48.results(tmp_path).compare("dqn"))


@pytest.mark.parametrize(
    "frame",
    [
        FRAME.set_index(["arm", "seed"]),
        FRAME.groupby(["arm", "seed"])["score_mean"].mean(),
        FRAME.convert_dtypes().astype({"arm": "category"}),
        FRAME.astype({"seed": float, "score_mean": np.float32}),
        FRAME.astype(str),
        FRAME.assign(curve=[np.zeros(3)] * 6),
        FRAME.rename(columns={"arm": "Arm ", "score_mean": "Return"}).assign(day=pd.Timestamp(0)),
    ],
)
def test_frames_of_other_shapes_and_types(frame):
    assert values(frame) == SCORES


@pytest.mark.parametrize(
    "content",
    [
        FRAME.to_csv(),
        FRAME.to_csv(sep=";", decimal=",", index=False).encode("cp1252"),
        FRAME.to_csv(decimal=",", index=False),
        FRAME.to_csv(sep="\t").encode("utf-16"),
        FRAME.to_csv(sep="|", lineterminator="\r").encode("utf-16-be"),
        FRAME.to_csv(sep=" ", index=False, quoting=2),
        FRAME.set_axis(range(1, 7)).to_csv(index_label=False),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("arm,seed,score_mean", " Arm , SEED,Score Mean"),
        "sep=,\nMy results,,\n\n" + TEXT.replace("\n", ",,\n,,,\n\n"),
        FRAME.assign(score_mean=FRAME["score_mean"].map("{:,.2f}".format)).to_csv(),
        FRAME.to_csv(sep=";", decimal=",").replace("1234", "1.234").replace("2300", "2\u202f300"),
        FRAME.assign(notes=["a, b", "3", '"', "two\nlines", "", "x;y"]).to_csv(),
    ],
)
def test_files_as_spreadsheets_and_scripts_save_them(tmp_path, content):
    assert values(saved(tmp_path, content)) == SCORES


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("", "no column arm or seed"),
        ("arm,score\na,1\n", "no column seed, only: arm, score"),
        ("arm,seed,score\n", "has no rows"),
        ("arm,seed,Score,score\na,0,1,2\n", "two columns called score"),
        ("arm,seed,score\na,0,1\n\na,0,2\n", "line 4: a has a row for seed 0 already"),
        ("arm,seed,step,score\na,0,5,1\na,0,5,2\n", "line 3: a has a row for seed 0 at that step"),
        ("arm;seed;step;score\na;0;1.000;1\n", "its step is 1.000, which is not plainly"),
        ("arm,seed,score\na,0,1\n,1,2\n", "line 3: it has no arm"),
        ("arm,seed,score\na,0,1\na,mean,1\n", "line 3: its seed is mean"),
        ("arm,seed,score\na,0,1\na,1,crashed\n", 'the score "crashed" of a, seed 1, is not a number'),
        ("arm,seed,score\na,0,1\na,1,inf\n", '"inf" of a, seed 1, is not a number'),
        ("arm;seed;score\na;0;987\na;1;1.234\n", '"1.234" of a, seed 1, has no certain value'),
        ('arm,seed,score\na,0,987\na,1,"1,234"\n', "has no certain value"),
        ("arm,seed,score\na,0,1,5\na,1,2,5\n", "line 2 has more cells than the header"),
        ('arm,seed,score,note\na,0,1,"slow\na,1,2,\n', "a quote after line 1 is never closed"),
        ("arm,seed,return,length\na,0,1,5\n", "choose from return, length$"),
        ("arm,seed,score_mean,rate\na,0,26 ± 3,0.1\n", "26 ± 3. of a, seed 0, is not a number"),
        (b"PK\x03\x04", "save its table as CSV"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, content, fault):
    with pytest.raises(InputError, match=fault):
        twenty48.compare(saved(tmp_path, content))


def test_a_seed_without_a_value_may_have_failed():
    frame = pd.concat([FRAME, pd.DataFrame([{"arm": "größer", "seed": 3}])])
    assert twenty48.compare(frame, "dqn")["withheld"].tolist() == ["higher"]
    assert "have no score_mean, so that only the others count: 1 of 4" in repr(twenty48.results(frame))


def test_rows_with_steps_give_curves_and_end_at_their_last():
    early = FRAME.assign(step=100, score_mean=0)
    frame = pd.concat([FRAME.assign(step=500), early]).assign(loss=lambda each: 1000 / each["step"])
    assert values(frame) == SCORES
    assert values(frame, metric="auc")["dqn"] == [score / 2 for score in SCORES["dqn"]]
    assert values(frame, metric="steps_to:1k")["dqn"] == [500] * 3
    figures = all_figures(twenty48.results(frame).comparison(metric="Loss"))
    assert [*figures["curves"].charts["curves"].series[0].y] == pytest.approx([0, np.mean(SCORES["dqn"])])
    assert [*figures["logged"].charts["logged_loss"].series[0].y] == [10, 2]


def test_the_report_of_a_table_claims_nothing_that_it_does_not_know(tmp_path, capsys):
    keys = {"out": None, "publish": None, "replay_seconds": 10, "trusted": []}
    report(ReportSettings(runs=saved(tmp_path, TEXT), baseline="dqn", **keys))
    text = capsys.readouterr().out + (tmp_path / "theirs_report/report.md").read_text(encoding="utf-8")
    assert "größer is higher" in text and "![Difference from the baseline](differences.png)" in text
    text = text.replace(str(tmp_path), "").lower()
    assert [
        word for word in ("greedy", "budget", "cpu", "steps", "we trained", "games") if word in text
    ] == []
    assert values(tmp_path / "theirs_report/results.csv") == SCORES


def test_a_table_beside_our_runs(tmp_path):
    write_arm(tmp_path, "ours", [5000, 5100, 5200])
    write_arm(tmp_path, "dqn", [10, 20, 30])
    comparison = twenty48.results(tmp_path, FRAME).comparison("ours")
    assert [arm.label for arm in comparison.arms] == ["dqn", "dqn table=the table", "größer", "ours"]
    text = methods(comparison)
    assert "We trained 2 configurations" in text and "For dqn, ours, this is the mean score in 1,000" in text
    assert "unequal" not in text and "cannot check how those runs were trained or scored" in text


def test_a_run_that_diverged_or_stopped_does_not_pass_as_finished():
    frame = pd.concat([FRAME.assign(step=step) for step in (100, 200)], ignore_index=True)
    frame.loc[6, "score_mean"] = np.nan  # the last of dqn's seed 0
    sparse = pd.concat([frame, FRAME.assign(step=210, score_mean=np.nan, loss=1)])
    for metric in ("score_mean", "auc"):
        assert values(sparse, metric=metric) == SCORES | {"dqn": SCORES["dqn"][1:]}
    assert "count with their last value: 1 of 3 in dqn" in repr(twenty48.results(frame.drop(6)))
    assert "last value" not in repr(twenty48.results(frame))
