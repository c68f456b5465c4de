"""The manual's code runs and prints what it shows, its links lead somewhere, and examples run."""

import re
import runpy
import shlex
import shutil
from difflib import SequenceMatcher
from pathlib import Path

import pytest

from kinlearn.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# A block of Python or of commands, and the output that is shown after it, if any.
BLOCK = re.compile(
    r"^```(python|sh)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL
)
LOCAL_LINK = re.compile(r"\]\((?!\w+:)([^)#\s]+)")


def named(paths):
    return [pytest.param(path, id=str(path.relative_to(ROOT))) for path in paths]


def run_commands(script):
    for line in script.splitlines():
        if line.startswith("kinlearn "):
            assert main(shlex.split(line, comments=True)[1:]) == 0, line


def assert_shows(shown, printed):
    """Another processor may move a figure or reorder a ranking, so most of the words must match."""
    wanted, found = (sorted(re.sub(r"\d+", "0", text).split()) for text in (shown, printed))
    matches = SequenceMatcher(None, wanted, found, autojunk=False).get_matching_blocks()
    assert sum(match.size for match in matches) >= 0.7 * len(wanted) > 0, printed


@pytest.fixture
def scratch_checkout(tmp_path, monkeypatch):
    """A working directory in which code finds examples/, and may write what it likes."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("scratch_checkout")
@pytest.mark.parametrize("page", named([*PAGES, ROOT / "examples/README.md"]))
def test_code_runs_and_prints_what_is_shown(page, capsys):
    text, namespace = page.read_text("utf8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, code, shown = block.groups()
        if language == "sh":
            run_commands(code)
        else:
            # Blank lines in front make a traceback give the line of the page.
            exec(
                compile("\n" * text.count("\n", 0, block.start(2)) + code, page, "exec"), namespace
            )
        printed = capsys.readouterr().out
        if shown is not None:
            assert_shows(shown, printed)


@pytest.mark.parametrize("page", named(PAGES))
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf8"), flags=re.DOTALL)
    assert [link for link in LOCAL_LINK.findall(prose) if not (page.parent / link).exists()] == []


@pytest.mark.usefixtures("scratch_checkout")
@pytest.mark.parametrize("script", named(sorted(ROOT.glob("examples/*.py"))))
def test_example_runs(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out
