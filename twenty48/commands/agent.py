"""The keys with which a command chooses its agent."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from twenty48.core.settings import Modules, Settings, Text
from twenty48.core.trust import trusting
from twenty48.search.settings import Depth

if TYPE_CHECKING:
    from twenty48.evaluation.agent import Agent


class AgentSettings(Settings):
    agent: Text | dict[str, Any]
    depth: Depth | None = None
    game: dict[str, Any] = {}  # noqa: RUF012 (changes to the agent's own)
    device: Text
    trusted: Modules
    config_dirs: list[Path] = []  # noqa: RUF012 (pydantic copies defaults)

    def find(self) -> Any:
        from twenty48.evaluation.loading import find_agent

        return find_agent(self.agent, self.config_dirs)

    def load(self, **options: Any) -> Agent:
        from twenty48.evaluation.loading import load_agent
        from twenty48.networks.devices import check_device

        check_device(self.device)
        with trusting(self.trusted):
            return load_agent(self.find(), self.game, depth=self.depth, device=self.device, **options)
