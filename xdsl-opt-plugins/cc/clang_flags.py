"""What clang's driver is told. A flag that would come to nothing is refused here, by name.

The `-f` and `-W` flags go by the tables that `build` has.
"""

import sys
from collections.abc import Sequence

from ...diagnostics import Error
from ...runtime.clang import NO_FRAME_POINTERS, NO_HARDENING
from ...runtime.march import March, baseline
from ...runtime.toolchain import march_named
from ..debug_flags import DebugFlags, is_debug_flag
from ..features import matches, needs_ubsan
from ..tool_flags import tool_flags
from .command_line import CommandLine
from .macros import macro_flags

_FOR_THE_DRIVER = "-fsyntax-only -fdirectives-only -fuse-ld=* -fpch-* -fno-pch-* -W[lap],*"
"""These look like flags for compiling, and choose or instruct its other jobs."""

_REFUSED = {
    "-p -pg -coverage --coverage": "our back ends lack profiles",
    "-emit-llvm": "`lowerdeck opt -t ll` writes LLVM IR",
    "-mllvm": "it is for LLVM's own passes",
    "-gsplit-dwarf*": "we write no .dwo files",
    "-specs* --specs*": "clang's driver reads no spec files",
    "-m32 -mx32 -m16 -mabi=ilp32*": "our code is for 64-bit CPUs",
}

_STRICT_FLOATS = {
    "-frounding-math": "-fno-rounding-math -ffast-math",
    "-ftrapping-math": "-fno-trapping-math -ffast-math",
    "-ffp-model=strict": "-ffp-model=*",
    "-ffp-exception-behavior=strict -ffp-exception-behavior=maytrap": "-ffp-exception-behavior=*",
}
"""With the flags that take each back."""

_MACHINE_FLAGS = {
    "it tunes, or states what holds anyway": """
        -mtune=* -m64 -mmmx -msse -mfpmath=sse -m80387 -mabi=sysv -mabi=lp64 -mabi=lp64d
        -mlittle-endian -mred-zone -mno-red-zone -mcmodel=small -mcmodel=medlow -mcmodel=medany
        -mno-strict-align -mno-outline-atomics -mno-save-restore -mtls-dialect=* -masm=att
    """,
    "it shapes types": "-mms-bitfields -mno-ms-bitfields",
    "it is for the assembler": "-mrelax -mno-relax",
    "it changes the IR, whose reader keeps that or refuses it": """
        -momit-leaf-frame-pointer -mno-omit-leaf-frame-pointer -mbranch-protection=*
    """,
}
"""Those that clang may see."""
_X86_EXTENSIONS = "sse3 ssse3 sse4.[12] popcnt avx* fma* f16c bmi* lzcnt movbe"


def compiling_flags(line: CommandLine) -> list[str]:
    """The flags that `Build` goes by."""
    return [
        flag
        for flag in line.flags
        if flag.startswith(("-f", "-W")) and not matches(flag, _FOR_THE_DRIVER)
    ]


def clang_flags(line: CommandLine) -> list[str]:
    """The whole command line, files included."""
    for flag in line.flags:
        for patterns, reason in _REFUSED.items():
            if matches(flag, patterns):
                raise Error(f"{flag} is not supported: {reason}")
    checked = compiling_flags(line)
    if not line.via_llc:
        _check_floats(checked)
    # GCC says nothing of a flag that this step has no use for, and build files count on that.
    words = [f"--target={line.tools.triple}", "-Qunused-arguments", *NO_HARDENING]
    words += ["-fcolor-diagnostics"] if sys.stderr.isatty() else []
    words += [f"-O{line.level}", *_for_cpu(line)]
    for argument in line.arguments:
        if argument[0] not in checked:
            words += argument if line.via_llc else _for_our_back_end(argument, line)
    words += tool_flags(checked).front_end
    if "-shared" in line.flags:
        words.append("-fPIC")
    if needs_ubsan(checked):  # GCC's library, as for `build`: clang's own is a package apart.
        words += ["-fno-sanitize-link-runtime", "-lubsan"]
    if not line.via_llc:
        words += DebugFlags.among(line.flags).for_clang
        words.append("-fno-integrated-as")  # So there is assembly, for the system's assembler.
    return words


def _check_floats(flags: Sequence[str]) -> None:
    """The reader would refuse these only in a file that has floats, and a probe has none."""
    for on, off in _STRICT_FLOATS.items():
        stated = [flag for flag in flags if matches(flag, f"{on} {off}")]
        if stated and matches(stated[-1], on):
            raise Error(f"{stated[-1]} is not supported: our code ignores the float environment")


def _march(line: CommandLine) -> March:
    march = march_named(line.march) if line.march else baseline(line.tools.cpu)
    if march.cpu != line.tools.cpu:
        raise Error(f"-march={line.march} is for {march.cpu}, not {line.tools.cpu}")
    return march


def _for_cpu(line: CommandLine) -> list[str]:
    if line.via_llc:
        # LLVM's DWARF 5 for RISC-V has relocations on which ld crashes before binutils 2.41.
        dwarf = ["-fdebug-default-version=4"] if line.tools.cpu == "riscv64" else []
        return [*dwarf, f"-march={line.march}"] if line.march else dwarf
    march = _march(line)
    stated = [*march.front_end_flags, *(f"-Wa,{flag}" for flag in march.assembler_flags)]
    return [*(stated if line.march else ()), NO_FRAME_POINTERS, *macro_flags(march.cpu)]


def _for_our_back_end(argument: Sequence[str], line: CommandLine) -> Sequence[str]:
    flag = argument[0]
    if is_debug_flag(flag):
        return ()
    if not flag.startswith("-m") or matches(flag, " ".join(_MACHINE_FLAGS.values())):
        return argument
    if flag.startswith("-mcpu="):  # Code for the baseline runs there.
        return [f"-mtune={flag.removeprefix('-mcpu=').partition('+')[0]}"]
    feature, march = flag.removeprefix("-m").removeprefix("no-"), _march(line)
    if march.cpu == "x86_64" and flag.removeprefix("-m") in march.features:
        return argument
    if flag.startswith("-mno-") and matches(feature, _X86_EXTENSIONS):
        if feature not in march.features:
            return argument
    raise Error(f"{flag} is not supported; -march chooses the instructions that our code may use")
