"""Writing an agent as an ONNX file."""

from importlib.util import find_spec

from twenty48.commands.agent import AgentSettings
from twenty48.core.errors import InputError
from twenty48.core.settings import FilePath, Text


class ExportSettings(AgentSettings):
    out: FilePath
    device: Text = "cpu"


def export(settings: ExportSettings) -> None:
    if not all(map(find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise InputError('this needs the export extra: pip install ".[export]" in a clone')
    if (out := settings.out).suffix != ".onnx" or out.is_dir() or not out.parent.is_dir():
        raise InputError(f"out={out}: give a file that ends in .onnx, in a folder that exists")
    agent = settings.load()
    from twenty48.networks.onnx_export import LEAST_AGREEMENT, agreements, exported
    from twenty48.storage.files import replacing

    shares = agreements(agent, model := exported(agent))
    found = " and ".join(f"{share:.1%} of {kind} boards" for kind, share in shares.items())
    if min(shares.values()) < LEAST_AGREEMENT:
        raise InputError(f"the export makes the agent's move on only {found}, so it was not written")
    with replacing(out) as scratch:
        scratch.write_bytes(model)
    print(f"Wrote {out} ({len(model) / 1e6:.1f} MB). It makes the agent's move on {found}.")
