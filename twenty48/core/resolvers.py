"""The interpolation that conf/ uses. `import twenty48` registers it, so any Hydra app can compose it."""

from omegaconf import DictConfig, OmegaConf


def register() -> None:
    OmegaConf.register_new_resolver("twenty48.choice", _choice, replace=True)


def _choice(group: str, *, _root_: DictConfig) -> str:
    """The option that a config group has. Hydra's node is in the tree while composing, and apart in a job."""
    for key in (f"${{hydra.runtime.choices.{group}}}", f"${{hydra:runtime.choices.{group}}}"):
        probe = OmegaConf.create({"choice": key}, parent=_root_)
        if choice := OmegaConf.select(probe, "choice", throw_on_resolution_failure=False):
            return choice.rpartition("/")[2]
    return "default"
