"""report.html in a real browser."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import twenty48
from tests.reports.made_up import STUDENT, compared, grid, write_arm, write_run, write_sweep
from twenty48.evaluation.baselines import GreedyAgent, RandomAgent
from twenty48.evaluation.games import play_games
from twenty48.evaluation.replay import median_game, replay_evaluation
from twenty48.evaluation.scores import write_games
from twenty48.game.boards import tile_values
from twenty48.game.settings import STANDARD
from twenty48.reports.web import replays
from twenty48.storage import record

NAME = "</script><img src=x onerror=alert(1)><a href='x'>%{y}</a>"
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def games():
    return play_games(GreedyAgent(), range(7))


@pytest.fixture(scope="module")
def runs(tmp_path_factory, games):
    """The greedy agent stands in for every model. One arm's games are another agent's."""
    root = tmp_path_factory.mktemp("runs")
    for exp, played in {
        "a": games,
        "b": play_games(GreedyAgent(), [50]),
        "c": play_games(RandomAgent(), [0]),
    }.items():
        for folder in write_arm(root, exp, [1000, 1200], baseline="a"):
            write_games(folder / record.GAMES, played)
            (folder / record.MODEL).touch()
    write_arm(root, NAME, [9000, 9100], settings=STUDENT, notes=NAME, question=NAME)
    write_run(root, "a", 2, None, status="running")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(replays, "load_agent", lambda *_, **__: GreedyAgent())
        twenty48.results(root).report(root, replay_seconds=600)
    return root


@pytest.fixture(scope="module")
def page(runs):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=FLAGS).new_page()
        page.set_default_timeout(600_000)  # a busy machine is no failure
        expect.set_options(timeout=120_000)
        page.events = []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happening: page.events.append(str(happening)))
        page.on("request", lambda request: page.events.append(request.url))
        page.goto((runs / "report.html").as_uri())
        yield page


@pytest.fixture
def quiet_page(page, runs):
    yield page
    assert page.events == [(runs / "report.html").as_uri()]


def test_the_verdict_comes_first_and_names_stay_text(quiet_page):
    page = quiet_page
    expect(page.locator("section").first).to_contain_text(f"{NAME} is higher")
    expect(page.locator("#table-unfinished")).to_contain_text("running")
    assert page.locator("img, a:not(figcaption a)").count() == 0
    assert page.locator("figure").count() == page.locator("figure:has(svg path)").count() > 10


def test_arms_can_be_toggled_and_points_hovered(quiet_page):
    page = quiet_page
    lines = page.locator("#chart-tiles [id*=arm]:visible")
    expect(lines).to_have_count(4)
    for label in "abc":
        page.get_by_label(label, exact=True).uncheck()
    expect(lines).to_have_count(1)
    assert lines.locator("title").text_content() == NAME


def test_the_player_steps_through_the_median_game(quiet_page, games):
    page = quiet_page
    replay = replay_evaluation(GreedyAgent(), STANDARD, games, median_game(games))
    end = len(replay.moves)

    def shows(move):
        expect(page.locator("#position")).to_contain_text(
            f"Move {move} of {end} · score {replay.scores[move]:,}"
        )
        cells = [int(text or 0) for text in page.locator("#board div").all_text_contents()]
        assert cells == tile_values(replay.boards[move]).ravel().tolist()

    for button, move in [("back", 0), ("next", 1), ("ending", end - 20), ("back", end - 21), ("start", 0)]:
        page.click(f"#{button}")
        shows(move)
    page.locator("#slider").fill(str(end - 2))
    shows(end - 2)
    texts = page.locator(".move output").all_text_contents()
    expected = list(GreedyAgent().decide(replay.boards[end - 2]).values())
    assert np.allclose(
        [0 if text == "illegal" else int(text[:-1]) / 100 for text in texts], expected, atol=0.01
    )
    page.click("#play")
    shows(end)
    page.select_option("#game", "b")
    expect(page.locator("#origin")).to_contain_text("game seed 50")


def test_what_cannot_be_replayed_is_explained(quiet_page):
    reasons = " ".join(quiet_page.locator(".skipped").all_text_contents())
    assert "No replay of c: played again here, the game does not end as games.csv says" in reasons
    assert "holds no model" in reasons


@pytest.fixture(scope="module")
def grid_of_64(tmp_path_factory):
    cells = grid(
        **{"ppo.learning_rate": [1e-4, 3e-4, 1e-3, 3e-3], "ppo.n_epochs": [1, 2, 4, 8], "model": "abcd"}
    )
    folder = write_sweep(
        tmp_path_factory.mktemp("grid"),
        cells,
        lambda cell: [3000 + 500 * cell["ppo.n_epochs"] + e for e in (0, 90)],
    )
    twenty48.results(folder).report(folder)
    return folder


CUT_OR_TINY = """() => [...document.querySelectorAll("figure svg text")].filter((text) => {
    const [box, frame] = [text, text.closest("svg")].map((each) => each.getBoundingClientRect());
    const isCut = box.right > frame.right + 2 || box.left < frame.left - 2;
    return box.height && (isCut || Math.max(box.height, box.width) < 9);
}).map((text) => text.textContent)"""


@pytest.mark.parametrize(("width", "height"), [(360, 700), (1280, 800)])
@pytest.mark.parametrize("study", ["runs", pytest.param("grid_of_64", marks=pytest.mark.soak)])
def test_the_page_is_readable_on_a_phone_and_a_desktop(page, request, study, width, height):
    page = page.context.browser.new_page(viewport={"width": width, "height": height})
    page.goto((request.getfixturevalue(study) / "report.html").as_uri())
    expect(page.locator("html")).to_have_js_property("scrollWidth", width)
    expect(page.locator("#verdict li").first).to_be_in_viewport()
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    verdicts = page.locator("td.higher").first.bounding_box()
    assert verdicts["x"] + verdicts["width"] <= width
    assert page.evaluate(CUT_OR_TINY) == []


def test_replays_stop_when_their_time_is_spent(runs, monkeypatch):
    monkeypatch.setattr(replays, "load_agent", lambda *_, **__: GreedyAgent())
    played, skipped = replays.median_replays({arm.label: arm for arm in compared([runs]).arms[1:]}, 1e-9)
    ((reason, labels),) = skipped.items()
    assert (played, labels) == ([], ["a", "b", "c"])
    assert "replay_seconds" in reason
