"""Write an agent as one ONNX file: `python -m twenty48.export agent=student out=student.onnx`."""

from twenty48.commands.cli import command
from twenty48.commands.export import ExportSettings, export

if __name__ == "__main__":
    command("export", ExportSettings, export)
