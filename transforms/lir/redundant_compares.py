"""Compares whose answer the flags hold already.

The pass walks each block with what the flags say: that they come from one compare, or describe
one register. That knowledge ends where an input changes, and carries on into a block that has one
predecessor. Flags then live longer than other passes allow, so this one comes last.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Block, Operation

from ...analysis.cfg import CFG, only_edge_into
from ...dialects.lir import Flags, X86Instr
from ...dialects.mach import DEF, VOLATILE, FuncOp, Instr, Reg
from .flags import LiveFlags, status_of
from .function_pass import X86Pass

_AGAINST_ZERO = {"e": "e", "ne": "ne", "s": "s", "ns": "ns", "l": "s", "ge": "ns"}
"""The conditions of `test r, r` that the sign and zero flags alone can answer."""


def _inputs(op: X86Instr) -> list[object]:
    return [field.name if type(field) is Reg else field for field in op.fields]


def _outdates(op: Operation, setter: X86Instr) -> bool:
    """Whether `op` changes something that the flags of `setter` speak of."""
    if not isinstance(op, X86Instr):
        return not isinstance(op, Instr) or not op.opcode.is_terminator
    if op.opcode.writes_memory and setter.opcode.memory is not None:
        return True
    defined = {register.name for register in op.form.registers if register.flags & DEF}
    return any(register.name in defined for register in setter.form.registers)


def _repeats(compare: X86Instr, setter: X86Instr) -> bool:
    return type(compare) is type(setter) and _inputs(compare) == _inputs(setter)


def _tests_result(compare: X86Instr, setter: X86Instr) -> bool:
    if compare.opcode.mnemonic != "test" or not setter.opcode.def_count:
        return False
    same_width = compare.opcode.operands[0].bits == setter.opcode.operands[0].bits
    return same_width and _inputs(compare) == [_inputs(setter)[0]] * 2


class _Remover:
    def __init__(self, function: FuncOp) -> None:
        self.live = LiveFlags(function)
        self.at_end: dict[Block, X86Instr | None] = {}

    def run(self, block: Block) -> None:
        edge = only_edge_into(block)
        setter = self.at_end.get(edge.source) if edge else None
        for op in block.ops:
            status = status_of(op)
            if not status.writes:
                if setter is not None and _outdates(op, setter):
                    setter = None
            elif not isinstance(op, X86Instr) or status is Flags.CLOBBERS:
                setter = None
            elif status is Flags.COMPARES and self.is_redundant(op, setter):
                block.erase_op(op)
            else:
                setter = op
        self.at_end[block] = setter

    def is_redundant(self, compare: X86Instr, setter: X86Instr | None) -> bool:
        """If so, the readers of `compare` are ready to do without it."""
        if setter is None or VOLATILE in compare.flags:
            return False
        if _repeats(compare, setter):
            return True
        if not _tests_result(compare, setter):
            return False
        if setter.opcode.status is Flags.AS_TEST:
            return True
        readers = self.live.readers(compare)
        if readers is None or any(_condition(reader) not in _AGAINST_ZERO for reader in readers):
            return False
        for reader in readers:
            assert reader.opcode.condition is not None
            reader.set_field(reader.opcode.condition, _AGAINST_ZERO[_condition(reader)])
        return True


def _condition(reader: X86Instr) -> str:
    assert reader.opcode.condition is not None
    return str(reader.form.data[reader.opcode.condition])


@dataclass(frozen=True)
class RemoveRedundantCompares(X86Pass):
    """Remove a compare that repeats the last one, and a test of what was just computed."""

    name = "lir-remove-redundant-compares"

    def run(self, function: FuncOp) -> None:
        remover = _Remover(function)
        for block in CFG(function.body).blocks:
            remover.run(block)
