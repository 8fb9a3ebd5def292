"""Running a test's `RUN` lines as lit would, but keeping what they would give to FileCheck.

The shell does all the parsing: FileCheck's names are functions there, which store their input.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ...diagnostics import Error, Place
from ...runtime.tools import find_tool, running

_RUN = re.compile(r"^([ \t]*[^\w\s]*[ \t]*)RUN:(.*)", re.M)
_CHECKER = re.compile(r"(?<![\w./-])(?:FileCheck|filecheck)(?:-\d+)?(?![\w./-])")
_PRELUDE = """
set -o pipefail
not() { if [ "$1" = --crash ]; then shift; fi; ! "$@"; }
keep() {
  local stem="$LOWERDECK_KEPT/$(ls "$LOWERDECK_KEPT" | wc -l)"
  printf '%s\\0' "$@" > "$stem.words"
  cat > "$stem.input"
}
"""


@dataclass(frozen=True)
class Output:
    """What one use of FileCheck was given."""

    line: int
    """That of its `RUN`."""
    command: list[str]
    text: str
    prefixes: list[str]
    matches_full_lines: bool
    keeps_whitespace: bool


def _flag_parser() -> ArgumentParser:
    parser = ArgumentParser("FileCheck", add_help=False, allow_abbrev=False)
    for name in ("check-prefix", "check-prefixes"):
        parser.add_argument(f"-{name}", f"--{name}", dest="prefixes", action="append")
    parser.add_argument("-input-file", "--input-file")
    for name in ("match-full-lines", "strict-whitespace"):
        parser.add_argument(f"-{name}", f"--{name}", action="store_true")
    return parser


class Script:
    """`text` stands in for the file at `path`, in a folder that has links to its neighbours."""

    def __init__(self, path: Path, text: str, substitutions: Mapping[str, str]) -> None:
        first = _RUN.search(text)
        if first is None:
            raise Error("this test has no RUN line", Place(str(path)))
        self.comment = first[1].strip()
        """What starts a comment."""
        self._path, self._text, self._substitutions = path, text, substitutions
        self._folder = tempfile.TemporaryDirectory(prefix="lowerdeck-")
        self.root = Path(self._folder.name)
        self._copy = self.root / "source" / path.name
        self.paths = [str(self._copy.parent), str(self.root), str(path.resolve().parent)]
        """Those that another run would not print."""
        search_path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
        self._environment = {**os.environ, "PATH": search_path}

    def __enter__(self) -> Self:
        self._copy.parent.mkdir()
        for neighbour in self._path.resolve().parent.iterdir():
            if neighbour.name != self._path.name:
                self._copy.with_name(neighbour.name).symlink_to(neighbour)
        self._copy.write_bytes(self._text.encode(errors="surrogateescape"))
        return self

    def __exit__(self, *exception: object) -> None:
        self._folder.cleanup()

    def _commands(self) -> Iterator[tuple[int, str]]:
        line, command = 0, ""
        for match in _RUN.finditer(self._text):
            line = line if command else self._text.count("\n", 0, match.start()) + 1
            command += match[2].strip()
            if command.endswith("\\"):
                command = command[:-1] + " "
            else:
                yield line, self._substituted(command)
                command = ""
        if command:
            raise Error("this RUN line goes on, but no other follows", self._place(line))

    def _substituted(self, command: str) -> str:
        for name, text in self._substitutions.items():
            command = command.replace(name, text)
        folder = self._path.resolve().parent
        paths = {"s": self._copy, "S": folder, "p": folder, "t": self.root / "t", "T": self.root}
        words = {key: shlex.quote(str(path)) for key, path in paths.items()} | {"%": "%"}
        return re.sub(r"%([sSptT%])", lambda match: words[match[1]], command)

    def _place(self, line: int) -> Place:
        return Place(str(self._path), line, 1, self._text.split("\n")[line - 1].rstrip())

    def run(self) -> list[Output]:
        outputs: list[Output] = []
        for line, command in self._commands():
            kept = Path(tempfile.mkdtemp(dir=self.root))
            self._execute(line, command, kept)
            for words in sorted(kept.glob("*.words"), key=lambda path: int(path.stem)):
                outputs += self._output(line, words)
        if not outputs:
            raise Error("no RUN line gives this file to FileCheck", Place(str(self._path)))
        return outputs

    def _execute(self, line: int, command: str, kept: Path) -> None:
        names = set(_CHECKER.findall(command))
        functions = "".join(f'{name}() {{ keep {name} "$@"; }}\n' for name in names)
        with running(
            [find_tool(("bash",), "bash"), "-c", _PRELUDE + functions + command],
            cwd=self.root,
            env={**self._environment, "LOWERDECK_KEPT": str(kept)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        ) as shell:
            _, messages = shell.communicate()
        if shell.returncode:
            cause = f"this command exits with {shell.returncode}"
            raise Error(self._with_messages(cause, messages), self._place(line))

    def _with_messages(self, cause: str, messages: bytes) -> str:
        said = messages.decode(errors="replace").replace(str(self._copy), str(self._path)).rstrip()
        return f"{cause}:\n{said[:4000]}" if said else cause

    def _output(self, line: int, words: Path) -> Iterator[Output]:
        command = os.fsdecode(words.read_bytes()).split("\0")[:-1]
        if str(self._copy) not in command:
            return  # Its checks are in another file.
        flags, _ = _flag_parser().parse_known_args(command[1:])
        source = self.root / flags.input_file if flags.input_file else words.with_suffix(".input")
        text = source.read_bytes().decode(errors="surrogateescape")
        if not text.strip():
            raise Error("this command prints nothing to check", self._place(line))
        prefixes: list[str] = [*",".join(flags.prefixes or ["CHECK"]).split(",")]
        yield Output(line, command, text, prefixes, flags.match_full_lines, flags.strict_whitespace)

    def confirm(self, outputs: list[Output]) -> None:
        """Have the real FileCheck read the checks."""
        for output in outputs:
            name, *flags = output.command
            tools = (shutil.which(n, path=self._environment["PATH"]) for n in (name, f"{name}-22"))
            if (tool := next(filter(None, tools), None)) is None:
                continue
            data = output.text.encode(errors="surrogateescape")
            result = subprocess.run([tool, *flags], input=data, capture_output=True, cwd=self.root)
            if result.returncode:
                cause = f"{name} does not accept the checks that this command's output gives"
                raise Error(self._with_messages(cause, result.stderr), self._place(output.line))
