"""Our code beside `gcc -O2` and `clang -O3`, on any folder of SysY programs.

The figure is the cost between `starttime` and `stoptime`: CPU time on the host, and instructions
for another CPU. Every output is checked, against `NAME.out` or else against GCC's.
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from statistics import geometric_mean

from contest.chart import draw
from contest.compilers import CLANG, GCC, Compiler, Lowerdeck, Peer
from contest.measuring import Run, measure
from contest.programs import Program, programs_in
from lowerdeck.diagnostics import Error
from lowerdeck.runtime.cache import cached
from lowerdeck.runtime.toolchain import TOOLCHAINS, Toolchain, toolchain
from rich.console import Console
from rich.markup import escape
from rich.table import Table

FLOOR = 0.25
"""No ratio counts as less, so that one collapsed loop cannot hide the other programs."""
MEAN = "geometric mean"


def run(compiler: Compiler, program: Program, tools: Toolchain, options: Namespace) -> Run:
    if options.reuse and isinstance(compiler, Peer):

        def build(folder: Path) -> None:
            (folder / "program.s").write_bytes(compiler.compile(program.source, tools))

        key = [*compiler.command(tools), program.source.read_bytes()]
        assembly = (cached("peer", key, build) / "program.s").read_bytes()
    else:
        assembly = compiler.compile(program.source, tools)
    return measure(assembly, program.input(), tools, repeat=options.repeat, reuse=options.reuse)


def compare(
    compilers: list[Compiler], programs: list[Program], tools: Toolchain, options: Namespace
) -> tuple[dict[str, dict[str, float]], int]:
    """Print one CPU's table. Gives the ratios to GCC, and the number of failures."""
    unit = "ms" if tools.is_host else "million instructions"
    table = Table("program", f"{GCC.name}, {unit}", *(c.name for c in compilers), title=tools.cpu)
    for column in table.columns[1:]:
        column.justify = "right"
    ratios: dict[str, dict[str, float]] = {}
    failures = 0
    log = Console(stderr=True)
    for program in programs:
        row = ratios[program.name] = {}
        baseline = None
        with log.status(escape(f"{tools.cpu}: {program.name}")):
            for compiler in (GCC, *compilers):
                try:
                    result = run(compiler, program, tools, options)
                    baseline = baseline or result
                    if result.words != (program.expected() or baseline.words):
                        raise Error("wrong output")
                    row[compiler.name] = result.cost / baseline.cost
                except Error as error:
                    failures += 1
                    log.print(f"{program.name}, {compiler.name}: {error}", markup=False)
                    if compiler is GCC:
                        break
        row.pop(GCC.name, None)
        cost = f"{baseline.cost / 1e6:,.1f}" if baseline else "failed"
        table.add_row(escape(program.name), cost, *cells(row, compilers))
    means = {
        compiler.name: geometric_mean(max(row[compiler.name], FLOOR) for row in ratios.values())
        for compiler in compilers
        if all(compiler.name in row for row in ratios.values())
    }
    table.add_section()
    table.add_row(MEAN, "", *cells(means, compilers))
    Console(width=100).print(table)
    return ratios | {MEAN: means}, failures


def cells(row: dict[str, float], compilers: list[Compiler]) -> list[str]:
    return [f"{row[c.name]:.3f}" if c.name in row else "failed" for c in compilers]


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("programs", nargs="+", type=Path, help="folders or .sy files")
    add("--target", action="append", choices=TOOLCHAINS, help="default: all three")
    add("--skip", nargs="*", default=[], metavar="NAME", help="programs to leave out")
    add("--repeat", type=int, default=3, help="runs on the host, of which the fastest counts")
    add("--reuse", action="store_true", help="take peers' builds and all runs from the cache")
    add("--peers-only", action="store_true", help="leave lowerdeck out")
    add("--chart", type=Path, metavar="FILE.svg")
    options = parser.parse_args()
    programs = [p for p in programs_in(options.programs) if p.name not in options.skip]
    if not programs or not all(program.source.is_file() for program in programs):
        parser.error("expected .sy files, or folders that hold some")
    compilers: list[Compiler] = [CLANG] if options.peers_only else [Lowerdeck(), CLANG]
    panels, failures = {}, 0
    for tools in map(toolchain, options.target or TOOLCHAINS):
        title = f"{tools.cpu}, {'CPU time' if tools.is_host else 'instructions'}"
        panels[title], failed = compare(compilers, programs, tools, options)
        failures += failed
    if options.chart:
        options.chart.write_text(draw(panels, GCC.name))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
