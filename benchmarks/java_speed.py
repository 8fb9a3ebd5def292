"""Our Java executables beside HotSpot's C1 and C2, warmed up, with their results checked.

Each program runs once for each byte of its standard input, so the CPU time of the whole process,
its collector's included, is read from outside around each run. The three take turns, and the least
of several runs counts. `-Xbatch` lets no compilation of HotSpot's outlast the warm-up.
"""

import os
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from statistics import geometric_mean

from lowerdeck.plugins.java import JavaBuild
from rich.console import Console
from rich.table import Table

SOURCES = Path(__file__).parent / "java"
JARS = [f"/usr/share/java/{name}.jar" for name in ("jbzip2", "jzlib", "jama")]
PROGRAMS = sorted(path.stem for path in SOURCES.glob("*.java") if path.stem != "Workload")
PEERS = {"C1": ["-XX:TieredStopAtLevel=1"], "C2": []}


class Runner:
    """A process that waits to be told to run its workload."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        self.results: set[bytes] = set()

    def _cpu_time(self) -> float:
        return time.clock_gettime(~self._process.pid << 3 | 2)  # As clock_getcpuclockid gives it.

    def run(self) -> float:
        assert self._process.stdin is not None and self._process.stdout is not None
        start = self._cpu_time()
        self._process.stdin.write(b".")
        if not (line := self._process.stdout.readline()):
            sys.exit(f"{self._process.args} ended early")
        self.results.add(line)
        return self._cpu_time() - start


def measure(commands: list[list[str]], warm_up: int, runs: int) -> list[float]:
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        runners = [Runner(stack.enter_context(subprocess.Popen(c, **pipes))) for c in commands]
        times = [[runner.run() for runner in runners] for _ in range(warm_up + runs)]
    if len({result for runner in runners for result in runner.results}) != 1:
        sys.exit(f"the results of {commands[0][0]} differ: {[r.results for r in runners]}")
    return [min(column) for column in zip(*times[warm_up:], strict=True)]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=PROGRAMS, help=", ".join(PROGRAMS))
    parser.add_argument("--warm-up", type=int, default=10, help="runs that are not counted")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="a folder for the classes and executables")
    parser.add_argument("-j", dest="jobs", type=int, help="how many processes compile")
    options = parser.parse_args()

    table = Table(
        "program",
        "ours, ms",
        *(f"{peer}, ms" for peer in PEERS),
        *(f"over {peer}" for peer in PEERS),
    )
    ratios: list[list[float]] = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        class_path = [str(folder), *JARS]
        flags = ["-cp", os.pathsep.join(class_path)]
        subprocess.run(["javac", *flags, "-d", folder, *SOURCES.glob("*.java")], check=True)
        for name in options.programs:
            JavaBuild(class_path, name, jobs=options.jobs).executable(folder / name)
            peers = [["java", "-Xbatch", *tier, *flags, name] for tier in PEERS.values()]
            ours, *others = times = measure(
                [[str(folder / name)], *peers], options.warm_up, options.runs
            )
            ratios.append([ours / other for other in others])
            table.add_row(
                name, *(f"{1000 * each:.0f}" for each in times), *(f"{r:.2f}" for r in ratios[-1])
            )
    means = (f"{geometric_mean(column):.2f}" for column in zip(*ratios, strict=True))
    table.add_section()
    table.add_row("geometric mean", "", *("" for _ in PEERS), *means)
    Console().print(table)


if __name__ == "__main__":
    main()
