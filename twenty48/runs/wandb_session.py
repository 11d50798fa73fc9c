"""One W&B run, open for writing. Its folder is the record, so what is lost on the way can be sent again."""

import os
import secrets
import time
from pathlib import Path
from typing import Any

from twenty48.storage.upload import Upload, write_upload

DEFAULT_PROJECT = "twenty48"
_AGENTS_VARIABLES = ("WANDB_RUN_ID", "WANDB_SWEEP_ID", "WANDB_SWEEP_PARAM_PATH")
_VARIABLES = {"name": "NAME", "group": "RUN_GROUP", "job_type": "JOB_TYPE", "notes": "NOTES", "dir": "DIR"}
_LONGEST = {"name": 128, "group": 128, "job_type": 64}
_SETTINGS = {"init_timeout": 20, "finish_timeout": 60}  # seconds
_RECEIPT = "upload"  # the last thing that a session writes into the summary


def take_agents_run() -> dict[str, str]:
    """The variables that name one W&B run. Left in the environment, they would merge all runs into it."""
    return {name: os.environ.pop(name) for name in _AGENTS_VARIABLES if name in os.environ}


def wandb_mode(requested: str) -> str:
    """Online only for a user who is logged in. Finding that out needs no network and asks no question."""
    os.environ.setdefault("WANDB_SILENT", "true")
    if requested != "auto":
        return requested
    import wandb

    mode = os.environ.get("WANDB_MODE") or wandb.setup().settings.mode  # as after `wandb offline`
    return mode if mode != "online" or is_logged_in() else "offline"


def is_logged_in() -> bool:
    os.environ.setdefault("WANDB_SILENT", "true")
    import wandb
    from wandb.sdk.lib import wbauth

    settings = wandb.setup().settings
    return bool(
        settings.api_key or settings.identity_token_file or wbauth.read_netrc_auth(host=settings.base_url)
    )


def destination(project: str | None, entity: str | None) -> dict[str, Any]:
    """The keys, or else W&B's own variables."""
    return {
        "project": project or os.environ.get("WANDB_PROJECT"),
        "entity": entity or os.environ.get("WANDB_ENTITY"),
    }


class Session:
    """`options` are those of `wandb.init`. W&B's own variables go before them."""

    def __init__(
        self, folder: Path, upload: Upload, mode: str, resume: str = "allow", **options: Any
    ) -> None:
        import wandb

        self._folder, self.is_online = folder, mode == "online"
        self._upload = upload.model_copy(update=destination(upload.project, upload.entity))
        self._note(
            is_sent=False,
            tried_online=upload.tried_online or self.is_online,
            wanted=upload.wanted or mode != "disabled",
        )
        options = {
            key: value[: _LONGEST[key]] if key in _LONGEST else value
            for key, value in options.items()
            if f"WANDB_{_VARIABLES.get(key)}" not in os.environ
        }
        settings: Any = {
            key: each for key, each in _SETTINGS.items() if f"WANDB_{key.upper()}" not in os.environ
        }
        self.run = wandb.init(
            id=upload.id,
            project=self._upload.project or wandb.setup().settings.project or DEFAULT_PROJECT,
            entity=self._upload.entity,
            resume=resume if self.is_online else None,  # type: ignore[arg-type]
            reinit="create_new",
            mode=mode,  # type: ignore[arg-type]
            settings=wandb.Settings(console="off", finish_timeout_raises=True, **settings),
            **options,
        )
        if self.is_online:
            self._note(project=self.run.project, entity=self.run.entity, url=self.run.url)

    def close(self, succeeded: bool = True) -> bool:
        """True if the server has everything. The client does not tell, so the server is asked."""
        import wandb

        receipt, path = secrets.token_hex(4), f"{self.run.entity}/{self.run.project}/{self.run.id}"
        self.run.summary[_RECEIPT] = receipt
        self.run.finish(exit_code=0 if succeeded else 1)
        for wait in (0, 1, 2) if self.is_online else ():
            time.sleep(wait)
            if wandb.Api(timeout=10).run(path).summary_metrics.get(_RECEIPT) == receipt:
                self._note(is_sent=True)
                return True
        return False

    def _note(self, **changes: Any) -> None:
        self._upload = self._upload.model_copy(update=changes)
        write_upload(self._folder, self._upload)
