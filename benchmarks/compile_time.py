"""The CPU time of `lowerdeck build -S` beside `clang -O2 -S`, and how it grows with a function.

Both compilers are timed as whole processes, in user and system time.
"""

import resource
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path

from contest.compilers import Compiler, Lowerdeck, Peer
from contest.programs import programs_in
from lowerdeck.runtime.toolchain import TOOLCHAINS, Toolchain, toolchain
from rich.console import Console
from rich.table import Table


def _main(statements: list[str]) -> str:
    return "int g[99];\nint main() {\nint s = getint();\n" + "\n".join(statements) + "\nreturn s; }"


def _live_values(count: int) -> str:
    definitions = [f"int v{n} = getint();" for n in range(count)]
    return _main([*definitions, *(f"s = s * 3 + v{n};" for n in range(count))])


def _loops(count: int) -> str:
    """With rising bounds, or a table of zeros, the optimiser would remove all but the first."""
    return _main(["getarray(g);", *(f"while (s > -{n}) s = s - g[s % 99];" for n in range(count))])


SHAPES: dict[str, Callable[[int], str]] = {
    "straight": lambda count: _main([f"s = s * g[{n % 99}] + {n};" for n in range(count)]),
    "branches": lambda count: _main([f"if (s > {n}) s = s - getint();" for n in range(count)]),
    "loops": _loops,
    "live values": _live_values,
}
"""Functions of any size."""


def seconds(compiler: Compiler, source: Path, tools: Toolchain) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    compiler.compile(source, tools)
    return spent() - before


def against_clang(sources: list[Path], ours: Compiler, cpus: list[Toolchain]) -> Table:
    table = Table(
        "target", "lowerdeck, s", "clang -O2, s", "ratio", title=f"{len(sources)} programs"
    )
    for tools in cpus:
        times = [
            [seconds(c, each, tools) for c in (ours, Peer("clang", "-O2"))] for each in sources
        ]
        own, peer = map(sum, zip(*times, strict=True))
        table.add_row(tools.cpu, f"{own:.1f}", f"{peer:.1f}", f"{own / peer:.1f}")
    return table


def growth(count: int, ours: Compiler, cpus: list[Toolchain]) -> Table:
    title = f"from {count} statements to {10 * count}, without the time for none"
    table = Table("target", *SHAPES, title=title)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "grown.sy")

        def timed(text: str, tools: Toolchain) -> float:
            source.write_text(text)
            return seconds(ours, source, tools)

        for tools in cpus:
            start = min(timed(_main([]), tools) for _ in range(3))
            ratios = (
                (timed(shape(10 * count), tools) - start) / (timed(shape(count), tools) - start)
                for shape in SHAPES.values()
            )
            table.add_row(tools.cpu, *(f"{ratio:.1f}" for ratio in ratios))
    return table


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("programs", nargs="*", type=Path, help="folders or .sy files")
    add("--target", action="append", choices=TOOLCHAINS, help="default: all three")
    add("-O", dest="level", choices="02", default="0", help="lowerdeck's level; default: 0")
    add("--growth", type=int, metavar="STATEMENTS", help="also time this size and ten times it")
    options = parser.parse_args()
    if not options.programs and not options.growth:
        parser.error("give programs, or --growth")
    ours, cpus = Lowerdeck(f"-O{options.level}"), list(map(toolchain, options.target or TOOLCHAINS))
    if options.programs:
        sources = [program.source for program in programs_in(options.programs)]
        Console().print(against_clang(sources, ours, cpus))
    if options.growth:
        Console().print(growth(options.growth, ours, cpus))
    return 0


if __name__ == "__main__":
    sys.exit(main())
