"""The README's figures, but for the kernels, which need NumPy and MLIR."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
INPUTS = Path(os.environ.get("LOWERDECK_SHARED", HERE.parent.parent / "shared"), "inputs")
UNTIMEABLE = ("h-8-01", "instruction-combining-1", "conv0")
"""The contest programs that run too briefly, or under QEMU too long, to be measured."""


def main() -> int:
    if not INPUTS.is_dir():
        sys.exit(f"no public inputs at {INPUTS}; set LOWERDECK_SHARED to the folder that has them")
    benchmarks = {
        "real_c.py": [],
        "build_time.py": [],
        "sextw.py": sorted(INPUTS.glob("riscv/libs/*.c")),
        "sysy_speed.py": [INPUTS / "sysy/performance", "--skip", *UNTIMEABLE],
        "java_speed.py": [],
    }
    runs = [
        subprocess.run([sys.executable, HERE / script, *arguments])
        for script, arguments in benchmarks.items()
    ]
    return 1 if any(run.returncode for run in runs) else 0


if __name__ == "__main__":
    sys.exit(main())
