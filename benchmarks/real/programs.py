"""A project as one compiler builds it, and what its workloads then cost."""

import shutil
import subprocess
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from contest.processes import usage_of
from lowerdeck.diagnostics import Error
from lowerdeck.runtime.cache import cached
from lowerdeck.runtime.counting import counting_launcher, counts_in
from lowerdeck.runtime.toolchain import Toolchain
from lowerdeck.runtime.tools import find_tool

from .projects import INPUTS, Project, Workload

OURS, CLANG, GCC = "lowerdeck", "clang", "gcc"


@dataclass(frozen=True)
class Setting:
    """What is the same for all compilers."""

    tools: Toolchain
    level: str = "-O2"
    folder: Path = Path()
    """Where objects and executables go."""
    march: str | None = None
    """By default, the peers get what we assume of the CPU."""

    def command(self, compiler: str) -> list[str]:
        target = f"--target={self.tools.triple}"
        start = {
            OURS: [str(Path(sys.executable).with_name("lowerdeck-cc")), target, "--no-cache"],
            CLANG: [find_tool(["clang-22", "clang"], "clang"), target],
            GCC: [self.tools.compiler()],
        }[compiler]
        march = self.march or ("x86-64-v2" if self.tools.cpu == "x86_64" else None)
        return [*start, self.level, *([f"-march={march}"] if march else [])]


@dataclass(frozen=True)
class Program:
    executable: Path
    objects: Sequence[Path]
    tools: Toolchain

    def text_size(self) -> int:
        """Bytes of code in the project's own objects."""
        sizes = output_of([self.tools.binary_tool("size"), "-A", *self.objects]).decode()
        rows = (line.split() for line in sizes.splitlines())
        return sum(int(row[1]) for row in rows if row and row[0].startswith(".text"))

    def run(self, workload: Workload, launcher: Sequence[str]) -> subprocess.CompletedProcess:
        with self._input(workload).open("rb") as stdin:
            command = [*launcher, self.executable, *workload.arguments]
            done = subprocess.run(command, stdin=stdin, capture_output=True, env={}, timeout=600)
        if done.returncode:
            raise Error(f"{self.executable} ended {workload.name} with status {done.returncode}")
        self._output(workload).write_bytes(done.stdout)
        return done

    def instructions(self, workload: Workload) -> int:
        counts = counts_in(self.run(workload, counting_launcher(self.tools)).stderr)
        assert counts is not None
        return counts.whole

    def seconds(self, workload: Workload) -> float:
        with self._input(workload).open("rb") as stdin:
            return usage_of([self.executable, *workload.arguments], stdin).seconds

    def output(self, workload: Workload) -> Path:
        """The file with what the workload prints."""
        if not self._output(workload).exists():
            self.run(workload, self.tools.launcher())
        return self._output(workload)

    def _output(self, workload: Workload) -> Path:
        return self.executable.with_name(f"{workload.name}.out")

    def _input(self, workload: Workload) -> Path:
        if isinstance(workload.stdin, Workload):
            return self.output(workload.stdin)
        return workload.stdin or Path("/dev/null")


def build(project: Project, compiler: str, setting: Setting, only: Collection[str] = ()) -> Program:
    """If `only` names files, we compile those and clang the rest."""
    folder = setting.folder / f"{project.name}-{setting.tools.cpu}{setting.level}-{compiler}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if compiler != OURS or only:
        peer = CLANG if compiler == OURS else compiler
        shutil.copytree(_objects_of_peer(project, peer, setting), folder, dirs_exist_ok=True)
    if compiler == OURS:
        sources = [path for path in project.sources if not only or path.name in only]
        _compile(sources, [*setting.command(OURS), *project.flags], folder)
    objects, tools = sorted(folder.glob("*.o")), setting.tools
    flags = ["-no-pie"]  # A profile then needs no load address.
    if tools.is_host and project.repeats > 1:
        flags += [f"-DREPEATS={project.repeats}", str(INPUTS / "repeat.c"), "-Wl,--wrap=main"]
    tools.link(objects, folder / "program", flags)
    return Program(folder / "program", objects, tools)


def _objects_of_peer(project: Project, peer: str, setting: Setting) -> Path:
    command = [*setting.command(peer), *project.flags]
    flags = [flag for flag in command if not flag.startswith("-I")]
    key = [output_of([command[0], "--version"]), *flags, *map(Path.read_bytes, project.sources)]
    return cached("peer", key, lambda folder: _compile(project.sources, command, folder))


def _compile(sources: Sequence[Path], command: Sequence[str], folder: Path) -> None:
    if sources:
        output_of([*command, "-c", *sources], folder)


def output_of(command: Sequence[str | Path], folder: Path | None = None) -> bytes:
    done = subprocess.run(command, cwd=folder, capture_output=True)
    if done.returncode:
        raise Error(f"{command[0]} failed:\n{done.stderr.decode(errors='replace')}")
    return done.stdout
