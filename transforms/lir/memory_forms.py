"""Which instructions can read memory in place of a register."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from xdsl.ir import Operation

from ...dialects.lir import OPS, Memory, X86Instr
from ...dialects.mach import Field


@dataclass(frozen=True)
class MemoryForm:
    """The instruction that takes `bits` of memory in place of the register at `position`."""

    op_class: type[X86Instr]
    position: int
    bits: int

    def fields(self, fields: list[Field], memory: Memory) -> list[Field]:
        return [*fields[: self.position], *memory, *fields[self.position + 1 :]]


@cache
def memory_forms(op_class: type[Operation]) -> list[MemoryForm]:
    if not issubclass(op_class, X86Instr):
        return []
    name = op_class.name.removeprefix("lir.")
    stem, shape = name[:-2], name[-2:]
    shapes = ["rm"] if shape == "rr" else []
    if stem.startswith(("cmp", "test")) and shape in ("rr", "ri"):
        shapes.append(shape.replace("r", "m", 1))
    forms = [OPS[stem + each] for each in shapes if stem + each in OPS]
    return [
        MemoryForm(form, memory.position, memory.bits)
        for form in forms
        if (memory := form.opcode.memory)
    ]
