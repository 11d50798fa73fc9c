"""The code that a run uses: the digests of its files, the answers of the user's parts, and a copy."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from twenty48.core.answers import Answers, Question, fixed_boards, repeatable_answers
from twenty48.core.parts import Part, blaming, is_shipped
from twenty48.core.sources import digest, source_digests, sources
from twenty48.evaluation.loading import agent_outputs, is_url
from twenty48.game.settings import STANDARD
from twenty48.learners.settings import RunConfig
from twenty48.runs.keys import agent_choices, leaves
from twenty48.storage.files import replacing
from twenty48.storage.record import Snapshot


def take_snapshot(config: RunConfig, targets: Iterable[str], known: dict[str, Answers]) -> Snapshot:
    """`known` collects the answers, so that a sweep asks each part once."""
    questions = dict(_questions(config))
    for name in questions.keys() - known.keys():
        with blaming(name.partition("#")[0]):
            known[name] = repeatable_answers(questions[name])
    return Snapshot(sources=source_digests(targets), answers={name: known[name] for name in questions})


def _questions(config: RunConfig) -> Iterator[tuple[str, Question]]:
    """Our own parts read nothing but their arguments, so their source says all."""
    other_game = [] if config.game == STANDARD else [repr(config.game)]
    for _, leaf in leaves(config):
        if isinstance(leaf, Part) and not is_shipped(leaf.factory):
            name = f"{leaf.target}#{digest(type(leaf).__name__, leaf.root, *leaf.context(), *other_game)}"
            yield name, partial(leaf.outputs, config.game)
    for choice in agent_choices(config):
        if is_url(choice.agent):
            # On small tiles, because macroxue's server takes minutes to build its tables for large ones.
            yield str(choice.agent), partial(agent_outputs, choice.load(config.game), fixed_boards(largest=8))


def copy_users_source(targets: Iterable[str], folder: Path) -> None:
    """As it was read for the digests."""
    for name, source in sources(targets).items():
        if source.users_text is not None:
            depth = name.count(".") + (source.path.stem == "__init__")
            path = folder / source.path.relative_to(source.path.parents[depth])
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as scratch:
                scratch.write_bytes(source.users_text)
