"""One W&B run, open for writing. Its folder is the record, so what is lost on the way can be sent again."""

import os
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from twenty48.storage.upload import Upload, write_upload

DEFAULT_PROJECT = "twenty48"
_AGENTS_VARIABLES = ("WANDB_RUN_ID", "WANDB_SWEEP_ID", "WANDB_SWEEP_PARAM_PATH")
_LONGEST = {"name": 128, "group": 128, "job_type": 64}
_TIMEOUTS = {"init_timeout": 20, "finish_timeout": 60}  # seconds
_VARIABLES = {key: f"WANDB_{key.upper()}" for key in ("name", "job_type", "notes", "dir", *_TIMEOUTS)}
_VARIABLES["group"] = "WANDB_RUN_GROUP"
_RECEIPT = "upload"  # the last thing that a session writes into the summary


def take_agents_run() -> dict[str, str]:
    """The variables that name one W&B run. Left in the environment, they would merge all runs into it."""
    return {name: os.environ.pop(name) for name in _AGENTS_VARIABLES if name in os.environ}


def wandb_mode(requested: str) -> str:
    """`auto` is online only for a user who is logged in. Finding that out needs no network."""
    if requested != "auto":
        return requested
    mode = _client_settings().mode  # from WANDB_MODE, or from `wandb offline`
    return "offline" if mode == "online" and not is_logged_in() else mode


def is_logged_in() -> bool:
    from wandb.sdk.lib import wbauth

    settings = _client_settings()
    return bool(
        settings.api_key or settings.identity_token_file or wbauth.read_netrc_auth(host=settings.base_url)
    )


def _client_settings() -> Any:
    """Read without `wandb.setup`, which would start W&B's service before its mode is known."""
    from wandb.sdk import wandb_setup

    os.environ.setdefault("WANDB_SILENT", "true")
    os.environ["WANDB_ERROR_REPORTING"] = "false"  # or the client posts usage metrics, even when offline
    return wandb_setup.singleton().settings


def _end_client() -> None:
    """The next session then reads W&B's variables anew, and finds its run's id free."""
    import wandb

    with suppress(SystemExit):  # which is how W&B reports that its service has crashed
        wandb.teardown()
    os.environ.pop("WANDB_SERVICE", None)  # a parent's service may be online


def destination(project: str | None, entity: str | None) -> dict[str, Any]:
    """The keys, or else W&B's own variables."""
    return {
        "project": project or os.environ.get("WANDB_PROJECT"),
        "entity": entity or os.environ.get("WANDB_ENTITY"),
    }


class Session:
    """`options` are those of `wandb.init`. W&B's own variables go before them."""

    def __init__(
        self, folder: Path, upload: Upload, mode: str, resume: Any = "allow", **options: Any
    ) -> None:
        import wandb

        self._folder, self._upload, self.is_online = folder, upload, mode == "online"
        self._record(
            **destination(upload.project, upload.entity),
            is_sent=False,
            tried_online=upload.tried_online or self.is_online,
            wanted=upload.wanted or mode != "disabled",
        )
        for key, longest in _LONGEST.items():
            options[key] = options[key][:longest]
        _end_client()
        settings = _client_settings()
        settings.mode = mode  # of the whole client, and not only of this run
        self.run = wandb.init(
            id=upload.id,
            project=self._upload.project or settings.project or DEFAULT_PROJECT,
            entity=self._upload.entity,
            resume=resume if self.is_online else None,
            reinit="create_new",
            settings=wandb.Settings(console="off", finish_timeout_raises=True, **_unless_set(_TIMEOUTS)),
            **_unless_set(options),
        )
        if self.is_online:
            self._record(project=self.run.project, entity=self.run.entity, url=self.run.url)

    def close(self, succeeded: bool = True) -> bool:
        """True if the server has everything. The client does not tell, so the server is asked."""
        receipt, path = secrets.token_hex(4), f"{self.run.entity}/{self.run.project}/{self.run.id}"
        try:
            self.run.summary[_RECEIPT] = receipt
            self.run.finish(exit_code=0 if succeeded else 1)
            if self.is_online:
                self._record(is_sent=_has_arrived(path, receipt))
        finally:
            _end_client()
        return self._upload.is_sent

    def _record(self, **changes: Any) -> None:
        self._upload = self._upload.updated(**changes)
        write_upload(self._folder, self._upload)


def _unless_set(options: dict[str, Any]) -> dict[str, Any]:
    """Without those that the user has set by W&B's variables."""
    return {key: value for key, value in options.items() if _VARIABLES.get(key, "") not in os.environ}


def _has_arrived(path: str, receipt: str) -> bool:
    import wandb

    for seconds in (0, 1, 2):
        time.sleep(seconds)
        if wandb.Api(timeout=10).run(path).summary_metrics.get(_RECEIPT) == receipt:
            return True
    return False
