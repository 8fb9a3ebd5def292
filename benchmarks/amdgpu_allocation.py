"""Our allocation of vector registers beside LLVM's, on OpenCL and HIP kernels named `k`.

Counts are read from the assembly. For OpenCL, both start from the same MIR and end in llc, so
neither gains from the cut. Times are user and system time of whole processes: `lowerdeck opt` from
MIR to MIR, against an uncut `llc`. For HIP, `lowerdeck llc` stands beside a plain `llc`.
"""

import re
import resource
import subprocess
import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rich.console import Console
from rich.table import Table

CLANG = "clang-22 -x cl -cl-std=CL2.0 -cl-no-stdinc -target amdgcn-amd-amdhsa -nogpulib -O2"
CLANG += " -fno-slp-vectorize -fno-vectorize -S -emit-llvm -o -"
HIP = "clang-22 -x hip --cuda-device-only -nogpulib -nogpuinc -O3 -S -emit-llvm -o -"
HIP_GPUS = ("gfx908", "gfx90a", "gfx942", "gfx1101", "gfx1201")
LOWERDECK = str(Path(sys.executable).with_name("lowerdeck"))
KEEP_KERNEL = "opt-22 -S -passes=internalize,globaldce -internalize-public-api-list=k"
OURS = "-f mir -p amdgpu-wwm-regalloc -t mir"
CUT = "si-lower-sgpr-spills"
RESUME = {"0": "-start-before=si-fix-vgpr-copies", "2": "-start-after=virtregrewriter,2"}
COLUMNS = ("VGPRs", "v_readlane", "v_writelane", "scratch", "instructions", "seconds")
INSTRUCTION = re.compile(r"^\t[a-z]", re.M)
BLOCK = re.compile(r"^(?:\.L(BB\w+)|; %bb\.\d+):", re.M)
IN_LOOP = re.compile(r"(?:in Loop: Header=(BB\w+)|Loop Header:) Depth=(\d+)")


def run(command: Sequence[str], stdin: str = "") -> tuple[str, float]:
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
        len(INSTRUCTION.findall(assembly)),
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
    allocated, our_time = run([LOWERDECK, "opt", *OURS.split()], mir)
    ours, _ = run([*llc, "-x=mir", RESUME[level], "-verify-machineinstrs"], allocated)
    loses = occupancy(ours, llc) < occupancy(theirs, llc)
    return counts(theirs, their_time), counts(ours, our_time), loses


def opencl_table(kernels: list[Path], cpus: list[str], each_kernel: bool) -> None:
    table = Table("", *COLUMNS, title="LLVM / lowerdeck")
    losers: list[str] = []

    def add_row(title: str, theirs: Counter[str], ours: Counter[str]) -> None:
        table.add_row(title, *(f"{round(theirs[c], 1)} / {round(ours[c], 1)}" for c in COLUMNS))

    for cpu in cpus or ("gfx900", "gfx90a", "gfx1030"):
        compiled = (run([*CLANG.split(), f"-mcpu={cpu}", str(each)])[0] for each in kernels)
        modules = [run(KEEP_KERNEL.split(), each)[0] for each in compiled]
        for level in RESUME:
            their_sum, our_sum = Counter[str](), Counter[str]()
            for kernel, ir in zip(kernels, modules, strict=True):
                if (result := compare(ir, cpu, level)) is not None:
                    their_sum.update(result[0])
                    our_sum.update(result[1])
                    losers += [f"{kernel.stem} on {cpu} at -O{level}"] * result[2]
                    if each_kernel:
                        add_row(f"  {kernel.stem}", *result[:2])
            add_row(f"{cpu} -O{level}", their_sum, our_sum)
    Console(width=120).print(table)
    print("Occupancy lost:", ", ".join(losers) or "nowhere")


class Code(NamedTuple):
    instructions: int
    hottest_loop: int
    """The instructions of the largest of the most deeply nested loops."""
    occupancy: int

    @staticmethod
    def of(assembly: str, cpu: str) -> "Code":
        loops = Counter[tuple[int, str]]()
        _, *parts = BLOCK.split(assembly)
        for label, text in zip(parts[::2], parts[1::2], strict=True):
            if loop := IN_LOOP.search(text):
                loops[int(loop[2]), loop[1] or label] += len(INSTRUCTION.findall(text))
        _, hottest = max(((depth, size) for (depth, _), size in loops.items()), default=(0, 0))
        waves = occupancy(assembly, ["llc-22", f"-mcpu={cpu}"])
        return Code(len(INSTRUCTION.findall(assembly)), hottest, waves)


def compare_hip(kernel: Path, cpu: str) -> tuple[Code, Code] | None:
    """LLVM's code and ours, or None if the kernel is not for this GPU."""
    try:
        ir, _ = run([*HIP.split(), f"--offload-arch={cpu}", str(kernel)])
        theirs, _ = run(["llc-22", f"-mcpu={cpu}"], ir)
    except subprocess.CalledProcessError:
        return None
    ours, _ = run([LOWERDECK, "llc", f"-mcpu={cpu}", "-verify-machineinstrs"], ir)
    return Code.of(theirs, cpu), Code.of(ours, cpu)


def hip_table(kernels: list[Path], cpus: list[str], each_kernel: bool) -> None:
    columns = ("instructions", "worst", "hottest loops", "worst", "occupancy")
    table = Table("", *columns, title="LLVM / lowerdeck")
    changes: dict[str, list[str]] = {"lost": [], "gained": []}

    def add_row(title: str, results: list[tuple[Code, Code]]) -> None:
        cells: list[str] = []
        for field in Code._fields:
            pairs = [(getattr(theirs, field), getattr(ours, field)) for theirs, ours in results]
            cells.append(" / ".join(str(sum(side)) for side in zip(*pairs, strict=True)))
            if field != "occupancy":
                cells.append(f"{max((b / a for a, b in pairs if a), default=1):.3f}")
        table.add_row(title, *cells)

    for cpu in cpus or HIP_GPUS:
        results = {each.stem: found for each in kernels if (found := compare_hip(each, cpu))}
        for name, (theirs, ours) in results.items():
            if each_kernel:
                add_row(f"  {name}", [(theirs, ours)])
            if ours.occupancy != theirs.occupancy:
                change = "lost" if ours.occupancy < theirs.occupancy else "gained"
                changes[change].append(f"{name} on {cpu} ({theirs.occupancy} / {ours.occupancy})")
        add_row(f"{cpu}, {len(results)} kernels", list(results.values()))
    Console(width=120).print(table)
    for change, where in changes.items():
        print(f"Occupancy {change}:", ", ".join(where) or "nowhere")


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="+", type=Path, metavar="FILE.cl|FILE.hip")
    parser.add_argument("--cpu", action="append", help="default: three GPUs, and five for HIP")
    parser.add_argument("--each", action="store_true", help="a row for each kernel too")
    options = parser.parse_args()
    for suffix, print_table in ((".cl", opencl_table), (".hip", hip_table)):
        if kernels := [each for each in options.kernels if each.suffix == suffix]:
            print_table(kernels, options.cpu, options.each)
    return 0


if __name__ == "__main__":
    sys.exit(main())
