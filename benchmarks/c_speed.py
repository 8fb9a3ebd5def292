"""C programs: executed instructions beside `gcc -O2`, and compile time beside `clang -O2`.

Instructions are counted under QEMU, for the whole process. Compilers are timed as whole
processes, in user and system time.
"""

import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from statistics import geometric_mean

from contest.measuring import measure
from contest.processes import usage_of
from lowerdeck.diagnostics import Error
from lowerdeck.runtime.toolchain import TOOLCHAINS, Toolchain, toolchain
from lowerdeck.runtime.tools import find_tool
from rich.console import Console
from rich.table import Table

FLAGS = ("-O2", "-w", "-DSTBI_NO_SIMD", "-DXXH_VECTOR=0", "-ffp-contract=off", "-funsigned-char")


def compile_(command: list[str], source: Path) -> tuple[bytes, float]:
    """The assembly, and the seconds that it took."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "program.s")
        usage = usage_of([*command, *FLAGS, "-S", source, "-o", output])
        return output.read_bytes(), usage.seconds


def ours(tools: Toolchain) -> list[str]:
    return [str(Path(sys.executable).with_name("lowerdeck")), "build", "--target", tools.cpu]


def instructions(sources: list[Path], tools: Toolchain, march: str | None) -> Table:
    flags = [f"-march={march}"] if march else []
    table = Table("program", "lowerdeck", "gcc -O2", "ratio", title=f"instructions, {tools.cpu}")
    ratios: list[float] = []
    for source in sources:
        own, peer = (
            measure(compile_([*command, *flags], source)[0], b"", tools, reuse=True)
            for command in (ours(tools), [tools.compiler()])
        )
        if own.words != peer.words:
            raise Error(f"{source} does not print what GCC's build prints")
        ratios.append(own.cost / peer.cost)
        table.add_row(source.stem, f"{own.cost:,}", f"{peer.cost:,}", f"{ratios[-1]:.2f}")
    table.add_row("geometric mean", "", "", f"{geometric_mean(ratios):.2f}")
    return table


def compile_times(sources: list[Path], tools: Toolchain) -> Table:
    table = Table("file", "lowerdeck, s", "clang, s", "ratio", title=f"compiling, {tools.cpu}")
    clang = [find_tool(["clang-22", "clang"], "clang"), f"--target={tools.triple}"]
    for source in sources:
        own, peer = (compile_(command, source)[1] for command in (ours(tools), clang))
        table.add_row(source.name, f"{own:.1f}", f"{peer:.2f}", f"{own / peer:.1f}")
    return table


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("programs", nargs="*", type=Path, help="whole programs, to run")
    add("--compile", nargs="+", type=Path, default=[], help="files to time the compilers on")
    add("--target", action="append", choices=TOOLCHAINS, help="default: riscv64 and aarch64")
    add("--march", help="for both compilers, with the one --target that it is for")
    options = parser.parse_args()
    if not options.programs and not options.compile:
        parser.error("give programs, or --compile")
    for tools in map(toolchain, options.target or ("riscv64", "aarch64")):
        if options.programs and tools.is_host:
            parser.error("instructions are counted only for a CPU that is not the host's")
        if options.programs:
            Console().print(instructions(options.programs, tools, options.march))
        if options.compile:
            Console().print(compile_times(options.compile, tools))
    return 0


if __name__ == "__main__":
    sys.exit(main())
