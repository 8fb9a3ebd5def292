"""Generated SysY programs, compiled by us at -O2 and compared with GCC's unoptimised build.

A program that fails is kept, with the first pass at fault.
"""

import gc
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from contest.differential import check, write_case
from lowerdeck.runtime.toolchain import TOOLCHAINS
from rich.progress import track


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--first", type=int, default=0, metavar="SEED")
    add("--count", type=int, default=500)
    add("--target", action="append", choices=TOOLCHAINS, help="default: all three")
    add("--check", action="store_true", help="verify after each pass, and prove the allocation")
    add("--keep", type=Path, default=Path("failures"), metavar="FOLDER")
    options = parser.parse_args()
    gc.set_threshold(500_000, 20, 50)
    targets = options.target or list(TOOLCHAINS)
    failed: set[int] = set()
    for seed in track(range(options.first, options.first + options.count), "programs"):
        with tempfile.TemporaryDirectory() as folder:
            program = write_case(seed, Path(folder))
            for target in targets:
                if (fault := check(program, target, verify=options.check)) is not None:
                    failed.add(seed)
                    options.keep.mkdir(parents=True, exist_ok=True)
                    print(f"{write_case(seed, options.keep).source}, {target}: {fault}", flush=True)
    print(f"{options.count - len(failed)} of {options.count} pass on {', '.join(targets)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
