"""Fills the page's template."""

import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from twenty48.game.boards import MOVES
from twenty48.game.render import FRAME_COLOUR, TILE_COLOURS, ink_colour
from twenty48.reports.comparison_charts import drawn_arms
from twenty48.reports.documents import Contents
from twenty48.reports.drawing import svg_id
from twenty48.reports.verdict import VERDICTS
from twenty48.reports.web.replays import median_replays


def page_html(contents: Contents, svgs: dict[str, str], replay_seconds: float) -> str:
    played = contents.labelled(
        lambda each: (arm for arm in drawn_arms(each) if arm.finished and arm.settings)
    )
    replays, skipped = median_replays(played, replay_seconds)
    loader = FileSystemLoader(Path(__file__).parent)
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    return templates.get_template("page.html").render(
        vars(contents),
        switches=[(svg_id(label), label, colour) for label, colour in contents.colours.items()],
        replays=replays,
        skipped=skipped,
        moves=MOVES,
        frame=FRAME_COLOUR,
        tiles=[(colour, ink_colour(exponent)) for exponent, colour in enumerate(TILE_COLOURS)],
        drawings={name: _inline(svg, name) for name, svg in svgs.items()},
        verdicts=VERDICTS,
        data={"replays": replays, "arms": {svg_id(label): label for label in contents.colours}},
    )


def _inline(svg: str, name: str) -> str:
    """Without its preamble, and with ids that are its own in the page."""
    text = re.sub(r"(?s)\A.*?(?=<svg)|<metadata>.*?</metadata>", "", svg)
    return re.sub(r"<[^>]*>", lambda tag: re.sub(r' id="|url\(#|href="#', rf"\g<0>{name}-", tag[0]), text)
