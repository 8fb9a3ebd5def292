"""From three addresses to two: an instruction overwrites its first source.

Where that source is still needed, a sum becomes a `lea`, which has three addresses, and anything
else works on a copy. Which source of a commutative op to give up depends on liveness, so
allocation decides that.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TypeGuard

from xdsl.ir import BlockArgument, Operation, OpResult

from ...dialects.lir import OPS, TARGET, WORDS, Memory, X86Instr
from ...dialects.mach import COPY, FuncOp, Machine
from ...ir.walking import ops_whose_class
from ...rewriting import Pattern, Rewriter, apply_once
from ..mach.stage import MachinePass
from .flags import LiveFlags

LEA_FOR = {
    OPS[f"{name}{bits}{shape}"]: OPS[f"lea{bits}"]
    for name, shape in (("add", "rr"), ("add", "ri"), ("shl", "ri"))
    for bits in WORDS
}
"""The instructions whose result may be an address, each with the `lea` of its width."""


@cache
def _is_tied(op_class: type[Operation]) -> TypeGuard[type[X86Instr]]:
    return issubclass(op_class, X86Instr) and len(op_class.opcode.ties) == 1


def as_sum(op: X86Instr) -> Memory | None:
    """The address that equals the result of `op`, which is one of `LEA_FOR`."""
    if op.opcode.commutes:
        return Memory(op.rs1, op.rs2)
    if type(amount := op.immediate) is not int:
        return None
    if op.opcode.mnemonic == "add":
        return Memory(op.rs1, displacement=amount)
    if amount == 1:
        return Memory(op.rs1, op.rs1)
    return Memory(None, op.rs1, 1 << amount) if amount in (2, 3) else None


def _overwrites_shared_value(op: X86Instr) -> bool:
    (tied,) = op.opcode.ties
    source = op.field(tied)
    if type(source) is not OpResult and type(source) is not BlockArgument:
        return False
    return bool(op.results) and not source.has_one_use()


@dataclass(eq=False, repr=False)
class AddWithLea(Pattern):
    """A sum whose first source has other users becomes a `lea`, unless its flags are read."""

    flags: LiveFlags

    def accepts(self, op_class: type[Operation]) -> bool:
        return op_class in LEA_FOR

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        if _overwrites_shared_value(op) and self.flags.are_dead_after(op) and (sum_ := as_sum(op)):
            op.become(LEA_FOR[type(op)], op.rd, *sum_)
            rewriter.notify_op_modified(op)


class CopySharedSource(Pattern):
    """An instruction whose first source has other users, and must stay first, works on a copy."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return _is_tied(op_class) and not op_class.opcode.commutes

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        if _overwrites_shared_value(op):
            (tied,) = op.opcode.ties
            rewriter.insert_before(copy := COPY(op.result.type, op.field(tied)), op)
            rewriter.set_operand(op, op.form.operand_positions.index(tied), copy.result)


class TwoAddress(MachinePass):
    """Keep each value that an instruction would overwrite while others still need it."""

    name = "lir-two-address"
    target = TARGET
    patterns = (AddWithLea, CopySharedSource)

    def run(self, function: FuncOp, machine: Machine) -> None:
        if tied := [*filter(_overwrites_shared_value, ops_whose_class(function.body, _is_tied))]:
            apply_once([AddWithLea(LiveFlags(function)), CopySharedSource()], tied)
