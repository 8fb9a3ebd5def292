"""The programs: where their sources are, how they are compiled, and what they are asked to do."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lowerdeck.diagnostics import Error
from lowerdeck.runtime.cache import cached
from lowerdeck.runtime.tools import run_tool

INPUTS = Path(__file__).resolve().with_name("inputs")
SHARED = Path(os.environ.get("LOWERDECK_SHARED", INPUTS.parents[3] / "shared"))
_PORTABLE = ("-w", "-ffp-contract=off")
"""So that all compilers' programs print the same."""


@dataclass(frozen=True)
class Workload:
    name: str
    arguments: Sequence[str | Path] = ()
    stdin: "Path | Workload | None" = None
    """A file, or the workload whose output this one reads."""


@dataclass(frozen=True)
class Project:
    name: str
    sources: Sequence[Path]
    flags: Sequence[str]
    workloads: Sequence[Workload]
    repeats: int = 1
    """How often a timed process calls `main`, for a program that is too short to time."""


@cache
def debian_source(package: str) -> Path:
    tool = SHARED / "tools/debian-source"
    if not tool.exists():
        raise Error(f"there is no {tool}; set LOWERDECK_SHARED to the folder that has it")
    return cached("source", [package], lambda folder: run_tool([tool, package, folder])) / package


def lua() -> Project:
    sources = [p for p in sorted(debian_source("lua5.4").glob("src/*.c")) if p.name != "luac.c"]
    repeatable = ["-Dluai_makeseed(L)=0", "-Dl_randomizePivot()=0"]
    workloads = [
        Workload(f"lua {script.stem}", [script]) for script in sorted(INPUTS.glob("*.lua"))
    ]
    return Project("lua", sources, [*_PORTABLE, "-DLUA_USE_POSIX", *repeatable], workloads)


def lz4() -> Project:
    folder = debian_source("lz4")
    sources = sorted([*folder.glob("lib/*.c"), *folder.glob("programs/*.c")])
    pack = Workload("lz4 -1", ["-1"], _xml("wordnet_glossary-20010201.rdf"))
    workloads = [pack, Workload("lz4 -9", ["-9"], _text()), Workload("lz4 -d", ["-d"], pack)]
    return Project("lz4", sources, [*_PORTABLE, f"-I{folder}/lib"], workloads)


def bzip2() -> Project:
    folder = debian_source("bzip2")
    names = ["blocksort", "huffman", "crctable", "randtable", "compress", "decompress", "bzlib"]
    sources = [folder / f"{name}.c" for name in (*names, "bzip2")]
    pack = Workload("bzip2 -9", ["-9"], _text())
    workloads = [pack, Workload("bzip2 -d", ["-d"], pack)]
    return Project("bzip2", sources, _PORTABLE, workloads)


def expat() -> Project:
    library = debian_source("expat") / "expat/lib"
    sources = [library / f"xml{name}.c" for name in ("parse", "role", "tok")]
    workloads = [Workload("expat", stdin=_xml("nes96.xml"))]
    flags = [*_PORTABLE, f"-I{library}", f"-I{INPUTS}"]
    return Project("expat", [*sources, INPUTS / "digest_xml.c"], flags, workloads)


def _driver(name: str, repeats: int) -> Project:
    flags = [*_PORTABLE, "-DSTBI_NO_SIMD", "-DXXH_VECTOR=0"]
    source = SHARED / f"inputs/riscv/drivers/{name}.c"
    return Project(name, [source], flags, [Workload(name)], repeats)


def _text() -> Path:
    """Lua's sources, end to end."""
    text = b"".join(map(Path.read_bytes, lua().sources))
    return cached("text", [text], lambda folder: (folder / "text").write_bytes(text)) / "text"


def _xml(name: str) -> Path:
    return debian_source("expat") / "testdata/largefiles" / name


DEBIAN = {"lua": lua, "lz4": lz4, "bzip2": bzip2, "expat": expat}
PROJECTS = DEBIAN | {
    "hash": lambda: _driver("hash", 200),
    "sprintf": lambda: _driver("sprintf", 30),
    "font": lambda: _driver("font", 40),
    "png": lambda: _driver("png", 10),
}
