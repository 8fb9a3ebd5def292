"""Runs the examples in the README and the docs.

A page's examples share one empty folder that holds a copy of `examples/`, and run in order:

- a block after `<!-- file: NAME -->` is written to that file;
- in a `console` block, each `$ ` line runs in bash, and the lines under it must appear in its
  output, in order. `...` stands for anything. A command must succeed unless an error is shown;
- a `python` block runs as a script of its own.

`<!-- needs: TOOL ... -->` names the outside tools that a page uses. Other blocks are not run.
"""

import re
import runpy
import shutil
import sys

import pytest
from support import ROOT, need, run

BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\s*)?^```(\w*)\n(.*?)^```$", re.M | re.S)
PAGES = [
    path
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    if re.search(r"^```(console|python)$", path.read_text(), re.M)
]


def check_session(block, folder):
    for step in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.M)[1:]:
        command, *expected = step.splitlines()
        script = f"set -o pipefail; exec 2>&1; {command}"
        result = run("bash", "-c", script, cwd=folder, check=False)
        shows_error = any("error" in line for line in expected)
        assert result.returncode == 0 or shows_error, f"{command}\n{result.stdout}"
        output, position = " ".join(result.stdout.split()), 0
        for piece in (piece for line in expected for piece in line.split("...")):
            piece = " ".join(piece.split())
            position = output.find(piece, position)
            assert position >= 0, f"{command}\ndoes not print {piece!r}:\n{result.stdout}"
            position += len(piece)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_examples_run(page, tmp_path):
    text = page.read_text()
    for tools in re.findall(r"<!-- needs: (.*?) -->", text):
        need(*tools.split())
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for name, language, block in BLOCK.findall(text):
        if name:
            (tmp_path / name).write_text(block)
        elif language == "console":
            check_session(block, tmp_path)
        elif language == "python":
            (tmp_path / "example.py").write_text(block)
            run(sys.executable, "example.py", cwd=tmp_path)


def test_a_wrong_example_is_caught(tmp_path):
    with pytest.raises(AssertionError):
        check_session("$ echo one two\ntwo\none\n", tmp_path)


def test_the_reference_is_current():
    for path, text in runpy.run_path(str(ROOT / "docs/reference/generate.py"))["pages"]().items():
        assert path.read_text() == text, "run `make docs`"


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
