import numpy as np
import pytest
import torch

import twenty48
from tests import reference
from tests.commands import job, plan, train
from twenty48.core.errors import InputError
from twenty48.data.labelling import collect, label
from twenty48.game.batch import tile_sums
from twenty48.learners.base import checked_config
from twenty48.learners.distill.learner import DistillLearner
from twenty48.learners.distill.losses import as_batch, losses, policy_targets, value_targets
from twenty48.storage import record
from twenty48.storage.files import read_arrays

TINY = ["+exp=student", "network=afterstate_tiny", "eval.times=1"]


@pytest.fixture(scope="module")
def trained(outputs):
    return train(outputs, *TINY)


def learner(outputs, *overrides):
    planned = job(outputs, *overrides)
    return DistillLearner(checked_config(planned.values), planned.folder)


def test_a_student_learns_and_reports_play_agreement_and_calibration(outputs):
    # The smoke teacher's moves are too noisy to learn from so few rows.
    trained = train(
        outputs, *TINY, "steps=40k", "distill.teacher.agent=corner", "+distill.data.main.source.set.steps=20k"
    )
    result, rows = record.read_result(trained), record.read_metrics(trained)
    assert result.steps == rows[-1]["global_step"] == 40_000 and result.score_mean > 4000
    assert len([row for row in rows if "play/score" in row and "heldout/agreement" in row]) == 2
    for boards in ("heldout", "own"):
        found = result.summary[boards]
        assert found["agreement"] > 0.6 and 0 < found["ece"] < 0.2 and found["nll"] < 1
        assert sum(phase["boards"] for phase in found["phases"].values()) == found["boards"]
    assert result.summary["latency_ms"] > 0


def test_a_search_uses_the_value_head_and_the_policy(trained, monkeypatch):
    boards, greedy = reference.playable_boards(30, largest=8), twenty48.load(trained)
    value, kinds = greedy.student.value_function(), set()
    close = float(np.median(np.diff(np.sort(greedy.preferences(boards)))[:, -1]))  # its logits are flat
    monkeypatch.setattr("twenty48.learners.distill.guided._CLOSE", close)

    def expectimax(afterstate, depth):
        if not depth:
            return value(afterstate[None])[0]
        return sum(
            chance
            * max(
                (25 + expectimax(after, depth - 1) for after, _ in reference.legal_slides(board).values()),
                default=0,
            )
            for board, chance in reference.spawns(afterstate)
        )

    for depth in (1, 2):
        found = twenty48.load(trained, depth=depth).preferences(boards)
        for board, values, logits in zip(boards, found, greedy.preferences(boards), strict=True):
            moves, slides = zip(*reference.legal_slides(board).items(), strict=True)
            behind = logits[[*moves]].max() - logits[[*moves]]
            plies = depth - 1 if (behind < close).sum() > 1 else 0
            searched = np.array([25 + expectimax(after, plies) for after, _ in slides], float)
            by_policy = searched[behind.argmin()] * np.exp(-0.003 * behind)
            expected = np.where(behind < close, np.sqrt(searched * by_policy), by_policy)
            np.testing.assert_allclose(values[[*moves]], expected, rtol=1e-5)
            kinds |= {*zip([plies] * 4, behind < close, strict=False)}
    assert {(0, False), (1, True)} <= kinds


def test_value_ranking_adds_the_policys_loss_on_the_values(outputs, trained):
    each = learner(outputs, *TINY)
    rows, loss = each.mix.rows(0, 64), each.loss
    each.student.net.layers[-1].weight.data[1] = each.student.net.layers[-1].bias.data[1] = 0  # no correction
    batch = as_batch(each.student, rows, loss)
    plain, ranked = (
        losses(each.student, batch, loss.model_copy(update={"value_ranking": w})) for w in (0, 2)
    )
    torch.testing.assert_close(ranked["value_loss"] - plain["value_loss"], 2 * plain["policy_loss"])


def test_a_student_takes_its_teachers_objective_and_refuses_a_mix_of_two(outputs, trained):
    assert twenty48.load(trained, depth=2).objective.model_dump() == {
        "move_reward": 25,
        "downgrade_from": 16384,
    }
    points = train(outputs, "+exp=labels", "labels.teacher.agent=corner", "labels.teacher.depth=1")
    with pytest.raises(InputError, match="25 in DAgger's teacher"):
        learner(outputs, *TINY, f"distill.data.main.source={points}", "distill.dagger.share=0.3")
    with pytest.raises(InputError, match="differ in move_reward"):
        learner(outputs, *TINY, f"+distill.data.other={{source: {points}, weight: 1}}")


def test_accumulated_parts_give_the_whole_batchs_gradient(outputs, trained):
    whole, in_parts = (learner(outputs, *TINY, f"distill.micro_batch={size}") for size in (256, 100))
    whole.advance(), in_parts.advance()
    torch.testing.assert_close(*([p.grad for p in each.student.parameters()] for each in (whole, in_parts)))


def test_a_run_can_start_from_anothers_weights(outputs, trained):
    table = learner(outputs, *TINY, f"start_from={trained}").student.net.first.weight
    np.testing.assert_array_equal(
        table.detach(), read_arrays(trained / record.MODEL, "model")[0]["net.first.weight"]
    )


def test_the_rate_warms_up_and_falls_to_its_final_share(outputs):
    reflex = learner(outputs, "+exp=reflex", "distill.warmup_steps=1000")
    rates = [reflex.learning_rate(*at) / 5e-4 for at in [(499, 0), (1000, 0), (9000, 0.5), (9000, 1)]]
    assert rates == pytest.approx([0.5, 1, 0.515, 0.03], abs=1e-3)


def test_dagger_fills_its_share_of_each_batch_with_the_students_boards(outputs, trained):
    dagger = learner(outputs, "+exp=dagger", "network=afterstate_tiny")
    while not dagger.finished:
        dagger.advance()
    own_batches = (dagger.steps - dagger.position) / int(0.3 * 256)
    assert dagger.dagger.rounds == 3 and own_batches == 9  # of 16, from 40% on
    assert np.isnan(dagger.dagger.rows.returns).all()


def test_dagger_labels_no_more_rows_than_it_keeps(outputs, trained, monkeypatch):
    each = learner(outputs, *TINY, "distill.dagger.share=0.3", "distill.dagger.capacity=50")
    sizes = []
    monkeypatch.setattr(
        "twenty48.learners.distill.dagger.label", lambda teacher, rows, **_: sizes.append(rows.size) or rows
    )
    each.dagger.play_round(each.agent, each.teacher)
    assert sizes == [50]


