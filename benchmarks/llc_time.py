"""The CPU time of `lowerdeck llc` beside llc's, on a C program linked into one RV64 module."""

import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from contest.processes import usage_of

LOWERDECK = Path(sys.executable).with_name("lowerdeck")
PEEPHOLES = Path(__file__).parents[1] / "examples/peepholes.py"
CLANG = ("clang-22", "--target=riscv64-linux-gnu", "-O2", "-w", "-c", "-emit-llvm")
FLAGS = ("-O2", "-mattr=+d")
CUT = "riscv-opt-w-instrs"


def linked(sources: list[Path], folder: Path) -> Path:
    if [each.suffix for each in sources] == [".ll"]:
        return sources[0]
    subprocess.run([*CLANG, *(each.absolute() for each in sources)], cwd=folder, check=True)
    module = folder / "linked.ll"
    subprocess.run(["llvm-link-22", "-S", *sorted(folder.glob("*.bc")), "-o", module], check=True)
    return module


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path, help="C files, or one linked .ll")
    parser.add_argument("--repeat", type=int, default=3, help="the fastest run counts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        module, mir = linked(options.sources, Path(name)), Path(name, "cut.mir")
        ours = (LOWERDECK, "llc", *FLAGS, module, "-o=-")
        rows = {
            "llc": [("llc-22", *FLAGS, module, "-o=-")],
            "llc, stopped and resumed": [
                ("llc-22", *FLAGS, module, f"-stop-before={CUT}", "-o", mir),
                ("llc-22", *FLAGS, mir, f"-start-before={CUT}", "-o=-"),
            ],
            "lowerdeck llc": [ours],
            "with peepholes.py alone": [
                (*ours, f"--load={PEEPHOLES}", "--insert-after=machine-sink=peepholes")
            ],
        }
        seconds = dict.fromkeys(rows, float("inf"))
        for _ in range(options.repeat):
            for row, commands in rows.items():
                seconds[row] = min(seconds[row], sum(usage_of(each).seconds for each in commands))
    straight, split, *_ = seconds.values()
    print(f"{'':26}{'seconds':>8}{'of llc':>8}{'of split':>10}")
    for row, time in seconds.items():
        print(f"{row:26}{time:8.2f}{time / straight:8.1f}{time / split:10.1f}")


if __name__ == "__main__":
    main()
