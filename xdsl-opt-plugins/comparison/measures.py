"""What is measured of each function, from its assembly and its object file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...runtime.tools import find_tool, run_tool


@dataclass(frozen=True)
class Measure:
    name: str
    is_summed: bool = True
    """Else its mean over the functions is shown."""
    more_is_better: bool = False


MEASURES = {
    each.name: each
    for each in (
        *map(Measure, ("instructions", "bytes", "spills", "reloads", "spilled SGPRs")),
        *(Measure(name, is_summed=False) for name in ("SGPRs", "VGPRs", "AGPRs", "scratch")),
        Measure("occupancy", is_summed=False, more_is_better=True),
    )
}


@dataclass(frozen=True)
class Function:
    lines: list[str]
    """Its instructions and labels, without what depends on the other functions."""
    values: dict[str, int]
    """By the name of a measure. Those that the target lacks are missing."""


_COMMENTS = {"aarch64": "//", "arm64": "//", "amdgcn": ";"}
_DECLARATION = re.compile(r'^\s*\.type\s+("(?:[^"\\]|\\.)*"|[^\s,]+),\s*[@%]function', re.M)
_NUMBERED_BY_FUNCTION = re.compile(r"(\.L(?:BB|CPI|JTI))\d+_")
_NUMBERED_BY_FILE = re.compile(r"(\.L(?:pcrel_hi|tmp|tlsdesc_hi|post_getpc))\d+")
_UNUSED_LABELS = (".Lfunc_", ".Ltmp", ".Lpcrel_hi")
_STATED = {
    "SGPRs": re.compile(r"^; TotalNumSgprs: (\d+)$", re.M),
    "VGPRs": re.compile(r"^; NumVgprs: (\d+)$", re.M),
    "AGPRs": re.compile(r"^; NumAgprs: (\d+)$", re.M),
    "scratch": re.compile(r"^; ScratchSize: (\d+)$", re.M),
    "occupancy": re.compile(r"^; Occupancy: (\d+)$", re.M),
}
_SPILLED_SGPRS = re.compile(r"\.sgpr_spill_count: (\d+)\n +\.symbol: +'?(.*)\.kd'?\n")
_SYMBOL = re.compile(r"^[0-9a-f]+ ([0-9a-f]+) ([A-Za-z]) (.*)", re.M)


def functions_in(assembly: str, object_file: Path, architecture: str) -> dict[str, Function]:
    nm = find_tool(("llvm-nm-22", "llvm-nm", "nm"), "binutils")
    listing = run_tool([nm, "--print-size", "--defined-only", "--quiet", object_file])
    sizes = {name: int(size, 16) for size, _, name in _SYMBOL.findall(_decoded(listing))}
    spilled = {name: int(count) for count, name in _SPILLED_SGPRS.findall(assembly)}
    functions: dict[str, Function] = {}
    for name, text in _pieces(assembly):
        lines = _code(text.partition(".size")[0], _COMMENTS.get(architecture, "#"))
        values = {
            "instructions": sum(line.startswith(" ") for line in lines),
            "spills": len(re.findall(r"-byte (?:Folded )?Spill", text)),
            "reloads": len(re.findall(r"-byte (?:Folded )?Reload", text)),
        }
        values |= {"bytes": sizes[name]} if name in sizes else {}
        values |= {"spilled SGPRs": spilled[name]} if name in spilled else {}
        for measure, pattern in _STATED.items() if architecture == "amdgcn" else ():
            if found := pattern.search(text):
                values[measure] = int(found[1])
        functions[name] = Function(lines, values)
    return functions


def _decoded(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _pieces(assembly: str) -> Iterator[tuple[str, str]]:
    """Each function's name, and the text from its label to the next function. An alias has none."""
    _, *pieces = _DECLARATION.split(assembly)
    for symbol, text in zip(pieces[::2], pieces[1::2], strict=True):
        _, label, body = text.partition(f"\n{symbol}:")
        if label:
            yield re.sub(r"\\(.)", r"\1", symbol[1:-1]) if symbol[0] == '"' else symbol, body


def _code(text: str, comment: str) -> list[str]:
    text = _NUMBERED_BY_FILE.sub(r"\1", _NUMBERED_BY_FUNCTION.sub(r"\1", text))
    lines: list[str] = []
    for written in text.split("\n"):
        line = " ".join(written.partition(comment)[0].split())
        if line.endswith(":"):
            if not line.startswith(_UNUSED_LABELS):
                lines.append(line)
        elif line and not line.startswith("."):
            lines.append(f"  {line}")
    return lines
