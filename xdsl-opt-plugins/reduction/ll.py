"""Reducing LLVM IR, as text: our reader drops attributes and metadata that a fault may need."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from ...diagnostics import Error
from ...dialects.llvm_syntax.outline import Entity, joined, needed, outline
from ...dialects.llvm_syntax.tokens import NAME
from ...frontends.mir.operands import split_list
from ...runtime.tools import find_tool
from .listing import CODE, Listing, in_each_body, rewording
from .ll_body import LLBody
from .program import Checker, Format, Reduction

_ATTACHMENT = re.compile(r',? ![a-zA-Z][\w.]* (?:!\d+|!\{[^{}]*\})|("[^"]*")')
_DEBUG_RECORD = re.compile(r"^ *(?:#dbg_\w+\(|(?:tail )?call void @llvm\.dbg\.).*\n", re.M)
_ANNOTATION = re.compile(
    r'("[^"]*")| #\d+| (?:noundef|nonnull|nocapture|readonly|writeonly|readnone|noalias|returned'
    r"|local_unnamed_addr|unnamed_addr|dso_local|nofree|writable|dead_on_\w+)\b"
    r"| (?:captures|dereferenceable\w*|range)\([^()]*\)| initializes\(\(.*?\)\)"
)
_FLAG = re.compile(r" (?:nsw|nuw|nusw|exact|inbounds|disjoint|nneg|samesign|fast)\b|^tail ")
_VARIABLE = re.compile(
    rf'(@{NAME} = )[^"]*?((?:thread_local\S* |addrspace\S* )*)(global|constant) '
)


class LLProgram(Listing):
    def __init__(self, text: str) -> None:
        self.entities = outline(text)

    def functions(self) -> list[Entity]:
        return [entity for entity in self.entities if entity.is_definition]

    @cached_property
    def _bodies(self) -> dict[Entity, LLBody]:
        called = {name for each in self.entities for name in each.mentioned if name != each.name}
        called.add("@main")
        return {each: LLBody(each, each.name not in called) for each in self.functions()}

    def bodies(self) -> list[LLBody]:
        return list(self._bodies.values())

    def text(self) -> str:
        entities = [
            Entity(body.text()) if (body := self._bodies.get(each)) and body.is_edited else each
            for each in self.entities
            if not each.is_comment
        ]
        roots = [e.name for e in entities if e.name and (e.is_definition or _is_variable(e))]
        return joined(needed(entities, roots))

    def remove_functions(self, functions: Sequence[Entity]) -> None:
        gone = set(functions)
        self.entities = [each.as_declaration() if each in gone else each for each in self.entities]

    def unused_variables(self) -> list[Entity]:
        used = set(needed(self.entities, [each.name or "" for each in self.functions()]))
        return [each for each in self.entities if _is_variable(each) and each not in used]


def _is_variable(entity: Entity) -> bool:
    return entity.text.lstrip().startswith("@")


def _without(pattern: re.Pattern[str], text: str) -> str:
    """The pattern's first group, if it has one, is a string to be left alone."""
    return pattern.sub(lambda match: (match.lastindex and match[1]) or "", text)


def _without_metadata(text: str) -> str:
    return _without(_ATTACHMENT, _DEBUG_RECORD.sub("", text))


def _without_initializer(text: str) -> str:
    variable = _VARIABLE.match(text)
    if variable is None or " external " in variable[0]:
        return text
    value = split_list(text[variable.end() :])[0]
    for type_ in re.finditer(r"(?<=\S) |$", value):
        head = value[: type_.start()]
        if sum(map(head.count, "[{<(")) == sum(map(head.count, "]}>)")):
            return f"{variable[1]}external {variable[2]}{variable[3]} {head}"
    return text


def _remove_entities(program: Any, entities: Sequence[Entity]) -> None:
    gone = set(entities)
    program.entities = [each for each in program.entities if each not in gone]


def _rewording_entities(name: str, reword: Callable[[str], str]) -> Reduction:
    def parts(program: Any) -> list[Entity]:
        symbols = (each for each in program.entities if (each.name or "").startswith("@"))
        return [each for each in symbols if reword(each.text) != each.text]

    def remove(program: Any, entities: Sequence[Entity]) -> None:
        new = {each: replace(each, text=reword(each.text)) for each in entities}
        program.entities = [new.get(each, each) for each in program.entities]

    return Reduction(name, parts, remove)


def _settings(program: Any) -> list[Entity]:
    """Named metadata, the file's name and such. The target stays, as every reader wants it."""
    nameless = (each for each in program.entities if each.name is None and not each.is_comment)
    return [each for each in nameless if not each.text.lstrip().startswith("target")]


def module_reductions() -> list[Reduction]:
    """For a program with `entities`, which may be the IR embedded in MIR."""
    return [
        _rewording_entities("metadata", _without_metadata),
        Reduction("module's settings", _settings, _remove_entities),
        _rewording_entities("attributes", partial(_without, _ANNOTATION)),
        _rewording_entities("initialisers", _without_initializer),
    ]


def _verify_with_llvm(assembler: str, text: str) -> None:
    data = text.encode(errors="surrogateescape")
    if subprocess.run([assembler, "-disable-output"], input=data, capture_output=True).returncode:
        raise Error("LLVM does not accept this")


def ll_format(reader: Checker) -> Format:
    checkers = [reader]
    with suppress(Error):
        assembler = find_tool(("llvm-as-22", "llvm-as"), "llvm-22")
        checkers.insert(0, Checker(partial(_verify_with_llvm, assembler)))
    metadata, *others = module_reductions()
    reductions = [
        Reduction("globals", LLProgram.unused_variables, _remove_entities),
        metadata,
        *CODE,
        in_each_body("parameters", LLBody.unused_parameters, LLBody.remove_parameters),
        *others,
        rewording("flags", partial(_without, _FLAG)),
    ]
    functions = Reduction("functions", LLProgram.functions, LLProgram.remove_functions)
    return Format(LLProgram, checkers, functions, reductions)
