import itertools

import numpy as np
import pytest
from scipy import stats

from experiments.verdicts import simulate
from twenty48.statistics import factorial, robust, sequential
from twenty48.statistics.contrasts import contrast, holm, mean_of
from twenty48.statistics.verdicts import Rule, Sample, against_baseline, judge


def compare(samples, baseline, **rule):
    arms = [
        each if isinstance(each, Sample) else Sample(np.array(each, float)) for each in (baseline, *samples)
    ]
    return judge(arms, [*against_baseline(len(arms), 0).values()], Rule(**rule))


@pytest.mark.parametrize("seed", range(5))
def test_a_difference_is_scipys_welch_test(seed):
    random = np.random.default_rng(seed)
    sample, baseline = random.normal(7, 5, 2 + seed), random.normal(0, 1, 10)
    (found,), expected = compare([sample], baseline), stats.ttest_ind(sample, baseline, equal_var=False)
    assert (*found.interval, found.p) == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_holm_steps_down_in_order_and_never_falls():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]


@pytest.mark.parametrize(("sample", "baseline"), [([9], [1, 2]), ([8, 9], [1])])
def test_one_seed_gives_no_interval(sample, baseline):
    (found,) = compare([sample], baseline)
    assert (found.interval, found.p, found.verdict) == (None, None, "inconclusive")


def test_arms_that_cannot_be_tested_do_not_enlarge_the_family():
    assert compare([[5], [4, 5, 6]], [1, 2, 3])[1] == compare([[4, 5, 6]], [1, 2, 3])[0]


@pytest.mark.parametrize(("seeds", "verdict"), [(5, "higher"), (2, "inconclusive")])
@pytest.mark.parametrize("margin", [None, 0.1])
def test_seeds_that_all_score_alike_decide_if_they_are_enough(seeds, verdict, margin):
    assert compare([[9000] * seeds], [2000] * seeds, margin=margin)[0].verdict == verdict


def test_seeds_that_play_alike_keep_the_noise_of_their_games():
    alike, apart = (
        contrast([mean_of(values, noise=39**2)], {0: 1}) for values in ([2515] * 3, [2000, 2515, 3030])
    )
    assert alike.interval() == pytest.approx((2515 - 76.4, 2515 + 76.4), abs=0.1)
    assert apart.error == pytest.approx(515 / 3**0.5)


@pytest.mark.parametrize(
    ("shift", "seeds", "margin", "verdict"),
    [(3, 6, 0.1, "equivalent"), (3, 6, 0.03, "higher"), (-30, 6, 0.1, "lower"), (0, 4, 0.1, "inconclusive")],
)
def test_equivalent_means_that_the_interval_lies_within_the_margin(shift, seeds, margin, verdict):
    baseline = 100 + np.resize([-1, 1], seeds)
    assert compare([baseline + shift], baseline, margin=margin)[0].verdict == verdict


@pytest.mark.parametrize(("shift", "verdict"), [(30, "inconclusive"), (0, "inconclusive"), (-30, "lower")])
def test_a_bias_withholds_the_verdicts_that_it_favours(shift, verdict):
    baseline = 100 + np.resize([-1.0, 1.0], 6)
    (found,) = compare([Sample(baseline + shift, bias=frozenset({1}))], baseline, margin=0.1)
    assert found.verdict == verdict and not found.is_open


def test_the_seeds_needed_are_those_of_a_power_table():
    """A difference of one standard deviation takes 17 seeds an arm, for a power of 80%."""
    (found,) = compare([[0, 1, 2]], [-1, 0, 1])
    assert found.verdict == "inconclusive" and 17 <= found.seeds_needed <= 19


def test_the_looks_spend_the_level_in_proportion_to_the_seeds():
    looks = tuple(sequential.looks(3, 12))
    assert looks == (3, 4, 6, 8, 12)
    paths = np.random.default_rng(0).normal(size=(400_000, 12)).cumsum(axis=1)
    z = np.abs(paths[:, np.array(looks) - 1]) / np.sqrt(looks)
    crossed = np.logical_or.accumulate(
        z > stats.norm.isf(np.array(sequential.spend(looks, 0.05)) / 2), axis=1
    )
    assert crossed.mean(axis=0) == pytest.approx(0.05 * np.array(looks) / 12, abs=0.001)


def test_effects_are_the_coefficients_of_a_made_up_grid_even_with_a_cell_missing():
    cells = [*itertools.product(range(3), range(2), range(2))]
    for present in (cells, cells[:-1]):
        means = [
            mean_of([10 * a + 5 * b + 3 * b * (2 * c - 1) * (present is cells)] * 2) for a, b, c in present
        ]
        terms = factorial.effects({cell: arm for arm, cell in enumerate(present)})
        found = {effect: round(contrast(means, term.weights).value, 9) for effect, term in terms.items()}
        interaction = {((2, 1),): 3, ((1, 1), (2, 1)): 6} if present is cells else {}
        assert {k: v for k, v in found.items() if v} == {
            ((0, 1),): 10,
            ((0, 2),): 20,
            ((1, 1),): 5,
        } | interaction
        assert len(found) == 4 + 5


def test_cells_that_are_one_run_count_once():
    """The second factor has no effect at the first one's reference."""
    terms = factorial.effects({(0, 0): 0, (0, 1): 0, (1, 0): 1, (1, 1): 2})
    assert terms[((0, 1),)].weights == {0: -1, 1: 0.5, 2: 0.5}


def test_robust_summaries():
    assert robust.interquartile_mean([0, 1, 2, 3, 4, 5, 6, 1000]) == 3.5
    assert robust.probability_of_improvement([1, 3], [1, 2]) == (0.5 + 2) / 4


@pytest.mark.parametrize("shape", simulate.SHAPES)
@pytest.mark.parametrize(
    "name",
    [
        "5 arms alike, 3 seeds",
        "2 arms alike, 3 to 12 seeds",
        "5 arms: 2 alike, 2 at the margin, 3 to 20 seeds",
        "2x2x2 grid, one large effect, 3 seeds",
    ],
)
def test_at_most_one_study_in_twenty_has_a_false_verdict(name, shape):
    """A short form of experiments/verdicts."""
    assert simulate.simulate(simulate.STUDIES[name], simulate.SHAPES[shape], 600).false <= 0.05


def test_the_simulation_catches_looking_again_without_a_plan(monkeypatch):
    monkeypatch.setattr(sequential, "spend", lambda counts, level: (0.05,) * len(counts))
    assert simulate.simulate(simulate.Study([1, 1], 3, 20), simulate.SHAPES["Normal"], 600).false > 0.1


def test_planned_seeds_take_far_fewer_runs_for_the_same_power():
    planned, _, fixed = simulate.savings(100)
    assert planned.right.mean() > fixed.right.mean() > 0.9 and planned.runs < 0.6 * fixed.runs
