"""The compilers under test. Each turns a SysY file into assembly for a CPU."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from lowerdeck.diagnostics.source import Source
from lowerdeck.runtime.toolchain import Toolchain
from lowerdeck.runtime.tools import find_tool, run_tool

_PRELUDE = """\
extern "C" {
int getint(), getch(), getarray(void *), getfarray(void *);
float getfloat();
void putint(int), putch(int), putfloat(float), putf(const char *, ...);
void putarray(int, const void *), putfarray(int, const void *);
void _sysy_starttime(int), _sysy_stoptime(int);
}
#define starttime() _sysy_starttime(__LINE__)
#define stoptime() _sysy_stoptime(__LINE__)
#line 1
"""
_KEYWORDS = "const int float void if else while break continue return main"
_RESERVED = {*_KEYWORDS.split(), *re.findall(r"(\w+)\(", _PRELUDE)}
_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?\*/)
      | "(?:\\.|[^"\\])*"
      | (?P<float>0[xX][\da-fA-F.]+[pP][-+]?\d+ | (?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?
                  | \d+[eE][-+]?\d+)
      | \d\w*
      | (?P<name>[A-Za-z_]\w*)""",
    re.S | re.X,
)


def as_cpp(source: str) -> str:
    """The same program in C++, whose `const` folds as SysY's does."""

    def translate(token: re.Match[str]) -> str:
        if token["comment"]:
            return "\n" * token[0].count("\n") or " "
        if token["float"]:
            return f"{token[0]}f"
        return f"sy_{token[0]}" if token["name"] and token[0] not in _RESERVED else token[0]

    return _PRELUDE + _TOKEN.sub(translate, source)


class Compiler(Protocol):
    @property
    def name(self) -> str: ...

    def compile(self, source: Path, tools: Toolchain) -> bytes: ...


@dataclass(frozen=True)
class Peer:
    """GCC or clang at an optimisation level."""

    family: str
    level: str

    @property
    def name(self) -> str:
        return f"{self.family} {self.level}"

    def command(self, tools: Toolchain) -> list[str]:
        if self.family == "gcc":
            driver = [find_tool([f"{tools.triple}-g++"], f"g++-{tools.triple}"), "-Wno-narrowing"]
        else:
            driver = [find_tool(["clang-22", "clang"], "clang-22"), f"--target={tools.triple}"]
            driver += ["-Wno-c++11-narrowing", "-fno-integrated-as", "-fbracket-depth=4096"]
            driver += ["-march=rv64gc", "-mabi=lp64d"] if tools.cpu == "riscv64" else []
        semantics = ["-fwrapv", "-ffp-contract=off", "-fno-exceptions"]
        return [*driver, self.level, *semantics, "-w", "-S", "-xc++", "-", "-o", "-"]

    def compile(self, source: Path, tools: Toolchain) -> bytes:
        text = Source.decode(str(source), source.read_bytes()).text
        assembly = run_tool(self.command(tools), as_cpp(text).encode())
        # clang spells out RV64GC in extensions that older assemblers have not heard of.
        return re.sub(rb"\t\.attribute\t5,.*", b"", assembly)


@dataclass(frozen=True)
class Lowerdeck:
    """`lowerdeck build`, in a process of its own."""

    level: str = "-O2"

    @property
    def name(self) -> str:
        return "lowerdeck"

    def command(self, source: Path, tools: Toolchain) -> list[str]:
        program = str(Path(sys.executable).with_name("lowerdeck"))
        flags = [self.level, "--target", tools.cpu, "-S", "-o", "-", "--no-cache", "-j1"]
        return [program, "build", str(source.absolute()), *flags]

    def compile(self, source: Path, tools: Toolchain) -> bytes:
        return run_tool(self.command(source, tools))


GCC = Peer("gcc", "-O2")
CLANG = Peer("clang", "-O3")
