"""`lowerdeck java` beside `java` and our executables: whole runs, compilers' speed, and code's.

All times are CPU time, and but for whole runs the least of several counts.
The programs are `java_speed.py`'s.
"""

import os
import re
import resource
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from statistics import geometric_mean

from java_speed import JARS, PROGRAMS, SOURCES, measure
from lowerdeck.plugins.java import JavaBuild
from lowerdeck.runtime.cache import cache_root
from rich.console import Console
from rich.table import Table

JIT = [str(Path(sys.executable).parent / "lowerdeck"), "java"]
SMALL_PROGRAMS = {
    "Hello": 'System.out.println("Hello, world");',
    "Churn": "for (int i = 0; i < 10 << 20; i++) kept[i & 1023] = new byte[1008];",
}
LATER_RUN = 4
"""The run that stands for the later ones."""
LOG_LINE = re.compile(r"^\[(?:JET|OPT)\] (\S+) (\d+) -> \d+ bytes in ([\d.]+) ms$", re.M)


def timed(command: list[str], stdin: bytes = b"", **variables: str) -> tuple[float, bytes]:
    """The time of one run, and what it printed."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.check_output(command, input=stdin, env=os.environ | variables)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, output


def cpu_time(command: list[str], runs: int = 7, **variables: str) -> float:
    return min(timed(command, b"", **variables)[0] for _ in range(runs))


def runs_from_cold(command: list[str], stdin: bytes, count: int) -> list[tuple[float, bytes]]:
    """With a cache that at first has the runtime and the class library, but no compiled code."""
    with tempfile.TemporaryDirectory() as cache:
        for kind in ("runtime", "release", "library"):
            for built in cache_root().glob(f"java-{kind}-*"):
                Path(cache, built.name).symlink_to(built)
        return [timed(command, stdin, LOWERDECK_CACHE=cache) for _ in range(count)]


def whole_runs(path: list[str], programs: list[str], others: list[str], rounds: int) -> Table:
    """Whole processes, each of which does its workload so many times."""
    table = Table("program", "java, ms", "first run", "later run", "first / java", "later / java")
    timed([*JIT, *path, programs[0]])  # It builds the runtime and the library, if need be.

    def row(name: str) -> list[float]:
        peer, expected = timed(["java", *path, name], b"." * rounds)
        ours = runs_from_cold([*JIT, *path, name], b"." * rounds, LATER_RUN)
        if any(output != expected for _, output in ours):
            sys.exit(f"{name} does not print what java prints")
        times = ours[0][0], ours[-1][0]
        ratios = [each / peer for each in times]
        cells = (f"{1000 * each:.0f}" for each in (peer, *times))
        table.add_row(name, *cells, *(f"{ratio:.2f}" for ratio in ratios))
        return ratios

    means = map(geometric_mean, zip(*map(row, programs), strict=True))
    table.add_row("geometric mean", "", "", "", *(f"{mean:.2f}" for mean in means))
    table.add_section()
    for name in others:
        row(name)
    return table


def start_up(folder: Path) -> Table:
    table = Table("", "ours, ms", "peer, ms", "ratio")

    def row(name: str, ours: float, peer: float) -> None:
        table.add_row(name, f"{1000 * ours:.1f}", f"{1000 * peer:.1f}", f"{ours / peer:.2f}")

    path = ["-cp", str(folder)]
    times = {}
    for name, body in SMALL_PROGRAMS.items():
        main = f"public static void main(String[] arguments) {{ {body} }}"
        source = folder / f"{name}.java"
        source.write_text(f"class {name} {{ static Object[] kept = new Object[1024]; {main} }}")
        build = [JIT[0], "build", *path, "--main", name, "-o", str(folder / name)]
        runs = 3 if name == "Hello" else 1
        javac = cpu_time(["javac", str(source)], runs)
        times[name] = cpu_time(build, runs), javac
    java = cpu_time(["java", *path, "Hello"])
    row("hello: executable, java", cpu_time([str(folder / "Hello")]), java)
    row("hello: lowerdeck java, java", cpu_time([*JIT, *path, "Hello"]), java)
    row("hello: lowerdeck build, javac", *times["Hello"])
    churn = cpu_time([str(folder / "Churn")], 2, LOWERDECK_HEAP="64m")
    row(
        "10 GB in a 64 MB heap: executable, java",
        churn,
        cpu_time(["java", "-Xmx64m", *path, "Churn"], 2),
    )
    return table


def compile_speed(path: list[str], program: str) -> Table:
    """On the methods that both tiers compile, but for the first, for which OPT is imported."""
    logs = []
    for tier in ("-Xjet", "-Xopt"):
        command = [*JIT, tier, "-Xlog", *path, program]
        said = subprocess.run(command, input=".", capture_output=True, text=True, check=True).stderr
        found = LOG_LINE.findall(said)[1:]
        logs.append({name: (int(size), float(spent)) for name, size, spent in found})
    both = [name for name in logs[0] if name in logs[1] and "<clinit>" not in name]
    jet, opt = (
        1000 * sum(log[name][0] for name in both) / sum(log[name][1] for name in both)
        for log in logs
    )
    table = Table("methods", "JET, bytes/s", "OPT, bytes/s", "ratio")
    table.add_row(str(len(both)), f"{jet:.0f}", f"{opt:.0f}", f"{jet / opt:.0f}")
    return table


def compare(names: tuple[str, str], commands: dict[str, list[list[str]]], warm_up: int) -> Table:
    table = Table("program", *(f"{name}, ms" for name in names), "ratio")
    ratios = []
    for program, pair in commands.items():
        first, second = measure(pair, warm_up, 3 if warm_up > 1 else 1)
        ratios.append(first / second)
        table.add_row(program, f"{1000 * first:.0f}", f"{1000 * second:.0f}", f"{ratios[-1]:.2f}")
    table.add_section()
    table.add_row("geometric mean", "", "", f"{geometric_mean(ratios):.2f}")
    return table


def main() -> None:
    parts = ("start", "whole", "compile", "jet", "tiered")
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=PROGRAMS, help=", ".join(PROGRAMS))
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--rounds", type=int, default=10, help="of the workload, in a whole run")
    parser.add_argument(
        "--also", type=Path, action="append", default=[], help="another source, for whole runs"
    )
    options = parser.parse_args()
    wanted, console = options.only or parts, Console()
    with tempfile.TemporaryDirectory() as scratch:
        folder, class_path = Path(scratch), [scratch, *JARS]
        path = ["-cp", os.pathsep.join(class_path)]
        sources = [*SOURCES.glob("*.java"), *options.also]
        subprocess.run(["javac", *path, "-d", folder, *sources], check=True)
        if "whole" in wanted:
            others = [source.stem for source in options.also]
            console.print(whole_runs(path, options.programs, others, options.rounds))
        if "start" in wanted:
            console.print(start_up(folder))
        if "compile" in wanted:
            console.print(compile_speed(path, options.programs[0]))
        if "jet" in wanted:
            pairs = {
                name: [["java", "-Xint", *path, name], [*JIT, "-Xjet", *path, name]]
                for name in options.programs
            }
            console.print(compare(("java -Xint", "JET"), pairs, warm_up=1))
        if "tiered" in wanted:
            pairs = {}
            for name in options.programs:
                JavaBuild(class_path, name).executable(folder / name)
                pairs[name] = [[*JIT, "-Xbatch", *path, name], [str(folder / name)]]
            console.print(compare(("tiered", "executable"), pairs, warm_up=10))


if __name__ == "__main__":
    main()
