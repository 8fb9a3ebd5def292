"""Generated programs, with GCC as the judge of what they must print."""

from pathlib import Path

from lowerdeck.diagnostics import Error
from lowerdeck.plugins.bisection import first_faulty_pass, outcome
from lowerdeck.plugins.building import Build
from lowerdeck.runtime.toolchain import toolchain

from .compilers import Peer
from .generator import generate
from .measuring import measure
from .programs import Program

_TIME_LIMIT = 20


def write_case(seed: int, folder: Path) -> Program:
    source = folder / f"seed{seed}.sy"
    text, stdin = generate(seed)
    source.write_text(text)
    source.with_suffix(".in").write_text(stdin)
    judged = measure(Peer("gcc", "-O0").compile(source, toolchain()), stdin.encode(), toolchain())
    source.with_suffix(".out").write_bytes(b"\n".join(judged.words))
    return Program(source)


def check(program: Program, target: str, *, verify: bool = False) -> str | None:
    """What is wrong with our optimised build of a program, if anything."""
    build, files = Build(target, check=verify), [str(program.source)]
    actual = outcome(build, files, program.input(), _TIME_LIMIT)
    if actual.split() == program.expected():
        return None
    expected = program.source.with_suffix(".out").read_bytes()
    try:
        culprit = first_faulty_pass(build, files, program.input(), expected, _TIME_LIMIT)
    except Error as error:
        return error.cause
    if culprit is None:
        return "the fault does not repeat"
    return f"first wrong after {culprit.step}, optional pass {culprit.number}: {culprit.symptom}"
