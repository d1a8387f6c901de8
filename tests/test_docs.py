"""Runs the manual. Each page starts in an empty folder, and its blocks run in order.

A ``python`` block runs unless it is marked ``no-run``. In a shell block, each ``gpucluster``
command must parse, and runs if the page has made the file that it reads.
"""

import itertools
import re
import shlex
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from gpucluster.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:|#)([^)#]+)")


def commands(block, prompted):
    """The words of each command, up to a pipe or a redirection."""
    prompt = r"^\$ " if prompted else "^"
    pattern = prompt + r"(?:.*[|&] *)?(?:\S*/)?gpucluster +(.*)"
    for line in re.findall(pattern, block.replace("\\\n", " "), re.MULTILINE):
        words = shlex.split(line, comments=True)
        yield list(itertools.takewhile(lambda word: not re.match(r"\d?[|&;<>]", word), words))


def check_command(words):
    name, *arguments = words
    if not name.startswith("-") and "--help" not in arguments:
        parsed = typer.main.get_command(app).commands[name].make_context(name, arguments).params
        sources = parsed.get("graph") or parsed.get("image")
        if not sources or not all(Path(source).exists() for source in sources):
            return
    done = CliRunner().invoke(app, words, catch_exceptions=False)
    assert done.exit_code == 0, f"gpucluster {shlex.join(words)}\n{done.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    for module in ("matplotlib", "networkx", "pandas", "skimage", "sklearn"):
        pytest.importorskip(module)
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        if language == "python":
            padding = "\n" * text.count("\n", 0, block.start(2))  # tracebacks name the page's line
            exec(compile(padding + code, page, "exec"), names)
        elif language == "python no-run":
            compile(code, page, "exec")
        elif language in ("sh", "bash", "console"):
            for words in commands(code, prompted=language == "console"):
                check_command(words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = LINK.findall(BLOCK.sub("", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []
