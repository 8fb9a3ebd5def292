"""The llc program: running it, and asking it which passes it has."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from functools import cache
from io import StringIO
from itertools import pairwise
from pathlib import Path
from shutil import which

from ...diagnostics import Error
from ...runtime.tools import find_tool, run_tool

_CRASH_REPORT = re.compile(r"\n(?:PLEASE submit a bug report|Stack dump)")
_RUNNING = re.compile(r"Running pass ('.*' on function '.*')")
_LISTING = re.compile(
    r"^(?:# After .*\n)?# Machine code for .*\n(?:.*\n)*?# End machine .*\n+", re.M
)
_COMPLAINT = re.compile(r"\n\*\*\* Bad machine code: (.*)\n(?:(?!LLVM ERROR).+\n)*")

_MACHINE_PRINTER = "machineinstr-printer"
_PRINTERS = (_MACHINE_PRINTER, "print-function", "print-module")
_UNANCHORED = {"slotindexes", "livevars", "regallocscoringpass", "stack-frame-layout"}
_UNANCHORED |= {"machineverifier", *_PRINTERS}
"""These change no code, and llc runs them without regard to where it starts and stops."""


@dataclass(frozen=True)
class Passes:
    """The names of llc's passes in their order, without its analyses."""

    on_ir: tuple[str, ...]
    on_mir: tuple[str, ...]


@dataclass(frozen=True)
class Llc:
    path: str
    flags: tuple[str, ...]
    """The user's, which every run is given."""

    @staticmethod
    def find(path: str | None, flags: Sequence[str]) -> Llc:
        return Llc(path or find_tool(("llc-22", "llc"), "llvm-22"), tuple(flags))

    def command(self, defaults: Sequence[str], flags: Sequence[str]) -> list[str]:
        """The user's flags override `defaults`."""
        return [self.path, *defaults, *self.flags, "-o=-", *flags]

    def passes(self, triple: str | None, *flags: str) -> Passes:
        defaults = [f"-mtriple={triple}"] if triple else []
        return _passes(tuple(self.command(defaults, flags)))

    def sibling(self, name: str) -> str:
        """Another tool of the same LLVM, such as `opt`."""
        beside = Path(which(self.path) or self.path).resolve().with_name(name)
        return find_tool((f"{name}-22", name) if not beside.exists() else (str(beside),), "llvm-22")


def run_llc(command: Sequence[str], stdin: bytes) -> bytes:
    """When llc gives up, it lists the function, asks for a bug report and dumps its stack."""
    try:
        return run_tool([command[0], "-disable-symbolication", *command[1:]], stdin)
    except Error as error:
        message, *dump = _CRASH_REPORT.split(error.cause, maxsplit=1)
        if message.endswith(":") and (doing := _RUNNING.findall("".join(dump))):
            message += f" it crashed in the pass {doing[-1]}"
        raise Error(_without_repeats(_LISTING.sub("", message))) from None


def _without_repeats(message: str) -> str:
    """One wrong pattern makes the machine verifier say the same thing of each of its rewrites."""
    first: dict[str, re.Match[str]] = {}
    return _COMPLAINT.sub(
        lambda found: found[0] if first.setdefault(found[1], found) is found else "", message
    )


@cache
def _passes(command: tuple[str, ...]) -> Passes:
    """Asked to print after all passes, llc puts a printer after each that is no analysis."""
    with redirect_stderr(StringIO()) as said:
        run_llc(
            [*command, "-filetype=asm", "-x=ir", "-print-after-all", "-debug-pass=Arguments"], b""
        )
    listing = re.search(r"^Pass Arguments: (.*)", said.getvalue(), re.M)
    words = [word.removeprefix("-") for word in listing[1].split()] if listing else []
    on_ir: list[str] = []
    on_mir: list[str] = []
    for name, following in pairwise(words):
        if following in _PRINTERS and name not in _UNANCHORED and not name.endswith("-printer"):
            is_machine_pass = on_mir or following == _MACHINE_PRINTER or name == "machine-outliner"
            (on_mir if is_machine_pass else on_ir).append(name)
    return Passes(tuple(on_ir), tuple(on_mir))
