"""The CPU time and memory that `lowerdeck build -O2 -S` takes, beside `clang -O2 -S`."""

import os
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from dataclasses import dataclass
from pathlib import Path

from contest.compilers import Lowerdeck, Peer, as_cpp
from contest.programs import programs_in
from lowerdeck.diagnostics.source import Source
from lowerdeck.runtime.toolchain import TOOLCHAINS, toolchain
from rich.console import Console
from rich.markup import escape
from rich.progress import track
from rich.table import Table


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def cost_of(command: list[str], stdin: str = "") -> Cost:
    with tempfile.TemporaryFile() as given:
        given.write(stdin.encode())
        given.seek(0)
        process = subprocess.Popen(command, stdin=given, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", type=Path, help="folders or .sy files")
    parser.add_argument("--target", choices=TOOLCHAINS, help="default: the host")
    parser.add_argument("--show", type=int, default=8, help="how many of the slowest to list")
    options = parser.parse_args()
    tools = toolchain(options.target)
    costs: dict[str, tuple[Cost, Cost]] = {}
    for program in track(programs_in(options.programs), "compiling"):
        text = Source.decode(program.name, program.source.read_bytes()).text
        ours = cost_of(Lowerdeck().command(program.source, tools))
        costs[program.name] = ours, cost_of(Peer("clang", "-O2").command(tools), as_cpp(text))
    if not costs:
        parser.error("expected .sy files, or folders that hold some")
    table = Table("program", "lowerdeck, s", "clang, s", "ratio", "lowerdeck, MB")

    def add_row(name: str, pairs: list[tuple[Cost, Cost]]) -> None:
        ours, theirs = (sum(pair[side].seconds for pair in pairs) for side in (0, 1))
        peak = max(pair[0].megabytes for pair in pairs)
        table.add_row(
            escape(name), f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.1f}", f"{peak:.0f}"
        )

    for name in sorted(costs, key=lambda name: -costs[name][0].seconds)[: options.show]:
        add_row(name, [costs[name]])
    table.add_section()
    add_row(f"all {len(costs)}", list(costs.values()))
    Console(width=100).print(table)


if __name__ == "__main__":
    main()
