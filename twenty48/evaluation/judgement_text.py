"""A judge's findings, as text."""

from collections.abc import Mapping
from itertools import batched
from typing import Any

from twenty48.game.boards import MOVES
from twenty48.game.render import board_text
from twenty48.storage.judgement import Judgement, Mistake

_BOARDS_ACROSS, _BOARD_WIDTH = 3, 32


def judged_metrics(summary: Mapping[str, Any], judgement: Judgement) -> str:
    unit = "points" if judgement.in_points else "in the judge's own units"
    lines = []
    if best := judgement.best_score:
        share, error = summary["perfect_share"], judgement.score_error
        noise = "" if error is None else f" (standard error {error / best:.2%})"
        lines.append(
            f"Share of perfect play: {share:.2%}{noise}, or {share * best:,.2f} of {best:,.2f} points"
        )
    lines.append(
        f"Best moves: {summary['best_move_share']:.1%}. Regret of a game: {summary['regret']:,.1f} {unit}"
    )
    return "\n".join(lines)


def describe_judgement(summary: Mapping[str, Any], judgement: Judgement) -> str:
    """The metrics, a table of the stages, and the worst moves."""
    lines = [judged_metrics(summary, judgement)]
    lines += ["", f"{'Largest tile':>12}{'Moves':>12}{'Best moves':>12}{'Regret':>12}"]
    lines += [
        f"{each.tile:>12}{each.moves:>12,}{each.best_moves / each.moves:>12.1%}{each.regret:>12,.1f}"
        for each in judgement.stages
    ]
    if judgement.worst:
        lines += ["", "The worst moves, and their regrets:"]
    for mistakes in batched(judgement.worst, _BOARDS_ACROSS, strict=False):
        rows = zip(*map(_lines, mistakes), strict=True)
        lines += ["", *("".join(part.ljust(_BOARD_WIDTH) for part in row).rstrip() for row in rows)]
    return "\n".join(lines)


def _lines(mistake: Mistake) -> list[str]:
    return [
        *board_text(mistake.board).splitlines(),
        f"{MOVES[mistake.played].lower()}, not {MOVES[mistake.best].lower()}: {mistake.regret:,.1f}",
        f"seed={mistake.seed} moves={mistake.moves_before}",
    ]
