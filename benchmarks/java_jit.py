"""`lowerdeck java` beside `java` and our executables: start-up, compilers' speed, and code's.

All times are CPU time, and the least of several runs counts. The programs are `java_speed.py`'s.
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
from rich.console import Console
from rich.table import Table

JIT = [str(Path(sys.executable).parent / "lowerdeck"), "java"]
SMALL_PROGRAMS = {
    "Hello": 'System.out.println("Hello, world");',
    "Churn": "for (int i = 0; i < 10 << 20; i++) kept[i & 1023] = new byte[1008];",
}
LOG_LINE = re.compile(r"^\[(?:JET|OPT)\] (\S+) (\d+) -> \d+ bytes in ([\d.]+) ms$", re.M)


def cpu_time(command: list[str], runs: int = 7, **variables: str) -> float:
    def once() -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | variables)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    return min(once() for _ in range(runs))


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
    parts = ("start", "compile", "jet", "tiered")
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=PROGRAMS, help=", ".join(PROGRAMS))
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    wanted, console = options.only or parts, Console()
    with tempfile.TemporaryDirectory() as scratch:
        folder, class_path = Path(scratch), [scratch, *JARS]
        path = ["-cp", os.pathsep.join(class_path)]
        subprocess.run(["javac", *path, "-d", folder, *SOURCES.glob("*.java")], check=True)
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
