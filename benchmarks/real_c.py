"""Real C programs beside `clang -O2` and `gcc -O2`: run time, and the size of the code.

The cost is CPU time on the host, and a count of instructions under QEMU on another CPU.
"""

import sys
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path
from statistics import geometric_mean

from lowerdeck.diagnostics import Error
from lowerdeck.runtime.toolchain import TOOLCHAINS, toolchain
from real.profile import profile
from real.programs import CLANG, GCC, OURS, Program, Setting, build
from real.projects import PROJECTS, Workload
from rich.console import Console
from rich.table import Table

Programs = dict[str, Program]
"""By compiler."""
Rows = dict[str, dict[str, float]]
"""By the name of what was measured, and then by compiler."""


def costs(programs: Programs, workload: Workload, runs: int) -> dict[str, float]:
    if not programs[OURS].tools.is_host:
        return {name: each.instructions(workload) / 1e6 for name, each in programs.items()}
    # They take turns, so that a busy spell of the machine falls on all.
    rounds = [{n: each.seconds(workload) for n, each in programs.items()} for _ in range(runs)]
    return {name: 1e3 * min(times[name] for times in rounds) for name in programs}


def check_outputs(programs: Programs, workload: Workload) -> None:
    if len({program.output(workload).read_bytes() for program in programs.values()}) > 1:
        raise Error(f"the compilers' programs do not print the same for {workload.name}")


def ratios_table(title: str, rows: Rows) -> Table:
    table = Table("", OURS, CLANG, GCC, "of clang", "of gcc", title=title)
    for name, row in rows.items():
        values = (f"{row[compiler]:,.1f}" for compiler in (OURS, CLANG, GCC))
        table.add_row(name, *values, *(f"{row[OURS] / row[peer]:.2f}" for peer in (CLANG, GCC)))
    means = (geometric_mean(r[OURS] / r[peer] for r in rows.values()) for peer in (CLANG, GCC))
    table.add_row("geometric mean", "", "", "", *(f"{mean:.2f}" for mean in means))
    return table


def profile_table(programs: Programs, workload: Workload) -> Table:
    ours, theirs = (profile(programs[compiler], workload) for compiler in (OURS, CLANG))
    table = Table("", OURS, CLANG, title=f"{workload.name}, thousands of instructions")
    for function, _ in (ours | theirs).most_common(12):
        table.add_row(function, f"{ours[function] // 1000:,}", f"{theirs[function] // 1000:,}")
    table.add_row("all", f"{ours.total() // 1000:,}", f"{theirs.total() // 1000:,}")
    return table


def measure(setting: Setting, options: Namespace) -> None:
    spent, sizes, console = Rows(), Rows(), Console()
    compilers = (OURS, CLANG) if options.profile else (OURS, CLANG, GCC)
    for project in (PROJECTS[name]() for name in options.projects or PROJECTS):
        programs = {name: build(project, name, setting, options.files) for name in compilers}
        sizes[project.name] = {name: each.text_size() / 1024 for name, each in programs.items()}
        for workload in project.workloads:
            if options.workload not in workload.name:
                continue
            if options.profile:
                console.print(profile_table(programs, workload))
            else:
                spent[workload.name] = costs(programs, workload, options.runs)
            check_outputs(programs, workload)
    if not options.profile:
        unit = "ms" if setting.tools.is_host else "millions of instructions"
        console.print(ratios_table(f"{setting.tools.cpu} {setting.level}, {unit}", spent))
        console.print(ratios_table(f"{setting.tools.cpu} {setting.level}, KiB of text", sizes))


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("projects", nargs="*", help=f"of {', '.join(PROJECTS)}; default: all")
    add("--target", action="append", choices=TOOLCHAINS, help="default: all three")
    add("-O", dest="level", default="2", choices=["2", "s"], help="for all three compilers")
    add("--march", help="for all three, with the one --target that it is for")
    add("--runs", type=int, default=15, help="of each timed workload; the fastest counts")
    add("--workload", default="", metavar="TEXT", help="run only those with this in their name")
    add("--files", nargs="+", default=[], metavar="NAME.c", help="leave the others to clang")
    add("--profile", action="store_true", help="count instructions by function, on any CPU")
    add("--keep", type=Path, metavar="FOLDER", help="for the programs and a profile's listings")
    options = parser.parse_args()
    if unknown := set(options.projects) - set(PROJECTS):
        parser.error(f"there is no project '{min(unknown)}'")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        for target in options.target or TOOLCHAINS:
            setting = Setting(toolchain(target), f"-O{options.level}", folder, options.march)
            measure(setting, options)
    return 0


if __name__ == "__main__":
    sys.exit(main())
