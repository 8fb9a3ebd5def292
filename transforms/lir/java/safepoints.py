"""Before allocation, make sure that a GC map can describe each safepoint.

A map lists only the starts of objects. So where an interior pointer would live across a safepoint,
its base lives instead, and the pointer is computed again from it. Register classes do not survive
allocation, so each instruction that brings in a reference is marked as well.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ....analysis.cfg import CFG, only_edge_into
from ....diagnostics.ir import error_at
from ....dialects.lir import INTERIOR, REFERENCE, X86Instr
from ....dialects.lir.sites import (
    DEFINES_REFERENCE,
    REFERENCE_PARAMETERS,
    is_safepoint,
)
from ....dialects.mach import COPY, FuncOp, Instr, Reg, RegClass, form_of
from ....ir import ops_of, terminator_of
from ..function_pass import JavaPass

_REMEMBERED = 4
"""How many interior pointers may live on into a block that has one predecessor."""


def _is_interior(value: SSAValue) -> bool:
    return type(kind := value.type) is RegClass and kind.data == INTERIOR.data


def _keep_bases(block: Block, current: dict[SSAValue, SSAValue]) -> None:
    """`current` has, for an interior pointer, an equal one that no safepoint has passed."""
    for op in ops_of(block):
        if any(map(_is_interior, op.operands)):
            if not isinstance(op, X86Instr) or op.successors or op.opcode.mnemonic == "cmov":
                raise error_at(op, f"{op.name} would let an interior pointer lose its base")
            op.operands = [_recomputed(operand, op, current) for operand in op.operands]
        if is_safepoint(op):
            current.clear()
        current.update((result, result) for result in op.results if _is_interior(result))


def _recomputed(pointer: SSAValue, user: Operation, current: dict[SSAValue, SSAValue]) -> SSAValue:
    assert user.parent is not None
    stale: list[OpResult] = []
    pending = [pointer]
    while pending:
        if _is_interior(value := pending.pop()) and value not in current:
            if not isinstance(value, OpResult):
                raise error_at(user, "an interior pointer cannot be a block argument")
            stale.append(value)
            pending += value.op.operands
    for value in reversed(stale):
        again = value.op.clone({each: current.get(each, each) for each in value.op.operands})
        user.parent.insert_op_before(again, user)
        current[value] = again.results[0]
    return current.get(pointer, pointer)


def _mark(op: Operation) -> None:
    assert isinstance(op, Instr)
    if DEFINES_REFERENCE not in op.flags:
        op.set_words("flags", (*op.flags, DEFINES_REFERENCE))


def _call_before(copy: Operation) -> Operation | None:
    """The call whose result a copy takes, or None if it takes a parameter."""
    op = copy.prev_op
    while op is not None and not (isinstance(op, Instr) and op.opcode.is_call):
        op = op.prev_op
    if op is None and copy.parent is not None and (edge := only_edge_into(copy.parent)):
        return terminator_of(edge.source)
    return op


def _mark_references(function: FuncOp) -> None:
    parameters: list[Reg] = []
    for op in function.instructions():
        if not op.results or op.results[0].type != REFERENCE:
            continue
        if type(op) is not COPY:
            _mark(op)
        elif isinstance(source := op.fields[1], Reg):
            if (call := _call_before(op)) is None:
                parameters.append(Reg(source.name))
            else:
                _mark(call)
    if parameters:
        function.attributes[REFERENCE_PARAMETERS] = form_of(tuple(parameters))


@dataclass(frozen=True)
class FindSafepoints(JavaPass):
    """Keep the base of each interior pointer alive across safepoints, in place of the pointer, and
    mark where references come from, for `lir-gc-maps`."""

    name = "lir-find-safepoints"

    def run(self, function: FuncOp) -> None:
        at_end: dict[Block, dict[SSAValue, SSAValue]] = {}
        for block in CFG(function.body).blocks:
            edge = only_edge_into(block)
            recent = list(at_end[edge.source].items())[-_REMEMBERED:] if edge else ()
            at_end[block] = dict(recent)
            _keep_bases(block, at_end[block])
        _mark_references(function)
