"""Runs the examples of a page of Markdown.

They share one empty folder that holds a copy of `examples/`, and run in order:

- a block after `<!-- file: NAME -->` is written to that file;
- in a `console` block, each `$ ` line runs in bash, and the lines under it must appear in its
  output, in order. `...` stands for anything. A command must succeed unless an error is shown;
- a `python` block runs as a script of its own.

`<!-- needs: TOOL ... -->` names the outside tools that a page uses. Other blocks are not run.
"""

import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from . import need, run

_BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\s*)?^```(\w*)\n(.*?)^```$", re.M | re.S)


@dataclass(frozen=True)
class Page:
    path: Path
    examples: Path
    """The folder that the page knows as `examples/`."""

    def blocks(self):
        """The file name, language and text of each block that is written or run."""
        return [
            (name, language, text)
            for name, language, text in _BLOCK.findall(self.path.read_text())
            if name or language in ("console", "python")
        ]

    def inputs(self):
        """The contents of the files of `examples/` that its blocks mention."""
        text = "".join(text for _, _, text in self.blocks())
        files = self.examples.iterdir()
        return {(file.name, file.read_bytes()) for file in files if file.stem in text}

    def repeats(self, other):
        """Whether running `other` runs all of this page, in the same order on the same files."""
        theirs = iter(other.blocks())
        return all(block in theirs for block in self.blocks()) and self.inputs() <= other.inputs()

    def run(self, folder):
        for tools in re.findall(r"<!-- needs: (.*?) -->", self.path.read_text()):
            need(*tools.split())
        shutil.copytree(self.examples, folder / "examples")
        for name, language, text in self.blocks():
            if name:
                (folder / name).write_text(text)
            elif language == "console":
                check_session(text, folder)
            else:
                (folder / "example.py").write_text(text)
                run(sys.executable, "example.py", cwd=folder)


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
