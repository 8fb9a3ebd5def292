"""Before allocation, make sure that a GC map can describe each safepoint.

A map lists only the starts of objects. So where an interior pointer would live across a safepoint,
its base lives instead, and the pointer is computed again from it. Register classes do not survive
allocation, so each instruction that brings in a reference is marked as well.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ....analysis.cfg import only_edge_into
from ....diagnostics.ir import error_at
from ....dialects.lir import INTERIOR, REFERENCE, TARGET, X86Instr
from ....dialects.lir.sites import (
    DEFINES_REFERENCE,
    REFERENCE_PARAMETERS,
    is_managed,
    is_safepoint,
)
from ....dialects.mach import COPY, Form, FuncOp, Instr, Machine, Reg, RegClass, form_of
from ....ir import operands_of, ops_of, terminator_of
from ....rewriting import Pattern, Rewriter, apply_once
from ...graph import Graph
from ...mach.stage import MachinePass

_REMEMBERED = 4
"""How many interior pointers may live on into a block that has one predecessor."""


def _is_interior(value: SSAValue) -> bool:
    return type(kind := value.type) is RegClass and kind.data == INTERIOR.data


class FreshPointers:
    """The interior pointers that no safepoint has passed. It keeps in step with `stale_users`."""

    def __init__(self, function: FuncOp) -> None:
        self._function = function
        self.user: Operation | None = None
        """The instruction that the walk is at."""
        self.equal_to: dict[SSAValue, SSAValue] = {}
        """For an interior pointer, an equal one that is fresh there."""

    def stale_users(self) -> Iterator[Operation]:
        """Each instruction with an interior pointer that is not fresh among its operands."""
        at_end: dict[Block, dict[SSAValue, SSAValue]] = {}
        for block in Graph(self._function.body).blocks:
            edge = only_edge_into(block)
            recent = list(at_end[edge.source].items())[-_REMEMBERED:] if edge else ()
            self.equal_to = at_end[block] = fresh = dict(recent)
            for op in ops_of(block):
                if pointers := [each for each in operands_of(op) if _is_interior(each)]:
                    _require_keeps_base(op)
                    if any(fresh.get(each) is not each for each in pointers):
                        self.user = op
                        yield op
                if is_safepoint(op):
                    fresh.clear()
                for result in op.results:
                    if _is_interior(result):
                        fresh[result] = result
        self.user = None


def _require_keeps_base(op: Operation) -> None:
    if not isinstance(op, X86Instr) or op.successors or op.opcode.mnemonic == "cmov":
        raise error_at(op, f"{op.name} would let an interior pointer lose its base")


@dataclass(eq=False, repr=False)
class RecomputeInteriorPointers(Pattern):
    """Computes an instruction's pointers again from their bases, after the last safepoint."""

    is_required = True

    pointers: FreshPointers

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if op is not self.pointers.user:
            return
        fresh = self.pointers.equal_to
        for index, operand in enumerate(operands_of(op)):
            for stale in reversed(self._stale_inputs(operand, op)):
                again = stale.op.clone({each: fresh.get(each, each) for each in stale.op.operands})
                rewriter.insert_before(again, op)
                fresh[stale] = again.results[0]
            if operand in fresh:
                rewriter.set_operand(op, index, fresh[operand])

    def _stale_inputs(self, pointer: SSAValue, user: Operation) -> list[OpResult]:
        """What must be computed again for `pointer`, each before its own inputs."""
        stale: list[OpResult] = []
        pending = [pointer]
        while pending:
            if _is_interior(value := pending.pop()) and value not in self.pointers.equal_to:
                if not isinstance(value, OpResult):
                    raise error_at(user, "an interior pointer cannot be a block argument")
                stale.append(value)
                pending += value.op.operands
        return stale


def _defines_reference(op: Operation) -> bool:
    return bool(op.results) and op.results[0].type == REFERENCE


def _copied_register(op: Operation) -> Reg | None:
    """The machine register from which a copy takes a reference."""
    if type(op) is COPY and _defines_reference(op):
        _, source = op.fields
        return source if isinstance(source, Reg) else None
    return None


def _call_before(copy: Operation) -> Operation | None:
    """The call whose result a copy takes, or None if it takes a parameter."""
    op = copy.prev_op
    while op is not None and not (isinstance(op, Instr) and op.opcode.is_call):
        op = op.prev_op
    if op is None and copy.parent is not None and (edge := only_edge_into(copy.parent)):
        return terminator_of(edge.source)
    return op


class MarkReference(Pattern):
    """Flags an instruction that gives a reference, or the call whose result a copy takes as one."""

    is_required = True

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if type(op) is COPY:
            origin = _call_before(op) if _copied_register(op) else None
        else:
            origin = op if _defines_reference(op) else None
        if isinstance(origin, Instr) and DEFINES_REFERENCE not in origin.flags:
            origin.set_words("flags", (*origin.flags, DEFINES_REFERENCE))
            rewriter.notify_op_modified(origin)


class MarkReferenceParameter(Pattern):
    """Records, in the function, a register in which a reference arrives."""

    roots = (COPY,)
    is_required = True

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        source, function = _copied_register(op), op.parent_op()
        if source is None or function is None or _call_before(op) is not None:
            return
        known = function.attributes.get(REFERENCE_PARAMETERS)
        registers = known.data if isinstance(known, Form) else ()
        if (register := Reg(source.name)) not in registers:
            function.attributes[REFERENCE_PARAMETERS] = form_of((*registers, register))
            rewriter.notify_op_modified(function)


class FindSafepoints(MachinePass):
    """Keep the base of each interior pointer alive across safepoints, in place of the pointer, and
    mark where references come from, for `lir-gc-maps`."""

    name = "lir-find-safepoints"
    target = TARGET
    patterns = (RecomputeInteriorPointers, MarkReference, MarkReferenceParameter)

    def applies_to(self, function: FuncOp) -> bool:
        return is_managed(function)

    def run(self, function: FuncOp, machine: Machine) -> None:
        pointers = FreshPointers(function)
        apply_once([RecomputeInteriorPointers(pointers)], pointers.stale_users())
        definitions = filter(_defines_reference, function.instructions())
        apply_once([MarkReference(), MarkReferenceParameter()], definitions)
