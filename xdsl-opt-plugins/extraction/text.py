"""Cutting functions out of LLVM IR and MIR. What stays keeps its line numbers."""

from collections.abc import Collection, Iterable

from ...diagnostics import Error, Place
from ...diagnostics.source import Source
from ...dialects.llvm_syntax.outline import Entity, needed, outline, with_bodies_of
from ...frontends.mir.outline import Outline
from ...runtime.tools import find_tool, run_tool
from ..names import suggestion

_BITCODE = b"BC\xc0\xde"


def check_defined(functions: Iterable[str], defined: Collection[str], file: str | None) -> None:
    for name in functions:
        if name not in defined:
            hint = suggestion(name, sorted(defined)) if defined else ""
            cause = f"no function named '{name}' is defined here{hint}"
            raise Error(cause, Place(file) if file else None)


def extract_from_ll(data: bytes, file: str, functions: Collection[str]) -> bytes:
    if data.startswith(_BITCODE):
        data = run_tool([find_tool(("llvm-dis-22", "llvm-dis"), "llvm-22")], data)
    entities = outline(Source.decode(file, data).text)
    defined = {each.name[1:] for each in entities if each.name and each.is_definition}
    check_defined(functions, defined, file)
    lines: list[str] = []
    for entity in only_functions(entities, functions):
        lines += [""] * (entity.line - len(lines))
        lines += entity.text.split("\n")
    return "\n".join([*lines, ""]).encode(errors="surrogateescape")


def only_functions(entities: list[Entity], functions: Collection[str]) -> list[Entity]:
    names = [f"@{name}" for name in functions]
    kept = needed(with_bodies_of(entities, names), names)
    return [entity.exported() for entity in kept if not entity.is_comment]


def extract_from_mir(data: bytes, file: str, functions: Collection[str]) -> bytes:
    mir = Outline.of(Source.decode(file, data).text)
    check_defined(functions, {each.name for each in mir.functions if each.name}, file)
    mir.keep([each for each in mir.functions if each.name in functions])
    if mir.ir is not None:
        mir.ir = [entity.exported() for entity in mir.ir]
    return mir.text(keep_lines=True).encode(errors="surrogateescape")


TEXT_EXTRACTORS = {"ll": extract_from_ll, "mir": extract_from_mir}
"""By the name of the front end."""
