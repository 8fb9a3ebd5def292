"""C programs, built by us and by the host's GCC."""

import subprocess
from pathlib import Path

from lowerdeck.plugins.building import Build
from lowerdeck.runtime.cache import cached

from . import need, run
from .native import tools_for

PORTABLE = ("-ffp-contract=off", "-funsigned-char")
"""With these, a program prints the same on every CPU."""
CSMITH_HEADERS = "/usr/include/csmith"
CSMITH_FLAGS = (*PORTABLE, f"-I{CSMITH_HEADERS}")


def by_gcc(source, folder, flags=PORTABLE, timeout=60):
    need("gcc")
    run("gcc", "-w", "-O1", *flags, source, "-lm", "-latomic", "-o", folder / "reference")
    return run(folder / "reference", timeout=timeout).stdout


def by_us(sources, folder, target, optimize, flags=PORTABLE, check=True):
    need("clang-22")
    tools = tools_for(target)
    Build(target, optimize, check, flags).executable(sources, folder / "program")
    return run(*tools.launcher(), folder / "program", timeout=120).stdout


def csmith_program(seed, *options):
    """The source for a seed, and what it prints; None for one that runs too long."""
    need("csmith", CSMITH_HEADERS)

    def generate(folder):
        run("csmith", "--seed", seed, *options, "-o", "random.c", cwd=folder)
        try:
            printed = by_gcc(folder / "random.c", folder, CSMITH_FLAGS, timeout=1)
            (folder / "expected").write_text(printed)
        except subprocess.TimeoutExpired:
            pass
        (folder / "reference").unlink()

    version = run("csmith", "--version", cwd=Path(CSMITH_HEADERS)).stdout
    folder = cached("csmith", [version, str(seed), *options], generate)
    expected = folder / "expected"
    return (folder / "random.c", expected.read_text()) if expected.exists() else None
