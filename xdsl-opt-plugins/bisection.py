"""Finding the first pass that changes what a program does.

The passes that an optimised build has and an unoptimised one lacks are optional. The search is for
the least n such that the build with only the first n of them behaves wrongly.
"""

from __future__ import annotations

import subprocess
import tempfile
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

from xdsl.passes import ModulePass

from ..diagnostics import Error
from ..runtime.toolchain import LinkerFlag, LinkerInput
from ..transforms.pipeline import single_passes
from .building import Build


@dataclass(frozen=True)
class PartialBuild(Build):
    """A build that leaves some of its optional passes out."""

    keeps: Callable[[int, ModulePass], bool] = lambda number, step: True
    """Given an optional pass and its number among those, from 1."""

    @staticmethod
    def of(build: Build, keeps: Callable[[int, ModulePass], bool]) -> PartialBuild:
        return PartialBuild(**{f.name: getattr(build, f.name) for f in fields(Build)}, keeps=keeps)

    def numbered(
        self, lowering: str = "", *, is_only_input: bool = False
    ) -> list[tuple[int, ModulePass]]:
        """The whole pipeline. A pass that is not optional has the number 0."""
        least = replace(self, optimize=False, insertions=())
        plain = Build.passes(least, lowering, is_only_input=is_only_input)
        names = {step.name for step in single_passes(plain)}
        whole = super().passes(lowering, is_only_input=is_only_input)
        steps, count = list(single_passes(whole)), 0
        return [(0 if step.name in names else (count := count + 1), step) for step in steps]

    def passes(self, lowering: str = "", *, is_only_input: bool = False) -> list[ModulePass]:
        steps = self.numbered(lowering, is_only_input=is_only_input)
        return [step for n, step in steps if not n or self.keeps(n, step)]


@dataclass(frozen=True)
class Culprit:
    number: int
    step: ModulePass
    before: list[ModulePass]
    """The pipeline up to it."""
    symptom: str


def outcome(build: Build, files: Sequence[LinkerInput], stdin: bytes, limit: float) -> bytes:
    """The output and then the exit status, as in the contest's `.out` files; or what went wrong."""
    with tempfile.TemporaryDirectory(prefix="lowerdeck-") as folder:
        program = Path(folder, "program")
        try:
            build.executable(files, program)
            command = [*build.launcher(), program]
            run = subprocess.run(command, input=stdin, capture_output=True, timeout=limit)
        except subprocess.TimeoutExpired:
            return b"no end after %g seconds" % limit
        except Exception as error:
            if not build.optimize:
                raise
            return f"no executable: {error or type(error).__name__}".encode(errors="replace")
    return run.stdout.removesuffix(b"\n") + b"\n%d\n" % run.returncode


def first_faulty_pass(
    build: Build,
    files: Sequence[LinkerInput],
    stdin: bytes = b"",
    expected: bytes | None = None,
    limit: float = 60,
    progress: Callable[[str], object] = lambda message: None,
) -> Culprit | None:
    """None if the optimised program does what is expected: by default, what it does at -O0."""
    sources = [file for file in files if not isinstance(file, LinkerFlag)]
    replace(build, optimize=True).check_insertions(sources)
    plain = outcome(replace(build, optimize=False, insertions=()), files, stdin, limit)
    if plain.startswith(b"no end after"):
        raise Error(f"the unoptimised program has {plain.decode()}; raise --timeout")
    if expected is not None and expected.split() != plain.split():
        raise Error(
            f"the program is wrong without optimisation too: {_difference(expected, plain)}"
        )
    whole = PartialBuild.of(replace(build, optimize=True), lambda number, step: True)
    steps = whole.numbered()
    count = max(number for number, _ in steps)
    outcomes: dict[int, bytes] = {}

    def is_wrong(last: int) -> bool:
        partial = replace(whole, keeps=lambda number, step: number <= last)
        outcomes[last] = outcome(partial, files, stdin, limit)
        progress(f"{last} of {count} passes: {'right' if outcomes[last] == plain else 'wrong'}")
        return outcomes[last] != plain

    if not is_wrong(count):
        return None
    number = bisect_left(range(count), True, key=is_wrong)
    if not number:
        raise Error("the fault is in the optimising mode of a pass that every build needs")
    position = [each for each, _ in steps].index(number)
    before = [step for _, step in steps[:position]]
    return Culprit(number, steps[position][1], before, _difference(plain, outcomes[number]))


def _difference(expected: bytes, actual: bytes) -> str:
    right, wrong = ([*each.splitlines(), b"the end"] for each in (expected, actual))
    pairs = enumerate(zip(right, wrong, strict=False), 1)
    line, pair = next(((n, pair) for n, pair in pairs if pair[0] != pair[1]), (1, (b"", b"")))
    wanted, got = (repr(each.decode(errors="replace")[:200]) for each in pair)
    return f"line {line} of the output and status is {got}, not {wanted}"
