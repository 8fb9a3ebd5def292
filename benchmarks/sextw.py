"""`sextw-removal` beside LLVM's pass on C files: what each leaves, and what ours costs."""

import os
import re
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table

BIN = Path(sys.executable).parent
LLC = ("llc-22", "-O2", "-relocation-model=pic", "-mattr=+d", "-o", "-")
PASS = "riscv-opt-w-instrs"
MARCHES = ("rv64gc", "rv64gc_zba_zbb_zbs")
OURS = (BIN / "xdsl-opt", "-f", "mir{triple=riscv64}", "-p", "sextw-removal", "-t", "mir")

_WITHOUT_PLUGINS = """
import importlib.metadata as metadata
find = metadata.entry_points
metadata.entry_points = lambda **group: [e for e in find(**group) if e.name != "lowerdeck"]
"""
_START = "from xdsl.tools.xdsl_opt import main; main()"


def output(command: Sequence[str | Path], stdin: str = "") -> str:
    return subprocess.run(
        command, input=stdin, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def compiled(source: Path, march: str) -> str:
    target = ("--target=riscv64-linux-gnu", f"-march={march}", "-idirafter", "/usr/include")
    return output(["clang-22", *target, "-w", "-O2", "-S", "-emit-llvm", source, "-o", "-"])


def count(mir: str) -> int:
    return len(re.findall(r"ADDIW (?:killed )?%\d+, 0\b", mir))


def instructions(mir: str, *flags: str) -> int:
    assembly = output([*LLC, "-x", "mir", "-verify-machineinstrs", *flags], mir)
    return len(re.findall(r"^\t[a-z]", assembly, re.M))


def measure_file(source: Path, march: str, validate: bool = False) -> Counter[str]:
    ir = compiled(source, march)
    before, theirs = (output([*LLC, f"-stop-{side}={PASS}"], ir) for side in ("before", "after"))
    classic, ours = (
        output([BIN / "lowerdeck", "opt", "-f", "mir", "-t", "mir", "-p", passes], before)
        for passes in ("sextw-removal{classic=true}", "sextw-removal")
    )
    row = Counter({"before": count(before), "LLVM": count(theirs)})
    row.update(classic=count(classic), ours=count(ours))
    row["LLVM, instructions"] = instructions(theirs, f"-start-after={PASS}")
    row["ours, instructions"] = instructions(
        ours, f"-start-before={PASS}", "-riscv-disable-sextw-removal"
    )
    if validate:
        command = [BIN / "lowerdeck", "validate", "-f", "mir", "-", "-p", "sextw-removal"]
        report = subprocess.run(command, input=before, capture_output=True, text=True).stdout
        for number, outcome in re.findall(
            r"(\d+) (proved|refuted|unknown)", report.splitlines()[-1]
        ):
            row[outcome] = int(number)
    return row


def counts(sources: Sequence[Path], march: str, validate: bool) -> Table:
    rows = {source.stem: measure_file(source, march, validate) for source in sources}
    columns = list(next(iter(rows.values())))
    table = Table("sext.w", *columns, title=march)
    for name, row in (*rows.items(), ("total", sum(rows.values(), Counter[str]()))):
        table.add_row(name, *(str(row[column]) for column in columns))
    return table


def cost(command: Sequence[str | Path], stdin: str, repeat: int = 3) -> tuple[float, float]:
    """The least CPU seconds of several runs, and the peak megabytes."""
    runs: list[tuple[float, float]] = []
    with tempfile.TemporaryFile("w+") as file:
        file.write(stdin)
        for _ in range(repeat):
            file.seek(0)
            process = subprocess.Popen(command, stdin=file, stdout=subprocess.DEVNULL)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            if process.returncode:
                sys.exit(f"{command} failed")
            runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(runs)


def _function(lines: Sequence[str], last: int) -> str:
    body = [
        "bb.0:",
        "%0:gpr = COPY $x10",
        *lines,
        f"$x10 = COPY %{last}",
        "PseudoRET implicit $x10",
    ]
    return "---\nname: f\nbody: |\n" + "".join(f"  {line}\n" for line in body)


def _chain(size: int) -> str:
    steps = ("ADD %{0}, %0", "XORI %{0}, 5", "SRAI %{0}, 1", "AND %{0}, %{0}", "ADDIW %{0}, 0")
    return _function([f"%{n + 1}:gpr = {steps[n % 5].format(n)}" for n in range(size)], size)


def _blocks(size: int) -> str:
    """Loops in a row, each of which carries a value that it extends and tests."""
    lines: list[str] = []
    for n in range(size):
        first = 3 * n
        lines += [
            f"bb.{n + 1}:",
            f"%{first + 1}:gpr = PHI %{first}, %bb.{n}, %{first + 3}, %bb.{n + 1}",
            f"%{first + 2}:gpr = ADDIW %{first + 1}, 0",
            f"%{first + 3}:gpr = SRLI %{first + 1}, 1",
            f"BLT %{first + 2}, %0, %bb.{n + 1}",
        ]
    return _function([*lines, f"bb.{size + 1}:"], 3 * size)


SHAPES: dict[str, tuple[Callable[[int], str], int]] = {
    "blocks": (_blocks, 10_000),
    "dependent instructions": (_chain, 100_000),
}


def speed(source: Path) -> Table:
    table = Table("", "ours", "beside", "ratio", "our peak, MB", title="CPU seconds")

    def add(name: str, ours: tuple[float, float], other: tuple[float, float]) -> None:
        seconds = (f"{each:.2f}" for each in (ours[0], other[0], ours[0] / other[0]))
        table.add_row(name, *seconds, f"{ours[1]:.0f}")

    ir = compiled(source, MARCHES[0])
    mir = output([*LLC, f"-stop-before={PASS}"], ir)
    add(f"{source.stem}, beside all of llc -O2", cost(OURS, mir), cost(LLC, ir))
    for name, (shape, size) in SHAPES.items():
        add(
            f"{size:,} {name}, beside a tenth",
            cost(OURS, shape(size), 1),
            cost(OURS, shape(size // 10)),
        )
    starts = (
        cost([sys.executable, "-c", code], "builtin.module {}", 15)
        for code in (_START, _WITHOUT_PLUGINS + _START)
    )
    add("xdsl-opt's start, beside one without lowerdeck", *starts)
    return table


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", type=Path, help="C files")
    parser.add_argument("--validate", action="store_true", help="also prove each change")
    parser.add_argument("--speed", type=Path, metavar="FILE.c", help="time the pass on this file")
    options = parser.parse_args()
    console = Console(width=120)
    for march in MARCHES if options.sources else ():
        console.print(counts(options.sources, march, options.validate))
    if options.speed:
        console.print(speed(options.speed))


if __name__ == "__main__":
    main()
