"""Fills the page's template."""

import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from twenty48.game.boards import MOVES
from twenty48.game.render import FRAME_COLOUR, TILE_COLOURS, ink_colour
from twenty48.reports.chart_types import Figure
from twenty48.reports.charts import drawn_arms
from twenty48.reports.comparison import Comparison
from twenty48.reports.documents import provenance, wandb_links
from twenty48.reports.drawing import svg_id
from twenty48.reports.methods import methods
from twenty48.reports.tables import Table
from twenty48.reports.verdict import VERDICTS, verdict
from twenty48.reports.web.replays import median_replays


def page_html(
    comparison: Comparison,
    tables: dict[str, Table],
    figures: dict[str, Figure],
    svgs: dict[str, str],
    replay_seconds: float,
) -> str:
    colours = drawn_arms(comparison)
    replays, skipped = median_replays([arm for arm in colours if arm.scores], replay_seconds)
    commands, machines = provenance(comparison)
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    return templates.get_template("page.html").render(
        comparison=comparison,
        verdict=verdict(comparison),
        tables=tables,
        figures=figures,
        switches=[(svg_id(arm.label), arm.label, colour) for arm, colour in colours.items()],
        replays=replays,
        skipped=skipped,
        commands=commands,
        machines=machines,
        links=wandb_links(comparison),
        moves=MOVES,
        frame=FRAME_COLOUR,
        tiles=[(colour, ink_colour(exponent)) for exponent, colour in enumerate(TILE_COLOURS)],
        drawings={name: _inline(svg, name) for name, svg in svgs.items()},
        verdicts=VERDICTS,
        methods=methods(comparison),
        data={"replays": replays, "arms": {svg_id(arm.label): arm.label for arm in colours}},
    )


def _inline(svg: str, name: str) -> str:
    """Without its preamble, and with ids that are its own in the page."""
    text = re.sub(r"(?s)\A.*?(?=<svg)|<metadata>.*?</metadata>", "", svg)
    return re.sub(r"<[^>]*>", lambda tag: re.sub(r' id="|url\(#|href="#', rf"\g<0>{name}-", tag[0]), text)
