"""How quickly `lowerdeck reduce` cuts a wrong rewrite out of a C file's MIR.

The test is the validator, so each step must keep the wrong value where a caller can see it.
"""

import resource
import subprocess
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

from sextw import BIN, LLC, PASS, compiled, output

PLANTED = """\
from lowerdeck.dialects.rv import RV
from lowerdeck.rewriting.rules import *

rv = Instructions(RV)
PLANTED = [rule("round-down", rv.addw(x, rv.srliw(rv.sraiw(x, 31), 30)), rv.addiw(x, 0))]
"""
"""It takes a signed division by four for a shift."""
TEST = f"{BIN}/lowerdeck validate {{}} --load planted.py -p PLANTED | grep -q ': refuted'"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="such as ../shared/inputs/riscv/libs/stb_image.c")
    mir = output([*LLC, f"-stop-before={PASS}"], compiled(parser.parse_args().source, "rv64gc"))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "planted.py").write_text(PLANTED)
        Path(folder, "input.mir").write_text(mir)
        command = [BIN / "lowerdeck", "reduce", "input.mir", "--test", TEST, "--max-rewrites"]
        started, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([*command, "-o", "-"], cwd=folder, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{time.monotonic() - started:.0f} s, and {cpu:.0f} s of CPU time in finished tests")


if __name__ == "__main__":
    main()
