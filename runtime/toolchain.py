"""The system's assembler, linker and emulator for each CPU."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..diagnostics import Error
from .tools import find_tool, run_tool

_ALIASES = {"amd64": "x86_64", "x86-64": "x86_64", "arm64": "aarch64", "rv64": "riscv64"}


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

    def launcher(self) -> list[str]:
        """What goes before an executable on the command line that runs it."""
        if self.is_host:
            return []
        qemu = find_tool([f"qemu-{self.cpu}", f"qemu-{self.cpu}-static"], "qemu-user")
        return [qemu, "-L", f"/usr/{self.triple}"]


TOOLCHAINS = {cpu: Toolchain(cpu) for cpu in ("x86_64", "riscv64", "aarch64")}


def host_cpu() -> str:
    machine = os.uname().machine.lower()
    return _ALIASES.get(machine, machine)


def toolchain(name: str | None = None) -> Toolchain:
    """The tools for a CPU or a triple; by default, for the host."""
    cpu = host_cpu() if name is None else name.removesuffix("-linux-gnu").removesuffix("-unknown")
    cpu = _ALIASES.get(cpu, cpu)
    if cpu not in TOOLCHAINS:
        raise Error(f"there is no back end for '{cpu}'; the targets are {', '.join(TOOLCHAINS)}")
    return TOOLCHAINS[cpu]
