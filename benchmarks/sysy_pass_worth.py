"""What each pass is worth: how much more the programs cost when it is left out.

Give a CPU other than the host's, for which the cost is an exact count of instructions.
"""

import gc
import sys
from argparse import ArgumentParser
from pathlib import Path
from statistics import geometric_mean

from contest.measuring import measure
from contest.programs import Program, programs_in
from lowerdeck.plugins.bisection import PartialBuild
from lowerdeck.runtime.toolchain import TOOLCHAINS
from rich.console import Console
from rich.markup import escape
from rich.progress import track
from rich.table import Table

CEILING = 4
"""No ratio counts as more, so that one collapsed loop cannot hide the other programs."""


def cost_without(names: list[str], program: Program, target: str) -> int:
    build = PartialBuild(target, keeps=lambda number, step: step.name not in names)
    assembly = build.compile_file(program.source).encode()
    run = measure(assembly, program.input(), build.tools, reuse=not build.tools.is_host)
    if run.words != (program.expected() or run.words):
        sys.exit(f"{program.source}: wrong output without {', '.join(names) or 'any change'}")
    return run.cost


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("programs", nargs="+", type=Path, help="folders or .sy files")
    add("--target", choices=TOOLCHAINS, default="riscv64")
    add("--skip", nargs="*", default=[], metavar="NAME", help="programs to leave out")
    add("--passes", nargs="*", metavar="A[,B]", help="default: each optional pass in turn")
    options = parser.parse_args()
    gc.set_threshold(500_000, 20, 50)
    programs = [p for p in programs_in(options.programs) if p.name not in options.skip]
    if not programs:
        parser.error("expected .sy files, or folders that hold some")
    optional = {step.name: None for n, step in PartialBuild(options.target).numbered() if n}
    choices = options.passes or list(optional)
    if unknown := {name for choice in choices for name in choice.split(",")} - set(optional):
        parser.error(f"not an optional pass: {', '.join(sorted(unknown))}")
    whole = {program: cost_without([], program, options.target) for program in programs}
    table = Table("without", "geometric mean", "most hurt", title=options.target)
    for choice in track(choices, "passes"):
        ratios = {
            program.name: cost_without(choice.split(","), program, options.target) / whole[program]
            for program in programs
        }
        mean = geometric_mean(min(ratio, CEILING) for ratio in ratios.values())
        worst = max(ratios, key=ratios.__getitem__)
        table.add_row(choice, f"{mean - 1:+.1%}", escape(f"{worst}, {ratios[worst]:,.2f}x"))
    Console(width=100).print(table)


if __name__ == "__main__":
    main()
