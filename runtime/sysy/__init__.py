"""The library that SysY programs link with."""

from pathlib import Path

from ..cache import cached
from ..toolchain import Toolchain
from ..tools import run_tool

SOURCE = Path(__file__).with_name("sysy.c")
_FLAGS = ("-O2", "-fPIC", "-fno-semantic-interposition", "-c")


def library(tools: Toolchain) -> Path:
    """The object file for a CPU, built on first use."""
    compiler = tools.compiler()

    def build(folder: Path) -> None:
        run_tool([compiler, *_FLAGS, SOURCE, "-o", folder / "sysy.o"])

    return cached("sysy", [tools.cpu, compiler, *_FLAGS, SOURCE.read_bytes()], build) / "sysy.o"
