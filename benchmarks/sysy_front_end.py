"""How the time and memory of `lowerdeck opt` on SysY grow when the source grows tenfold.

The command reads the source, runs the `ext-*` passes and writes LLVM IR. What it costs on an
empty program is taken off, since that would flatter the ratios.
"""

import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path

from contest.processes import Usage, usage_of
from rich.console import Console
from rich.table import Table

PASSES = (
    "ssa-mem2reg,ssa-dce,ext-global-array-reverse,ext-get-element-split,ext-arithmetic,"
    "ext-instruction-selection,ssa-verify"
)


def _each(pattern: str, count: int) -> str:
    return "\n".join(pattern.replace("#", str(number)) for number in range(count))


def _program(body: str, before: str = "") -> str:
    return f"int g[9][9];\n{before}\nint main() {{ int s = getint();\n{body}\nreturn s; }}"


SHAPES: dict[str, Callable[[int], str]] = {
    "one sum": lambda n: _program(f"s = s {_each('+ g[s][1] * #', n)};"),
    "locals": lambda n: _program(_each("int v# = s + #; s = s * v#; putint(v#);", n)),
    "branches": lambda n: _program(_each("if (s > # && g[s][s]) s = s - 1;", n)),
    "else-if chain": lambda n: _program(_each("if (s == #) s = getint(); else", n) + ";"),
    "loops": lambda n: _program(_each("while (s > #) s = s - g[s][2];", n)),
    "functions": lambda n: _program(
        _each("s = f#(s);", n), _each("int f#(int x) { return x * #; }", n)
    ),
    "initialiser": lambda n: _program(f"int a[{4 * n}] = {{{_each('s, #, 0, 1,', n)}}};"),
}


def cost(text: str, repeat: int) -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "grown.sy")).write_text(text)
        command = [Path(sys.executable).with_name("lowerdeck"), "opt", source, "-p", PASSES]
        runs = [usage_of([*command, "-t", "ll"]) for _ in range(repeat)]
    return min(runs, key=lambda usage: usage.seconds)


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000, help="pieces in the smaller source")
    parser.add_argument("--repeat", type=int, default=3, help="runs, of which the fastest counts")
    options = parser.parse_args()
    empty = cost(_program(""), options.repeat)
    title = f"from {options.size} pieces to {10 * options.size}"
    table = Table("source", "seconds", "time ratio", "megabytes", "memory ratio", title=title)
    for name, shape in SHAPES.items():
        small, large = (cost(shape(k * options.size), options.repeat) for k in (1, 10))
        time = (large.seconds - empty.seconds) / (small.seconds - empty.seconds)
        memory = (large.megabytes - empty.megabytes) / (small.megabytes - empty.megabytes)
        table.add_row(
            name, f"{large.seconds:.1f}", f"{time:.1f}", f"{large.megabytes:.0f}", f"{memory:.1f}"
        )
    Console().print(table)
    return 0


if __name__ == "__main__":
    sys.exit(main())
