"""The manual's code runs, its links lead somewhere, and so do the example scripts."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from kinlearn.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
SHELL_BLOCK = re.compile(r"^```sh\n(.*?)^```", re.MULTILINE | re.DOTALL)
LOCAL_LINK = re.compile(r"\]\((?!\w+:)([^)#\s]+)")


def named(paths):
    return [pytest.param(path, id=str(path.relative_to(ROOT))) for path in paths]


def commands(page):
    """The arguments of each line of a shell block that starts with `kinlearn`."""
    lines = "".join(SHELL_BLOCK.findall(page.read_text("utf8"))).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("kinlearn ")]


@pytest.fixture
def scratch_checkout(tmp_path, monkeypatch):
    """A working directory in which code finds examples/, and may write what it likes."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("scratch_checkout")
@pytest.mark.parametrize(
    "page", named(p for p in PAGES if PYTHON_BLOCK.search(p.read_text("utf8")))
)
def test_code_runs(page):
    text, namespace = page.read_text("utf8"), {"__name__": "__main__"}
    for block in PYTHON_BLOCK.finditer(text):
        # Blank lines in front make a traceback give the line of the page.
        source = "\n" * text.count("\n", 0, block.start(1)) + block[1]
        exec(compile(source, page, "exec"), namespace)


@pytest.mark.usefixtures("scratch_checkout")
@pytest.mark.parametrize("page", named(filter(commands, [*PAGES, ROOT / "examples/README.md"])))
def test_commands_run(page):
    for arguments in commands(page):
        hurry = ["--time-limit=1"] if arguments[0] in ("train", "compare") else []
        assert main([*arguments, *hurry]) == 0, arguments


@pytest.mark.parametrize("page", named(PAGES))
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf8"), flags=re.DOTALL)
    assert [link for link in LOCAL_LINK.findall(prose) if not (page.parent / link).exists()] == []


@pytest.mark.usefixtures("scratch_checkout")
@pytest.mark.parametrize("script", named(sorted(ROOT.glob("examples/*.py"))))
def test_example_runs(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out
