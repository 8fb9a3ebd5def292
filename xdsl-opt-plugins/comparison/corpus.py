"""The files to compile, the target of each, and the LLVM IR of those in C."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...diagnostics import Error, Place
from ...frontends.mir import likely_target
from ...runtime.clang import find_clang
from ...runtime.toolchain import host_cpu, toolchain
from ...runtime.tools import run_tool
from ..reading import read_input

_FOR_CLANG = {
    ".c": (),
    ".cl": ("-cl-std=CL2.0",),
    ".hip": ("--offload-device-only", "-nogpuinc"),
}
_SUFFIXES = (*_FOR_CLANG, ".ll", ".mir")
_TRIPLE = re.compile(rb'^\s*target triple = "([^"]+)"', re.M)
_GPU = "amdgcn-amd-amdhsa"


def files_in(paths: Sequence[str]) -> list[Path]:
    """Each file once, and those of a folder at any depth, in the order of their names."""
    files: dict[Path, Path] = {}
    for path in map(Path, paths):
        for file in _expanded(path):
            files.setdefault(file.resolve(), file)
    return list(files.values())


def _expanded(path: Path) -> Iterator[Path]:
    kinds = ", ".join(_SUFFIXES)
    if path.is_dir():
        found = [each for each in path.rglob("*") if each.suffix in _SUFFIXES and each.is_file()]
        if not found:
            raise Error(
                f"this folder has no file to compile: none ends in {kinds}", Place(str(path))
            )
        yield from sorted(found)
    elif not path.is_file():
        raise Error("cannot read this file", Place(str(path)))
    elif path.suffix not in _SUFFIXES:
        raise Error(f"the extension does not say what this file is; use {kinds}", Place(str(path)))
    else:
        yield path


def triple_named(target: str) -> str:
    if target.count("-") >= 2:
        return target
    return _GPU if target in ("amdgcn", "amdgpu") else toolchain(target).triple


@dataclass(frozen=True)
class Platform:
    """What the user has said of the machine. The files say the rest."""

    triple: str | None = None
    cpu: str | None = None
    c_flags: Sequence[str] = ()


@dataclass(frozen=True)
class Unit:
    path: Path
    triple: str
    for_llc: Path
    """The file itself, or what clang has made of it."""
    llc_defaults: Sequence[str]
    """What clang would tell llc of this IR."""
    c_flags: Sequence[str]

    @property
    def architecture(self) -> str:
        return self.triple.partition("-")[0]


def prepare(path: Path, platform: Platform, scratch: Path, needs_ir: bool) -> Unit:
    """`scratch` is a name for the IR."""
    is_gpu = path.suffix in (".cl", ".hip") or (platform.cpu or "").startswith("gfx")
    default = platform.triple or (_GPU if is_gpu else None)
    if path.suffix in _FOR_CLANG:
        triple = default or triple_named(host_cpu())
        text = _ir_of(path, triple, platform) if needs_ir else b""
        (for_llc := scratch).write_bytes(text)
    else:
        for_llc, text = path.absolute(), read_input(path)[1]
        triple = _triple_of(path, text, default)
    return Unit(path, triple, for_llc, _llc_defaults(triple, text), platform.c_flags)


def _triple_of(path: Path, text: bytes, default: str | None) -> str:
    if (stated := _TRIPLE.search(text)) is None:
        is_mir = path.suffix == ".mir"
        guess = likely_target(text.decode(errors="replace")) if is_mir else host_cpu()
        return default or triple_named(guess)
    triple = stated[1].decode(errors="replace")
    own = triple.partition("-")[0]
    if default and own != default.partition("-")[0]:
        raise Error(f"this IR was made for {own}, not {default}", Place(str(path)))
    return triple


def _ir_of(path: Path, triple: str, platform: Platform) -> bytes:
    flags = [*_FOR_CLANG[path.suffix], "-O2", "-w", "-S", "-emit-llvm", "-o", "-"]
    if triple.startswith("amdgcn"):
        if platform.cpu is None:
            raise Error("name a GPU, as with -mcpu=gfx90a", Place(str(path)))
        is_hip = path.suffix == ".hip"
        gpu = [f"--offload-arch={platform.cpu}"] if is_hip else [f"-mcpu={platform.cpu}"]
        flags += ["-nogpulib", *gpu, *([] if is_hip else [f"--target={triple}"])]
    else:
        # Debian keeps the headers of libraries that serve every CPU beside the host's.
        flags += [f"--target={triple}", "-idirafter", "/usr/include"]
        if platform.cpu:
            flags.append(f"-{'march' if triple.startswith('x86') else 'mcpu'}={platform.cpu}")
    return run_tool([find_clang(), *flags, *platform.c_flags, path.absolute()])


def _llc_defaults(triple: str, text: bytes) -> list[str]:
    """clang leaves these in attributes of functions, where llc does not look for the module."""
    flags = [f"-mtriple={triple}"]
    if b'!"PIC Level"' in text:
        flags.append("-relocation-model=pic")
    if triple.startswith("riscv") and (abi := re.search(rb'!"target-abi", !"lp64([fd])"', text)):
        flags.append(f"-mattr=+{abi[1].decode()}")
    if triple.startswith("amdgcn") and (gpu := re.search(rb'"target-cpu"="([\w-]+)"', text)):
        flags.append(f"-mcpu={gpu[1].decode()}")
    return flags
