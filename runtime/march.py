"""What `-march` names: a CPU, and the extensions of it that code may use."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from ..diagnostics import Error

BASELINES = {"x86_64": "x86-64-v2", "aarch64": "armv8-a", "riscv64": "rv64gc"}
"""What code for each CPU needs unless it says otherwise."""

_X86_LEVELS = {
    "x86-64": "sse2",
    "x86-64-v2": "sse3 ssse3 sse4.1 sse4.2 popcnt",
    "x86-64-v3": "avx avx2 fma f16c bmi bmi2 lzcnt movbe",
}
"""What each level adds."""
_X86_MODELS = {
    "x86-64": "k8 nocona core2 penryn",
    "x86-64-v2": "nehalem corei7 westmere sandybridge ivybridge silvermont goldmont tremont",
    "x86-64-v3": """x86-64-v4 haswell core-avx2 broadwell skylake skylake-avx512 cascadelake
        icelake-client icelake-server tigerlake rocketlake alderlake raptorlake meteorlake
        sapphirerapids znver1 znver2 znver3 znver4 znver5""",
}
"""By the highest of our levels that they reach."""
_LINUX_NAMES = {
    "sse3": "pni",
    "sse4.1": "sse4_1",
    "sse4.2": "sse4_2",
    "bmi": "bmi1",
    "lzcnt": "abm",
}

_ARM = re.compile(r"armv(8(\.\d)?|9(\.\d)?)-a(\+(?!nofp\b|nosimd\b)[a-z0-9-]+)*")

_VERSION = r"(?:\d+(?:p\d+)?)?"
_RISCV = re.compile(rf"rv64((?:[gimafdqcbvh]{_VERSION}_?)+?)((?:_?[zs][a-z0-9]+)(?:_[a-z0-9]+)*)?")
_RISCV_USED = ("zba", "zbb", "zbs", "zicond")
_RISCV_UNUSED = re.compile(
    r"zi(csr|fencei|cntr|hpm|hintpause|hintntl|cbo[mpz]|mop|c64b|cc\w+)|zmmul|za(amo|lrsc|wrs|64rs)"
    r"|zb(c|k[bcx])|zc(a|b|d|mop)|zf(a|h|hmin)|z[kv]\w*|s\w+"
)


@dataclass(frozen=True)
class March:
    cpu: str
    name: str
    """In its shortest spelling, without the extensions that we have no use for."""
    features: frozenset[str]
    """By LLVM's names."""

    def without(self, extension: str) -> "March":
        """For RISC-V."""
        return parse_march(self.name.replace(f"_{extension}", ""))

    @property
    def front_end_flags(self) -> list[str]:
        """With these, clang's macros promise only what we compile."""
        if self.cpu == "riscv64" and not self.name.startswith("rv64gc"):
            # Compressing is the assembler's work, and IR that forbids it is refused.
            with_c = self.name.replace("rv64g", "rv64gc")
            return [f"-march={with_c}", "-U__riscv_compressed", "-U__riscv_c", "-U__riscv_zca"]
        if self.cpu != "x86_64":
            return [f"-march={self.name}"]
        return [f"-march={self.name}", "-mno-cx16", "-U__XSAVE__"]

    @property
    def assembler_flags(self) -> list[str]:
        """Only RISC-V's assembler must be told. It learnt of Zicond in binutils 2.41."""
        return [f"-march={self.without('zicond').name}"] if self.cpu == "riscv64" else []


def _x86(level: str) -> March:
    levels = list(_X86_LEVELS)
    added = (_X86_LEVELS[each] for each in levels[: levels.index(level) + 1])
    return March("x86_64", level, frozenset(" ".join(added).split()))


def _riscv(text: str, letters: str, rest: str) -> March:
    single = set(re.sub(r"\d+p\d+|[\d_]", "", letters).replace("g", "imafd"))
    if not single >= set("imafd"):
        raise Error(f"-march={text} is not supported: our code needs at least rv64g")
    named = {re.sub(r"\d+p\d+$", "", each) for each in rest.split("_") if each}
    for name in sorted(named):
        if name not in _RISCV_USED and not _RISCV_UNUSED.fullmatch(name):
            raise Error(f"-march={text} has the unknown extension '{name}'")
    named |= {"zba", "zbb", "zbs"} if "b" in single else set[str]()
    used = [each for each in _RISCV_USED if each in named]
    name = "_".join(["rv64gc" if "c" in single else "rv64g", *used])
    return March("riscv64", name, frozenset({"fma", *used}))


@lru_cache(maxsize=64)
def parse_march(text: str) -> March:
    """Any name but `native`."""
    for level, models in _X86_MODELS.items():
        if text in (level, *models.split()):
            return _x86(level)
    if _ARM.fullmatch(text):
        return March("aarch64", "armv8-a", frozenset({"neon", "fma"}))
    if found := _RISCV.fullmatch(text[:1000]):
        return _riscv(text, found[1], found[2] or "")
    known = f"{', '.join(_X86_LEVELS)}, native, armv8-a, or a string such as rv64gc_zba_zbb_zbs"
    raise Error(f"-march={text} is not known; use {known}")


def baseline(cpu: str) -> March:
    return parse_march(BASELINES[cpu])


@cache
def detect(cpu: str) -> March:
    """What this machine runs, given its CPU. Linux lists only what the system has enabled."""
    try:
        text = Path("/proc/cpuinfo").read_text(errors="replace")
    except OSError:
        return baseline(cpu)
    found = re.search(r"^(?:flags|isa)\s*:(.*)", text, re.M)
    if found is None or cpu == "aarch64":
        return baseline(cpu)
    if cpu == "riscv64":
        used = [each for each in _RISCV_USED if each in found[1].strip().split("_")]
        return parse_march("_".join(["rv64gc", *used]))
    listed = found[1].split()
    levels = [_x86(level) for level in reversed(_X86_LEVELS)]
    return next(
        (m for m in levels if all(_LINUX_NAMES.get(f, f) in listed for f in m.features)), levels[-1]
    )
