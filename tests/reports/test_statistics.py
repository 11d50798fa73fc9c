import numpy as np
import pytest

from twenty48.reports.statistics import compare, holm


def test_welch_interval_has_the_value_worked_out_by_hand():
    # Equal variances of 1 and three seeds each: 4 degrees of freedom, t = 2.7764, error sqrt(2/3).
    (difference,) = compare([[11, 12, 13]], [1, 2, 3])
    assert difference.interval == pytest.approx((10 - 2.2670, 10 + 2.2670), abs=1e-3)
    assert difference.outcome == "higher"


def test_intervals_cover_the_truth_when_variances_and_seed_counts_differ():
    random = np.random.default_rng(0)
    intervals = [compare([random.normal(7, 5, 4)], random.normal(0, 1, 10))[0].interval for _ in range(400)]
    assert 0.91 < np.mean([low < 7 < high for low, high in intervals]) < 0.98  # pooled variances give 0.78


def test_holm_steps_down_in_order_and_never_falls():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]


@pytest.mark.parametrize(("sample", "baseline"), [([9], [1, 2]), ([8, 9], [1]), ([9, 9], [1, 1])])
def test_no_interval_without_spread_over_seeds(sample, baseline):
    (difference,) = compare([sample], baseline)
    assert (difference.interval, difference.p, difference.outcome) == (None, None, "inconclusive")


def test_arms_that_cannot_be_tested_do_not_enlarge_the_family():
    assert compare([[5], [4, 5, 6]], [1, 2, 3])[1] == compare([[4, 5, 6]], [1, 2, 3])[0]
