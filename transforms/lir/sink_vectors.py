"""Vectors are loaded and broadcast just before they are used.

A long vector is cut up op by op, so all of its pieces would be fetched before any was needed.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from xdsl.ir import Block, Operation

from ...dialects.lir import TARGET, VECTOR, WIDE, X86Instr
from ...dialects.mach import VOLATILE, FuncOp, Machine
from ...ir import operands_of, ops_of, users_of
from ...ir.walking import ops_whose_class
from ...rewriting import Pattern, Rewriter, apply_once
from ..mach.stage import MachinePass
from ..ssa.edit.ops import move_before
from .fold_loads import may_write


@cache
def _may_fetch(op_class: type[Operation]) -> bool:
    if not issubclass(op_class, X86Instr):
        return False
    opcode = op_class.opcode
    is_load = opcode.mnemonic.endswith("movups") and opcode.memory is not None
    return is_load or "broadcast" in opcode.mnemonic


def _is_fetch(op: Operation) -> bool:
    if not isinstance(op, X86Instr) or not _may_fetch(type(op)) or not op.results:
        return False
    return op.result.type in (VECTOR, WIDE) and not op.form.registers and VOLATILE not in op.flags


def _destinations(block: Block) -> dict[Operation, Operation]:
    """For each fetch, its first user, if that is in the block and no write comes between."""
    found: dict[Operation, Operation] = {}
    waiting: set[Operation] = set()
    for op in ops_of(block):
        if waiting:
            for operand in operands_of(op):
                if isinstance(fetch := operand.owner, Operation) and fetch in waiting:
                    waiting.remove(fetch)
                    if isinstance(op, X86Instr) and not op.opcode.is_terminator:
                        found[fetch] = op
            if may_write(op):
                waiting.clear()
        if _is_fetch(op) and all(user.parent is block for user in users_of(op.results[0])):
            waiting.add(op)
    return found


@dataclass(eq=False, repr=False)
class SinkFetch(Pattern):
    """A load or a broadcast moves down to its first user."""

    roots = (X86Instr,)

    destinations: dict[Operation, Operation]

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        if (user := self.destinations.pop(op, None)) is not None and op.next_op is not user:
            move_before(op, user)


class SinkVectors(MachinePass):
    """Move each load or broadcast of a vector down its block, so that fewer registers are live."""

    name = "lir-sink-vectors"
    target = TARGET
    patterns = (SinkFetch,)

    def run(self, function: FuncOp, machine: Machine) -> None:
        for block in dict.fromkeys(op.parent for op in ops_whose_class(function.body, _may_fetch)):
            if destinations := _destinations(block):
                apply_once([SinkFetch(destinations)], [*reversed(destinations)])