def test_crowded_starts_add_the_students_hard_boards_to_dagger_with_the_teachers_labels(outputs, trained):
    def first_round(*words):
        each = learner(outputs, *TINY, "distill.dagger.share=0.3", "distill.dagger.games=8", *words)
        each.dagger.play_round(each.agent, each.teacher)
        return each.dagger.rows, each.teacher

    plain, _ = first_round()
    rows, teacher = first_round(
        *(f"distill.dagger.crowded.{w}" for w in ("starts=200", "moves=4", "focus=50"))
    )
    assert 8 * 200 < rows.size - plain.size <= 2 * 8 * 200
    assert len(np.unique(rows.boards, axis=0)) > plain.size  # boards that the games never met
    large = [np.bitwise_count(tile_sums(each.boards) // 256).mean() for each in (rows, plain)]
    assert large[0] > large[1] + 0.2
    np.testing.assert_array_equal(rows.values, label(teacher, rows).values)
    with pytest.raises(InputError, match="5,120,000 rows a round"):
        first_round("distill.dagger.crowded.starts=10k")


@pytest.mark.parametrize("network", ["afterstate_tiny", "transformer_tiny"])
def test_bf16_gives_nearly_the_float32_loss(outputs, trained, network):
    def loss(precision):
        each = learner(outputs, "+exp=student", f"network={network}", f"distill.precision={precision}")
        each.advance()
        return each.advance()["train/policy_loss"]

    rounded, exact = loss("bf16"), loss("float32")
    assert rounded != exact and rounded == pytest.approx(exact, rel=0.02)


@pytest.mark.parametrize("network", ["afterstate_tiny", "conv"])
def test_compile_acts_on_any_networks_training_and_not_on_its_play(outputs, trained, monkeypatch, network):
    calls = []
    monkeypatch.setattr(torch, "compile", lambda forward: lambda boards: calls.append(1) or forward(boards))
    each = learner(outputs, "+exp=student", f"network={network}", "distill.compile=true")
    each.agent.act(each.held_out.boards)
    assert not calls
    each.advance()
    assert calls


def test_only_an_earlier_run_may_have_additive_values(outputs, trained):
    with pytest.raises(InputError, match="relative_values is gone"):
        learner(outputs, *TINY, "+distill.relative_values=false")


def test_a_nan_loss_fails_the_run(outputs, trained):
    folder = train(outputs, *TINY, "distill.learning_rate=1e30", status="failed")
    assert "NaN" in record.read_result(folder).error


def test_a_policy_teaches_at_once_with_its_probabilities(outputs):
    words = [
        "distill.teacher.agent=ppo",
        "distill.data.main.source.make=[+exp=labels_deep,budget=smoke,labels.games_per_shard=2]",
        "distill.checks.games=1",
        "distill.checks.own_games=1",
    ]
    each = learner(outputs, *TINY, *words)
    rows = each.mix.rows(0, 200)
    expected = twenty48.load("ppo").probabilities(rows.boards, twenty48.legal_moves(rows.boards))
    np.testing.assert_allclose(policy_targets(rows, rows.values, each.loss), expected, atol=2e-3)
    assert expected.max(axis=1).min() < 0.9 and record.read_result(train(outputs, *TINY, *words)).score_mean


def test_a_relabelled_return_stays_with_the_move_that_earned_it(outputs):
    rows, _ = collect(twenty48.load("greedy"), np.arange(2), lambda boards: np.ones(len(boards), bool))
    again = label(twenty48.load("corner"), rows)
    loss = plan(outputs, "+exp=reflex").config.distill.loss
    assert (again.moves != rows.moves).any()
    np.testing.assert_array_equal(value_targets(again, loss), value_targets(rows, loss))


def test_reflex_is_the_published_recipe(outputs):
    second = plan(outputs, "+exp=reflex", "budget=full", "seed=3")
    first = second.needs["start_from",]
    stages = [(round(each.config.steps, -6), each.config.distill.learning_rate) for each in (first, second)]
    assert stages == [(49_000_000, 8e-4), (212_000_000, 5e-4)] and first.config.seed == 3
    assert first.config.network == second.config.network and second.config.distill.precision == "bf16"
    assert second.config.distill.first_sample == first.config.steps
    small = learner(outputs, "+exp=reflex_first_stage")
    assert [group["weight_decay"] for group in small.optimiser.param_groups] == [0.05]
    assert small.student.net.published and 0.8 < small.student.net.exponents.std() < 1.2
    changed = plan(outputs, "+exp=reflex", "optimiser=soap").needs["start_from",]
    assert changed.config.optimiser.target.endswith("soap")


@pytest.mark.parametrize(
    "words", ["network=afterstate_tiny", "network=transformer_tiny distill.symmetry=augment"]
)
def test_a_student_learns_plays_and_searches_its_runs_game(outputs, words):
    words = ["+exp=student", "game=2x3", "game.four_chance=1", "distill.dagger.share=0.3", *words.split()]
    words += ["steps=1024", "distill.teacher.agent=corner", "distill.teacher.depth=1"]
    each = learner(outputs, *words)
    while not each.finished:
        each.advance()
    assert each.dagger.rows.boards.shape[1:] == (2, 3) and not (each.dagger.rows.boards == 1).any()
    agent = twenty48.load(train(outputs, *words), depth=2)
    assert (
        agent.game == each.config.game
        and np.isfinite(agent.preferences(each.held_out.boards)).any(axis=1).all()
    )
