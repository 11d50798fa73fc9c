import itertools

import numpy as np
import pytest
from scipy import stats

from experiments.verdicts import simulate
from twenty48.statistics import factorial, robust, sequential
from twenty48.statistics.contrasts import contrast, games_covariance, holm, mean_of
from twenty48.statistics.verdicts import Rule, Sample, against_baseline, judge


def compare(samples, baseline, **rule):
    arms = [
        each if isinstance(each, Sample) else Sample(np.array(each, float)) for each in (baseline, *samples)
    ]
    return judge(dict(enumerate(arms)), [*against_baseline(range(len(arms)), 0).values()], Rule(**rule))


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


def test_seeds_share_only_the_luck_that_their_games_show():
    games = np.random.default_rng(0).normal(2500, 1200, (3, 10_000))
    alike, apart = (mean_of(each.mean(axis=1), games_covariance(each)) for each in (games[[0, 0, 0]], games))
    assert contrast([alike], {0: 1}).error == pytest.approx(stats.sem(games[0]))
    assert apart.shared < 0.02 * alike.shared


def test_seeds_that_play_alike_are_told_to_play_more_games():
    def judged(games):
        covariance = np.full((6, 6), 1200**2 / games)
        return compare([Sample(np.full(6, 2600.0), covariance)], Sample(np.full(6, 2500.0), covariance))[0]

    few = judged(100)
    assert few.is_open and few.seeds_needed == 6
    assert judged(100 * few.times_the_games).verdict == "higher"


def test_a_verdict_passes_its_level_on_to_later_looks():
    baseline = np.resize([-1.0, 1.0], 6)
    near, far, level = baseline + 1.9, baseline[:4] + 50, baseline
    found = compare([near, far, far, far], baseline, looks=(4, 6))[0]
    assert (found.verdict, found.seeds) == ("higher", 6)
    assert compare([near, level, level, level], baseline, looks=(4, 6))[0].verdict == "inconclusive"


def test_no_later_look_takes_a_verdict_back():
    (found,) = compare([[50, 51, 52, -150]], [0, 1, 2, 1], looks=(3, 4))
    assert (found.verdict, found.value, found.seeds) == ("higher", 50, 3)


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
    assert robust.probability_of_improvement([30, 33], [10, 11], better=-1) == 0


@pytest.mark.parametrize("scores", ["Stuck or learning", "Mostly luck", "Shared luck"])
@pytest.mark.parametrize(
    "name",
    [
        "10 equal arms, 2 seeds",
        "5 arms, 3 of them far lower, 4 to 8 seeds",
        "5 arms, 2 of them at the margin, 4 to 12 seeds",
        "2x2x2 grid, one large effect, 3 seeds",
    ],
)
def test_at_most_one_study_in_twenty_has_a_false_verdict(name, scores):
    """A short form of experiments/verdicts."""
    assert simulate.simulate(simulate.STUDIES[name], simulate.SCORES[scores], 400).false <= 0.05


def test_independent_seeds_have_the_power_of_welchs_test():
    found = simulate.simulate(
        simulate.POWER["10 seeds, 1.5 spreads apart"], simulate.SCORES["Mostly luck"], 400
    )
    assert found.welch > 0.85 and found.right > found.welch - 0.03


def test_the_simulation_catches_looking_again_without_a_plan(monkeypatch):
    monkeypatch.setattr(sequential, "spend", lambda counts, level: (0.05,) * len(counts))
    assert simulate.simulate(simulate.Study([1, 1], 3, 20), simulate.Scores(), 400).false > 0.1


def test_the_simulation_catches_luck_that_is_shared_and_left_out(monkeypatch):
    monkeypatch.setattr(simulate, "games_covariance", lambda games: None)
    assert simulate.simulate(simulate.Study([1, 1], 10), simulate.SCORES["Shared luck"], 100).false > 0.5


def test_planned_seeds_take_far_fewer_runs_for_the_same_power():
    planned, fixed = (simulate.simulate(each, simulate.Scores(), 40) for each in simulate.SAVINGS.values())
    assert min(planned.right, fixed.right) > 0.95 and planned.runs < 0.6 * fixed.runs
