"""The system's assembler, linker and emulator for each CPU."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..diagnostics import Error
from .march import March, detect, parse_march
from .tools import find_tool, run_tool

_ALIASES = {"amd64": "x86_64", "x86-64": "x86_64", "arm64": "aarch64", "rv64": "riscv64"}
_SYSTEM = re.compile(r"(-unknown|-pc)?(-linux(-gnu)?)?$")


@dataclass(frozen=True)
class LinkerFlag:
    """A flag such as `-lfoo` or `-Wl,--whole-archive`, whose place among the files matters."""

    text: str


LinkerInput = str | Path | LinkerFlag


@dataclass(frozen=True)
class Toolchain:
    """Linux on one CPU, as Debian packages it."""

    cpu: str

    @property
    def triple(self) -> str:
        return f"{self.cpu}-linux-gnu"

    @property
    def is_host(self) -> bool:
        return self.cpu == host_cpu()

    def compiler(self) -> str:
        """The C compiler that assembles and links for this CPU."""
        if self.is_host:
            return find_tool(["cc", "gcc", "clang"], "gcc")
        return find_tool([f"{self.triple}-gcc"], f"gcc-{self.triple.replace('_', '-')}")

    def binary_tool(self, name: str) -> str:
        """One of binutils, such as `ar`, for this CPU."""
        if self.is_host:
            return find_tool([name], "binutils")
        return find_tool([f"{self.triple}-{name}"], f"binutils-{self.triple.replace('_', '-')}")

    def link(self, inputs: Sequence[LinkerInput], output: Path, flags: Sequence[str] = ()) -> None:
        """Make an executable. One for another CPU is static unless `flags` has `-pie`."""
        kind = [] if self.is_host or {"-pie", "-shared", "-c"} & set(flags) else ["-static"]
        words = [
            each.text if isinstance(each, LinkerFlag) else Path(each).absolute() for each in inputs
        ]
        run_tool([self.compiler(), *kind, "-o", output.absolute(), *words, *flags, "-lm"])

    def launcher(self, march: March | None = None) -> list[str]:
        """What goes before an executable on the command line that runs it."""
        if self.is_host and (march is None or march.features <= detect(self.cpu).features):
            return []
        qemu = find_tool([f"qemu-{self.cpu}", f"qemu-{self.cpu}-static"], "qemu-user")
        libraries = [] if self.is_host else ["-L", f"/usr/{self.triple}"]
        return [qemu, *libraries, *(_emulated_cpu(march) if march else ())]

    def runnable(self, march: March) -> March:
        """Without Zicond if the emulator lacks that, as QEMU did before 8.1."""
        if "zicond" not in march.features or not (launcher := self.launcher(march)):
            return march
        trial = subprocess.run([*launcher, os.devnull], capture_output=True)
        return march.without("zicond") if b"zicond" in trial.stderr else march


def _emulated_cpu(march: March) -> list[str]:
    if march.cpu != "riscv64":
        return ["-cpu", "max"]
    extensions = [f"{name}=true" for name in sorted(march.features) if name.startswith("z")]
    return ["-cpu", ",".join(["rv64", *extensions])]


TOOLCHAINS = {cpu: Toolchain(cpu) for cpu in ("x86_64", "riscv64", "aarch64")}


def host_cpu() -> str:
    machine = os.uname().machine.lower()
    return _ALIASES.get(machine, machine)


def march_named(name: str) -> March:
    """What `-march` takes."""
    return detect(toolchain().cpu) if name == "native" else parse_march(name)


def runs_on_host(name: str) -> March:
    """`march_named`, for code that is to run in this process."""
    march, host = march_named(name), march_named("native")
    if march.cpu != host.cpu or not march.features <= host.features:
        raise Error(f"this machine cannot run code for -march={name}: it has {host.name}")
    return march


def toolchain(name: str | None = None) -> Toolchain:
    """The tools for a CPU or a triple; by default, for the host."""
    cpu = host_cpu() if name is None else _SYSTEM.sub("", name)
    cpu = _ALIASES.get(cpu, cpu)
    if cpu not in TOOLCHAINS:
        raise Error(f"there is no back end for '{cpu}'; the targets are {', '.join(TOOLCHAINS)}")
    return TOOLCHAINS[cpu]
