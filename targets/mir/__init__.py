"""The `mir` target: machine functions as LLVM's MIR, for llc to resume from."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr
from xdsl.ir import Attribute, Operation
from xdsl.utils.target import Target

from ...diagnostics.ir import error_at
from ...dialects.mach import FuncOp, RegisterList
from ...dialects.mach.mir import EMBEDDED_IR, ENVELOPE, spelling_of
from .body import NAMELESS_LABEL, BodyWriter
from .envelope import flow, items_of, scalar, yaml_lines
from .values import VirtualRegisters

_SHARED_SLOT = re.compile(r"debug-info-variable: '!\d+!")


@dataclass(frozen=True)
class MIRTarget(Target):
    """Writes LLVM's MIR, with all that the `mir` front end kept."""

    name = "mir"

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        ir = module.attributes.get(EMBEDDED_IR)
        head = [ir_document(ir.data)] if isinstance(ir, StringAttr) else []
        output.writelines([*head, *map(function_document, module.ops)])


def ir_document(ir: str) -> str:
    indented = ir.strip("\n").lstrip().replace("\n", "\n  ")
    return f"--- |\n  {indented}\n...\n"


def function_document(op: Operation) -> str:
    if not isinstance(op, FuncOp):
        raise error_at(op, f"MIR holds only machine functions, not {op.name}")
    return "\n".join([*_document(op), ""])


def is_misprinted(document: str, target: str) -> bool:
    """Whether llc's text for a function may have what it cannot read, and this writer mends."""
    misprints = {written for written, _ in spelling_of(target).misprinted.values()}
    return any(each in document for each in (NAMELESS_LABEL, *misprints)) or bool(
        _SHARED_SLOT.search(document)
    )


def _document(function: FuncOp) -> Iterator[str]:
    kept = function.attributes.get(ENVELOPE)
    envelope = dict(kept.data) if isinstance(kept, DictionaryAttr) else {}
    if function.slots:
        raise error_at(function, "a frame of lowerdeck's own cannot be written as MIR")
    _restore_register_lists(function, envelope)
    listed = envelope.pop("registers", None)
    declared = {
        int(number.data): dict(entry.data)
        for entry in items_of(listed)
        if isinstance(entry, DictionaryAttr)
        and isinstance(number := entry.data.get("id"), StringAttr)
        and number.data.isdecimal()
    }
    registers = VirtualRegisters(function, declared)

    yield "---"
    yield f"name:            {scalar(function.sym_name.data)}"
    if listed is not None:
        yield "registers:" + " []" * (not declared and not registers.classes)
        yield from _register_entries(declared, registers)
    yield from yaml_lines(envelope)
    yield "body:             |"
    yield from (line and f"  {line}" for line in BodyWriter(function, registers).lines())
    yield "..."


def _register_entries(
    declared: dict[int, dict[str, Attribute]], registers: VirtualRegisters
) -> Iterator[str]:
    """llc numbers registers in the order of this list, so it holds the unused ones too."""
    for number in sorted({*declared, *registers.classes}):
        name = registers.classes.get(number, "").partition("(")[0]
        if (entry := declared.get(number)) is None:
            yield f"  - {{ id: {number}, class: {name} }}"
        else:
            entry |= {"class": StringAttr(name)} if name else {}
            yield f"  - {flow(DictionaryAttr(entry))}"


def _restore_register_lists(function: FuncOp, envelope: dict[str, Attribute]) -> None:
    for key, attribute in spelling_of(function.target.data).register_lists.items():
        if isinstance(registers := function.attributes.get(attribute), RegisterList):
            info = envelope.get("machineFunctionInfo")
            names = ArrayAttr([StringAttr(f"${name}") for name in registers.data])
            others = info.data if isinstance(info, DictionaryAttr) else {}
            envelope["machineFunctionInfo"] = DictionaryAttr({**others, key: names})
