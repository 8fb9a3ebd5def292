"""Linking a file that has a `main`, and running it under QEMU."""

from __future__ import annotations

import os
import resource
import shutil
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from subprocess import TimeoutExpired
from tempfile import TemporaryDirectory, TemporaryFile

from ...diagnostics import Error
from ...runtime.counting import counting_launcher, counts_in
from ...runtime.toolchain import LinkerFlag, Toolchain
from ...runtime.tools import run_tool, running

_MOST_OUTPUT = 1 << 28
"""A miscompiled program may print for ever."""
_LEEWAY, _LEAST_SECONDS = 20, 5
"""How much longer than the base the new program may take."""


@dataclass(frozen=True)
class Execution:
    executed: tuple[int | None, int | None]
    """Instructions, on each side that came to its end."""
    difference: str | None
    """None if the outputs and the exit statuses agree."""
    varies: bool = False
    """The base does not agree even with itself, as when it prints the time."""


@dataclass(frozen=True)
class _Outcome:
    output: bytes
    ending: str
    executed: int | None
    seconds: float

    def difference_from(self, base: _Outcome) -> str | None:
        if self.ending != base.ending:
            return f"the base {base.ending}, and the new {self.ending}"
        pairs = zip_longest(base.output.split(b"\n"), self.output.split(b"\n"))
        for number, (old, new) in enumerate(pairs, 1):
            if old != new:
                return f"line {number} was {_shown(old)}, and is now {_shown(new)}"
        return None


def _shown(line: bytes | None) -> str:
    return "missing" if line is None else repr(line[:80].decode(errors="replace"))


def link(main: Path, others: Sequence[Path], tools: Toolchain) -> Path:
    """The program takes what it needs from the other objects, as from a library."""
    program, library = main.with_suffix(""), main.with_suffix(".a")
    if others:
        run_tool([tools.binary_tool("ar"), "rcsT", library, *others])
    inputs = [main, *([library] if others else ()), LinkerFlag("-latomic")]
    # What the linker warns of is mostly the static link itself.
    tools.link(inputs, program, ["-static", "-Wl,--no-warnings"])
    return program


def execute(base: Path, new: Path, stdin: Path | None, tools: Toolchain, limit: float) -> Execution:
    old = _run(base, stdin, tools, limit)
    if old.executed is None:
        raise Error(f"the base program {old.ending}")
    ours = _run(new, stdin, tools, min(limit, _LEAST_SECONDS + _LEEWAY * old.seconds))
    difference = ours.difference_from(old)
    may_vary = difference is not None and ours.executed is not None
    varies = may_vary and _run(base, stdin, tools, limit).difference_from(old) is not None
    return Execution((old.executed, ours.executed), difference, varies)


def _run(program: Path, stdin: Path | None, tools: Toolchain, limit: float) -> _Outcome:
    """Each side has the same name and environment, on which the C library's start depends."""
    command = [*counting_launcher(tools), "./program"]
    settings = {name: value for name, value in os.environ.items() if name.startswith("QEMU_")}
    started = time.monotonic()
    with (
        TemporaryDirectory(prefix="lowerdeck-") as folder,
        open(stdin or os.devnull, "rb") as source,
        TemporaryFile() as output,
        TemporaryFile() as said,
    ):
        shutil.copy(program, Path(folder, "program"))
        streams = {"stdin": source, "stdout": output, "stderr": said}
        with running(command, cwd=folder, env=settings, process_group=0, **streams) as child:
            with suppress(OSError):  # It may be over already.
                resource.prlimit(child.pid, resource.RLIMIT_FSIZE, (_MOST_OUTPUT, _MOST_OUTPUT))
                resource.prlimit(child.pid, resource.RLIMIT_CORE, (0, 0))
            try:
                status = child.wait(limit)
            except TimeoutExpired:
                return _Outcome(b"", f"ran for more than {limit:.0f} seconds", None, limit)
        if status < 0:
            return _Outcome(b"", f"was killed: {signal.strsignal(-status)}", None, 0)
        output.seek(0)
        said.seek(0)
        if (counts := counts_in(messages := said.read())) is None:
            raise Error(f"QEMU gave no count:\n{messages[-400:].decode(errors='replace')}")
        seconds = time.monotonic() - started
        return _Outcome(output.read(), f"exited with {status}", counts.whole, seconds)
