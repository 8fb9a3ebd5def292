"""Runs assembly: CPU time on the host, exact instruction counts under QEMU for another CPU."""

from __future__ import annotations

import re
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lowerdeck.diagnostics import Error
from lowerdeck.runtime import sysy
from lowerdeck.runtime.cache import cached
from lowerdeck.runtime.counting import Counts, counting_launcher, counts_in
from lowerdeck.runtime.toolchain import Toolchain

_HERE = Path(__file__).parent
_SUPPORT = (sysy.SOURCE, _HERE / "stopwatch.c")
_WRAP = "-Wl,--wrap=_sysy_starttime,--wrap=_sysy_stoptime"
_CLOCKED = re.compile(rb"nanoseconds (?P<timed>-?\d+) whole (?P<whole>\d+)")
_TIME_LIMIT = 600


@dataclass(frozen=True)
class Run:
    words: list[bytes]
    """The output split at white space, and then the exit status."""
    cost: int
    """Nanoseconds or instructions in the timed part, or in all of a program that times nothing."""


def measure(
    assembly: bytes, stdin: bytes, tools: Toolchain, *, repeat: int = 1, reuse: bool = False
) -> Run:
    """Link and run. Of several runs on the host the fastest counts.

    With `reuse`, the same assembly is never run twice on the same input.
    """

    def record(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            executable = link(assembly, tools, Path(scratch))
            runs = [
                execute(executable, stdin, tools) for _ in range(repeat if tools.is_host else 1)
            ]
        (folder / "run").write_bytes(b" ".join([b"%d" % min(r.cost for r in runs), *runs[0].words]))

    with tempfile.TemporaryDirectory() as name:
        if reuse:
            key = [assembly, stdin, tools.cpu, str(repeat if tools.is_host else 1)]
            folder = cached("measurement", key, record)
        else:
            record(folder := Path(name))
        cost, *words = (folder / "run").read_bytes().split()
    return Run(words, int(cost))


def link(assembly: bytes, tools: Toolchain, folder: Path) -> Path:
    (folder / "program.s").write_bytes(assembly)
    tools.link([folder / "program.s", *_support_objects(tools)], folder / "program", [_WRAP])
    return folder / "program"


def execute(executable: Path, stdin: bytes, tools: Toolchain, limit: float = _TIME_LIMIT) -> Run:
    launcher = [] if tools.is_host else counting_launcher(tools)
    try:
        result = subprocess.run(
            [*launcher, executable], input=stdin, capture_output=True, timeout=limit, check=False
        )
    except subprocess.TimeoutExpired:
        raise Error(f"the program ran for more than {limit} seconds") from None
    counts = _clocked(result.stderr) if tools.is_host else counts_in(result.stderr)
    if result.returncode < 0 or counts is None:
        raise Error(f"the program crashed with status {result.returncode}")
    words = [*result.stdout.split(), b"%d" % result.returncode]
    return Run(words, counts.timed if counts.timed > 0 else counts.whole)


def _clocked(stderr: bytes) -> Counts | None:
    report = _CLOCKED.search(stderr)
    return report and Counts(int(report["whole"]), int(report["timed"]))


@cache
def _support_objects(tools: Toolchain) -> list[Path]:
    def build(folder: Path) -> None:
        for source in _SUPPORT:
            tools.link([source], folder / f"{source.stem}.o", ["-O2", "-c"])

    key = [tools.cpu, *(source.read_bytes() for source in _SUPPORT)]
    return sorted(cached("stopwatch", key, build).glob("*.o"))
