"""`kinlearn export`."""

from pathlib import Path

from kinlearn.cli import terminal
from kinlearn.cli.files import check_graph_output
from kinlearn.persistence.archive import load
from kinlearn.persistence.atomic import is_stream, replacing
from kinlearn.tables.notes import listed


def run(path: Path, output: Path | None) -> None:
    """Write a saved model as an ONNX graph, and say what that takes and gives."""
    try:
        from kinlearn.onnx import export
    except ImportError as error:
        raise ValueError(str(error)) from error

    output = output or Path(f"{path.stem}.onnx")
    check_graph_output(output, path)
    exported = export(load(path))
    with replacing(output) as file:
        file.write(exported.SerializeToString())
    inputs = [[each.name, each.doc_string] for each in exported.graph.input]
    lines = terminal.table_lines([["input", "holds"], *inputs], text_last=True)
    lines.append(f"Outputs: {listed([each.name for each in exported.graph.output])}.")
    say = terminal.remark if is_stream(output) else terminal.say
    for line in [*lines, f"Saved {output}."]:
        say(line)
