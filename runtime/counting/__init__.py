"""Counting the instructions that a program executes, with a plugin for QEMU."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..cache import cached
from ..toolchain import Toolchain, toolchain
from ..tools import find_tool

_SOURCE = Path(__file__).with_name("icount.c")
_REPORT = re.compile(rb"insns (\d+) timed (\d+)\n\Z")


@dataclass(frozen=True)
class Counts:
    whole: int
    timed: int
    """Between the program's calls `close(-101)` and `close(-102)`."""


def counting_launcher(tools: Toolchain) -> list[str]:
    """What goes before an executable, also on its own CPU, to have it counted."""
    qemu = tools.launcher() or [find_tool([f"qemu-{tools.cpu}"], "qemu-user")]
    return [*qemu, "-plugin", str(_plugin())]


def counts_in(stderr: bytes) -> Counts | None:
    """None if the program did not come to its end."""
    report = _REPORT.search(stderr[-100:])
    return report and Counts(int(report[1]), int(report[2]))


@cache
def _plugin() -> Path:
    def build(folder: Path) -> None:
        toolchain().link([_SOURCE], folder / "icount.so", ["-O2", "-shared", "-fPIC"])

    return cached("icount", [_SOURCE.read_bytes()], build) / "icount.so"
