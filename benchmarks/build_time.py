"""How long `lowerdeck build` makes one wait: on real C beside clang, on two cores, and again.

Each build is a whole process that links an executable. It starts with no compiled code in its
cache, except for the rebuilds. The wall times need an idle machine. What is compared takes turns,
and the least of its costs counts, since a shared machine's speed drifts.
"""

import os
import re
import shutil
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import Path

from compile_time import SHAPES
from lowerdeck.diagnostics import Error
from lowerdeck.runtime.clang import find_clang
from lowerdeck.runtime.tools import running
from real.projects import DEBIAN, Project
from rich.console import Console
from rich.table import Table

LOWERDECK = str(Path(sys.executable).with_name("lowerdeck"))
EDITED = {
    "lstring.c": "luaS_hash",
    "lparser.c": "statement",
    "lapi.c": "index2value",
    "lvm.c": "luaV_execute",
}
"""A leaf, a function of middling size, one that is inlined all over its file, and the largest."""


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float
    """Of its largest process."""


def _least(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(min, zip(*map(astuple, costs), strict=True)))


@dataclass(frozen=True)
class Bench:
    folder: Path
    repeat: int

    @property
    def program(self) -> Path:
        return self.folder / "program"

    def cost(self, *command: str | Path) -> Cost:
        environment = {**os.environ, "LOWERDECK_CACHE": str(self.folder / "cache")}
        environment.pop("LOWERDECK_CACHE_MB", None)
        start = time.perf_counter()
        with running(command, env=environment) as child:
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise Error(f"this failed: {' '.join(map(str, command))}")
        wall = time.perf_counter() - start
        return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)

    def warm(self, *arguments: str | Path) -> Cost:
        return self.cost(LOWERDECK, "build", *arguments, "-o", self.program)

    def cold(self, *arguments: str | Path) -> Cost:
        shutil.rmtree(self.folder / "cache/code", ignore_errors=True)
        return self.warm(*arguments)

    def in_turns(self, run_each: Callable[[], Sequence[Cost]]) -> list[Cost]:
        rounds = [run_each() for _ in range(self.repeat)]
        return [_least(costs) for costs in zip(*rounds, strict=True)]

    def written(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name


def _arguments(project: Project) -> list[str | Path]:
    """Stripped, since the names of temporary objects would make two executables differ."""
    return [*project.flags, *project.sources, "-lm", "-Wl,-s"]


def _four_builds(bench: Bench, project: Project) -> list[Cost]:
    arguments = _arguments(project)
    peer = bench.cost(find_clang(), "-O2", *arguments, "-o", bench.program)
    plain = bench.cold("-O0", "-j1", *arguments)
    alone = bench.cold("-j1", *arguments)
    executable = bench.program.read_bytes()
    shared = bench.cold("-j2", *arguments)
    if bench.program.read_bytes() != executable:
        raise Error(f"{project.name} is not the same with -j 1 and -j 2")
    return [peer, plain, alone, shared]


def against_clang(bench: Bench, projects: Sequence[Project]) -> Table:
    table = Table(title="CPU seconds; goals: 5 for -O2, 2 for -O0, and 0.6 for two cores")
    for heading in ("", "clang -O2", "-O2", "ratio", "-O0", "ratio", "wall, -j 2 over -j 1"):
        table.add_column(heading)
    for project in projects:
        peer, plain, alone, shared = bench.in_turns(partial(_four_builds, bench, project))
        times = (peer.cpu, alone.cpu, alone.cpu / peer.cpu, plain.cpu, plain.cpu / peer.cpu)
        wall = f"{shared.wall:.1f} / {alone.wall:.1f} = {shared.wall / alone.wall:.2f}"
        table.add_row(project.name, *(f"{each:.1f}" for each in times), wall)
    return table


def _edit(source: Path, function: str) -> None:
    header = re.compile(rf"^\w[^\n(]*\b{function} \([^{{;]*\{{", re.M)
    added = r"\g<0> static volatile int calls; calls++;"
    text, count = header.subn(added, source.read_text())
    if count != 1:
        raise Error(f"{source} does not define {function}")
    source.write_text(text)


def _builds_after_edits(bench: Bench) -> list[Cost]:
    lua, copy = DEBIAN["lua"](), bench.folder / "lua"
    shutil.copytree(lua.sources[0].parent, copy, copy_function=shutil.copyfile, dirs_exist_ok=True)
    arguments = _arguments(replace(lua, sources=[copy / each.name for each in lua.sources]))
    costs = [bench.cold(*arguments), bench.warm(*arguments)]
    for file, function in EDITED.items():
        _edit(copy / file, function)
        costs.append(bench.warm(*arguments))
    return costs


def rebuilding(bench: Bench) -> Table:
    table = Table(
        "after a change to", "CPU", "ratio", "wall", "ratio", title="Lua again; goal: 0.2"
    )
    costs = bench.in_turns(partial(_builds_after_edits, bench))
    changes, first = ("all (the first build)", "nothing", *EDITED.values()), costs[0]
    for change, cost in zip(changes, costs, strict=True):
        cpu, wall = f"{cost.cpu / first.cpu:.2f}", f"{cost.wall / first.wall:.2f}"
        table.add_row(change, f"{cost.cpu:.1f}", cpu, f"{cost.wall:.1f}", wall)
    return table


def empty_program(bench: Bench) -> Table:
    importing = "import gc; gc.disable(); import xdsl.dialects.llvm"
    sources = [bench.written(f"empty.{x}", "int main() { return 0; }\n") for x in ("sy", "c")]
    runs = [
        [bench.cost(sys.executable, "-c", importing), *(bench.cold("-S", x) for x in sources)]
        for _ in range(5)
    ]
    floor, *ours = (min(cost.cpu for cost in column) for column in zip(*runs, strict=True))
    table = Table("", "CPU", "ratio", title="an empty program, to assembly; goal: 1.3")
    table.add_row("import xdsl.dialects.llvm", f"{floor:.2f}", "")
    for source, cpu in zip(sources, ours, strict=True):
        table.add_row(source.name, f"{cpu:.2f}", f"{cpu / floor:.2f}")
    return table


def _functions(count: int) -> str:
    """Each has about ten statements, calls the one before it twice, and shares a global."""
    definitions = (
        f"int f{n + 1}(int s) {{ int i = 0; while (i < s) {{ g[i % 99] = g[i % 97] * s + {n};"
        f" if (g[s % 99] > {n}) s = s - f{n}(i); else s = s + f{n}(s / 3); i = i + 1; }}"
        " putint(s); return s; }"
        for n in range(count // 10)
    )
    main = f"int main() {{ return f{count // 10}(getint()); }}"
    return "\n".join(["int g[99];", "int f0(int s) { return getint(); }", *definitions, main])


def _three_sizes(bench: Bench, shape: Callable[[int], str], count: int) -> list[Cost]:
    sizes = (10, 10 + count, 10 + 10 * count)
    return [bench.cold("-S", "-j1", bench.written("grown.sy", shape(size))) for size in sizes]


def growth(bench: Bench, count: int) -> Table:
    title = f"{10 * count} statements over {count}, less the cost of one; goal: 12"
    table = Table("shape", "CPU", "memory", title=title)
    shapes: dict[str, Callable[[int], str]] = {"functions": _functions, **SHAPES}
    for name, shape in shapes.items():
        least, small, large = bench.in_turns(partial(_three_sizes, bench, shape, count))
        cpu = (large.cpu - least.cpu) / (small.cpu - least.cpu)
        memory = (large.megabytes - least.megabytes) / max(small.megabytes - least.megabytes, 1)
        table.add_row(name, f"{cpu:.1f}", f"{memory:.1f}")
    return table


def main() -> int:
    # Growth first: a child's peak memory counts from ours, which checking the sources raises.
    figures = ("growth", "empty", "projects", "rebuild")
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", action="append", choices=figures, help="default: all of them")
    add("--project", action="append", choices=DEBIAN, help="default: all four")
    add("--statements", type=int, default=500, help="the smaller size for growth; default: 500")
    add("--repeat", type=int, default=3, help="turns of each build; default: 3")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.repeat)
        bench.cold(bench.written("first.c", "int main() {}\n"))  # What every build shares.
        projects = (DEBIAN[name]() for name in options.project or DEBIAN)
        tables = {
            "projects": lambda: against_clang(bench, list(projects)),
            "rebuild": lambda: rebuilding(bench),
            "empty": lambda: empty_program(bench),
            "growth": lambda: growth(bench, options.statements),
        }
        for name in figures:
            if name in (options.only or figures):
                Console().print(tables[name]())
    return 0


if __name__ == "__main__":
    sys.exit(main())
