"""Generated C programs, optimised by us and compared with GCC's unoptimised build.

Seeds take the targets in turn, and a program that fails is kept.
"""

import gc
import subprocess
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections import Counter
from itertools import count
from pathlib import Path

from lowerdeck.diagnostics import Error
from lowerdeck.plugins.building import Build
from lowerdeck.runtime.toolchain import TOOLCHAINS, toolchain
from lowerdeck.runtime.tools import find_tool
from random_c.program import generate

FLAGS = ("-w", "-ffp-contract=off", "-funsigned-char", "-I/usr/include/csmith")


def write_program(seed: int, source: Path, options: Namespace) -> None:
    if options.csmith is None:
        source.write_text(generate(seed))
    else:
        command = [find_tool(["csmith"], "csmith"), "--seed", str(seed), *options.csmith]
        subprocess.run([*command, "-o", source], cwd=source.parent, check=True)


def printed_by(command: list[str | Path], seconds: float) -> bytes | None:
    """None if it crashes or does not end."""
    try:
        return subprocess.run(command, capture_output=True, timeout=seconds, check=True).stdout
    except subprocess.SubprocessError:
        return None


def expected_of(source: Path) -> bytes | None:
    """None for a program that runs too long, as about a tenth of csmith's do."""
    toolchain().link([source], reference := source.with_name("reference"), FLAGS)
    return printed_by([reference], 0.3)


def fault_in(source: Path, expected: bytes, target: str, check: bool = False) -> str | None:
    build = Build(target, check=check, c_flags=[*FLAGS, "-fstrict-aliasing"])
    try:
        build.executable([source], program := source.with_name("program"))
    except Error as error:
        return error.cause
    printed = printed_by([*build.launcher(), program], 60)
    if printed is None:
        return "it crashes or hangs"
    return None if printed == expected else "it prints something else"


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--first", type=int, default=0, metavar="SEED")
    add("--count", type=int, default=2000, help="how many programs to compare")
    add("--target", action="append", choices=TOOLCHAINS, help="default: all three")
    add("--check", action="store_true", help="verify after each pass, and prove the allocation")
    add("--keep", type=Path, default=Path("failures"), metavar="FOLDER")
    add("--csmith", nargs="...", metavar="FLAG", help="use csmith, with the flags that follow")
    options = parser.parse_args()
    gc.set_threshold(500_000, 20, 50)
    targets, compared, failures = options.target or list(TOOLCHAINS), Counter[str](), 0
    for seed in count(options.first):
        if compared.total() == options.count:
            break
        target = targets[seed % len(targets)]
        with tempfile.TemporaryDirectory() as folder:
            write_program(seed, source := Path(folder, f"seed{seed}.c"), options)
            if (expected := expected_of(source)) is None:
                continue
            compared[target] += 1
            if fault := fault_in(source, expected, target, options.check):
                failures += 1
                options.keep.mkdir(parents=True, exist_ok=True)
                (kept := options.keep / source.name).write_bytes(source.read_bytes())
                print(f"{kept}, {target}: {fault}", flush=True)
        if compared.total() % 100 == 0 or compared.total() == options.count:
            print(f"{failures} of {compared.total()} fail, up to seed {seed}", flush=True)
    print(", ".join(f"{number} on {target}" for target, number in compared.items()))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
