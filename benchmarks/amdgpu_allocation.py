"""Our VGPR allocation beside LLVM's, on OpenCL kernels named `k`.

Both start from the same MIR and end in llc, so neither gains from the cut. Counts are read from
the assembly. Times are user and system time of whole processes: `lowerdeck opt` from MIR to MIR,
against an uncut `llc`.
"""

import re
import resource
import subprocess
import sys
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path

from rich.console import Console
from rich.table import Table

CLANG = "clang-22 -x cl -cl-std=CL2.0 -cl-no-stdinc -target amdgcn-amd-amdhsa -nogpulib -O2"
CLANG += " -fno-slp-vectorize -fno-vectorize -S -emit-llvm -o -"
KEEP_KERNEL = "opt-22 -S -passes=internalize,globaldce -internalize-public-api-list=k"
OURS = "-f mir -p amdgpu-wwm-regalloc -t mir"
CUT = "si-lower-sgpr-spills"
RESUME = {"0": "-start-before=si-fix-vgpr-copies", "2": "-start-after=virtregrewriter,2"}
COLUMNS = ("VGPRs", "v_readlane", "v_writelane", "scratch", "instructions", "seconds")


def run(command: list[str], stdin: str = "") -> tuple[str, float]:
    """A command's output, and its CPU time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return result.stdout, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def counts(assembly: str, seconds: float) -> Counter[str]:
    found = (
        int(re.findall(r"\.vgpr_count: +(\d+)", assembly)[0]),
        assembly.count("v_readlane"),
        assembly.count("v_writelane"),
        len(re.findall(r"Folded (Spill|Reload)", assembly)),
        len(re.findall(r"^\t[a-z]", assembly, re.M)),
        seconds,
    )
    return Counter(dict(zip(COLUMNS, found, strict=True)))


def occupancy(assembly: str, llc: list[str]) -> int:
    """llc leaves it as a formula where a kernel calls, so the assembler works it out."""
    formula = re.findall(r"; Occupancy: (.*)", assembly)[0]
    assembler = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", llc[1]]
    listing, _ = run(assembler, f"{assembly}\n.text\n.long {formula}\n")
    return int(re.findall(r"\.long\s+(\d+)", listing)[-1])


def compare(ir: str, cpu: str, level: str) -> tuple[Counter[str], Counter[str], bool] | None:
    """LLVM's counts, ours, and whether we lose occupancy; or None if llc itself fails."""
    llc = ["llc-22", f"-mcpu={cpu}", f"-O{level}", "-enable-ipra=false", "-o=-"]
    try:
        _, their_time = run(llc, ir)
    except subprocess.CalledProcessError:
        return None
    mir, _ = run([*llc, f"-stop-before={CUT}"], ir)
    theirs, _ = run([*llc, "-x=mir", f"-start-before={CUT}"], mir)
    lowerdeck = str(Path(sys.executable).with_name("lowerdeck"))
    allocated, our_time = run([lowerdeck, "opt", *OURS.split()], mir)
    ours, _ = run([*llc, "-x=mir", RESUME[level], "-verify-machineinstrs"], allocated)
    loses = occupancy(ours, llc) < occupancy(theirs, llc)
    return counts(theirs, their_time), counts(ours, our_time), loses


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="+", type=Path, metavar="FILE.cl")
    parser.add_argument("--cpu", action="append", help="default: gfx900, gfx90a and gfx1030")
    parser.add_argument("--each", action="store_true", help="a row for each kernel too")
    options = parser.parse_args()
    table = Table("", *COLUMNS, title="LLVM / lowerdeck")
    losers: list[str] = []

    def add_row(title: str, theirs: Counter[str], ours: Counter[str]) -> None:
        table.add_row(title, *(f"{round(theirs[c], 1)} / {round(ours[c], 1)}" for c in COLUMNS))

    for cpu in options.cpu or ("gfx900", "gfx90a", "gfx1030"):
        compiled = (run([*CLANG.split(), f"-mcpu={cpu}", str(each)])[0] for each in options.kernels)
        modules = [run(KEEP_KERNEL.split(), each)[0] for each in compiled]
        for level in RESUME:
            their_sum, our_sum = Counter[str](), Counter[str]()
            for kernel, ir in zip(options.kernels, modules, strict=True):
                if (result := compare(ir, cpu, level)) is not None:
                    their_sum.update(result[0])
                    our_sum.update(result[1])
                    losers += [f"{kernel.stem} on {cpu} at -O{level}"] * result[2]
                    if options.each:
                        add_row(f"  {kernel.stem}", *result[:2])
            add_row(f"{cpu} -O{level}", their_sum, our_sum)
    Console(width=120).print(table)
    print("Occupancy lost:", ", ".join(losers) or "nowhere")
    return 0


if __name__ == "__main__":
    sys.exit(main())
