"""Parts: networks, reward terms, learners and all else that a config names by Hydra's `_target_`."""

import inspect
import traceback
from annotationlib import Format
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, get_type_hints

from pydantic import ConfigDict, RootModel, create_model, model_validator

from twenty48.core.errors import InputError
from twenty48.core.names import dotted_path, names_our_part, stable_name
from twenty48.core.settings import Settings, dicts_in
from twenty48.core.sources import PACKAGE

TARGET = "_target_"

_HYDRA_FLAGS = ("_partial_", "_convert_", "_recursive_")  # the kind of part decides these


def is_shipped(factory: object) -> bool:
    """True for the parts in core/names.py."""
    path = f"{getattr(factory, '__module__', '')}.{getattr(factory, '__qualname__', '')}"
    return names_our_part(path) and imported(path) is factory


class Part(RootModel[dict[str, Any]]):
    """A config node with a `_target_`, whose other keys are its arguments. Reading one imports the target."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    # Keys that the learner reads, and that are not passed on.
    own_keys: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _checked(cls, node: Any) -> Any:
        if not isinstance(node, dict) or not isinstance(node.get(TARGET), str):
            raise ValueError(f"should have a {TARGET}, such as my_ideas.Name")
        if "_args_" in node:
            raise ValueError(f"_args_ is not supported: give each argument of {node[TARGET]} by its name")
        node = retarget(deepcopy(node), stable_name)
        if not callable(factory := imported(node[TARGET])):
            raise ValueError(f"{node[TARGET]} should be a class or a function")
        if not is_shipped(factory):
            return {key: value for key, value in node.items() if key not in _HYDRA_FLAGS}
        own = {key: node[key] for key in (TARGET, *cls.own_keys) if key in node}
        given = {key: value for key, value in node.items() if key not in (*own, *_HYDRA_FLAGS)}
        return own | _argument_types(factory).model_validate(given).model_dump(mode="json")

    def __getitem__(self, key: str) -> Any:
        return self.root[key]

    @property
    def target(self) -> str:
        return self.root[TARGET]

    @property
    def factory(self) -> Any:
        return imported(self.target)

    @property
    def arguments(self) -> dict[str, Any]:
        given = {key: value for key, value in self.root.items() if key not in (TARGET, *self.own_keys)}
        if nested := {key: value for key, value in given.items() if any(targets(value))}:
            from hydra.utils import instantiate  # slow to import, and seldom needed

            given |= instantiate(retarget(deepcopy(nested), dotted_path), _convert_="all")
        return given

    def function(self) -> Callable[..., Any]:
        """For parts that are called again and again: a function with its arguments, or a class's instance."""
        function = partial(self.factory, **self.arguments)
        return function() if isinstance(self.factory, type) else function

    def unused(self) -> Collection[str]:
        return ()

    def context(self) -> tuple[Any, ...]:
        """The other settings of its run on which `check` and `outputs` depend."""
        return ()

    def check(self, game: Any) -> None:
        """Try it out on the run's `Game`, and `expect` what its kind's contract says."""

    def outputs(self, game: Any) -> Any:
        """Numbers that it gives for fixed inputs, by which a change in it is noticed."""
        return []

    def expect(self, holds: object, expected: str, found: object) -> None:
        if not holds:
            raise InputError(f"{self.target} should {expected}, but gave {described(found)}")


def imported(target: str) -> Any:
    """The object with this dotted path or stable name."""
    first, *rest = dotted_path(target).split(".")
    if not rest or not all(name.isidentifier() for name in (first, *rest)):
        raise InputError(f"{target[:80]} should be a module and a name in it, such as my_ideas.Name")
    if first == "__main__":
        raise InputError(
            f"{target} lies in a script or a notebook, which jobs cannot import: move it to a file"
        )
    name = first
    with blaming(f"importing {target}"):
        try:
            found = import_module(name)
            for attribute in rest:
                name += f".{attribute}"
                is_submodule = isinstance(found, ModuleType) and not hasattr(found, attribute)
                found = import_module(name) if is_submodule else getattr(found, attribute)
        except ModuleNotFoundError as error:
            if error.name != name:
                raise
            parent, _, missing = name.rpartition(".")
            place = parent or "the working folder, beside --config-dir or among the installed packages"
            raise InputError(f"cannot import {target}: there is no {missing} in {place}") from None
    return found


def targets(tree: Any) -> Iterator[str]:
    """Every `_target_` in plain containers."""
    return (str(node[TARGET]) for node in dicts_in(tree) if TARGET in node)


def retarget(tree: Any, rename: Callable[[str], str]) -> Any:
    """Rename every `_target_` in place."""
    for node in dicts_in(tree):
        if TARGET in node:
            node[TARGET] = rename(str(node[TARGET]))
    return tree


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """Turn an error in a user's code into one line, with the place in that code."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        others = ("site-packages", "<frozen", ".pyx", str(PACKAGE), str(Path(inspect.__file__).parent))
        own = [frame for frame in frames if not any(other in frame.filename for other in others)]
        place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        if isinstance(error, SystemExit):
            parses = any(Path(frame.filename).stem == "argparse" for frame in frames)
            cause = "called parse_args()" if parses else "exited"
            raise InputError(f'{what} {cause}{place}: put that under if __name__ == "__main__"') from None
        message = " ".join(str(error).split())[:300]
        if "unexpected keyword argument" in message and not own:
            place = ". An arm's keys add to its group's, so give a part a file of its own in that group"
        raise InputError(f"{what} raised {type(error).__name__}: {message}{place}") from error


def parameter_names(function: Callable[..., Any]) -> list[str]:
    """Its annotations are not evaluated, because they may name what only a type checker imports."""
    return list(inspect.signature(function, annotation_format=Format.STRING).parameters)


def described(value: object) -> str:
    if isinstance(value, tuple | list) and 0 < len(value) <= 4:
        return f"({', '.join(map(described, value))})"
    if hasattr(value, "shape") and hasattr(value, "dtype"):
        return f"{type(value).__name__} of {value.dtype} {list(value.shape)}"
    return repr(value)[:80] if isinstance(value, int | float | str | None) else f"a {type(value).__name__}"


@cache
def _argument_types(factory: Callable[..., Any]) -> type[Settings]:
    hints = get_type_hints(factory.__init__ if inspect.isclass(factory) else factory, include_extras=True)
    fields: dict[str, Any] = {
        name: (hints[name], ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in inspect.signature(factory).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY
    }
    return create_model("Arguments", __base__=Settings, **fields)
