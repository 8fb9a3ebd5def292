"""The CPU time of building an empty program, beside that of importing xDSL's `llvm` dialect."""

import resource
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from itertools import product
from pathlib import Path

from rich.console import Console
from rich.table import Table

_IMPORT = "import gc; gc.disable(); import xdsl.dialects.llvm"


def seconds(command: list[str], folder: str) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return spent() - before


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9, help="of each command; the fastest counts")
    runs = parser.parse_args().runs
    build = [str(Path(sys.executable).with_name("lowerdeck")), "build", "--no-cache"]
    commands = {"import": [sys.executable, "-c", _IMPORT]}
    sources = ("empty.sy", "empty.c")
    for source, level, output in product(sources, ("-O0", "-O2"), ("-S", "-oa.out")):
        commands[f"{source} {level} {output}"] = [*build, source, level, output]
    with tempfile.TemporaryDirectory() as folder:
        for source in sources:
            Path(folder, source).write_text("int main() { return 0; }\n")
        # They take turns, so that a busy spell of the machine falls on all.
        rounds = [{n: seconds(each, folder) for n, each in commands.items()} for _ in range(runs)]
    least = {name: min(times[name] for times in rounds) for name in commands}
    table = Table("", "seconds", "of the import")
    for name, spent in least.items():
        table.add_row(name, f"{spent:.3f}", f"{spent / least['import']:.2f}")
    Console().print(table)
    return 0


if __name__ == "__main__":
    sys.exit(main())
