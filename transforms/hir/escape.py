"""`hir-replace-objects`: escape analysis and scalar replacement."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...analysis.cfg import Edge
from ...analysis.dominators import DominatorTree
from ...dialects import hir
from ...dialects.interfaces import integer_of
from ...ir import operands_of, ops_of
from ...rewriting import Pattern, Rewriter, apply_once
from ...rewriting.constants import ConstantPool, pool_around
from ...rewriting.planned import FunctionRewrite
from ...rewriting.ssa import SSABuilder
from ..graph import remove_unreachable_nodes
from ..ssa.dce import DeadCodePass, remove_dead_code
from ..ssa.edit.edges import replace_with_jump
from ..ssa.function_pass import FunctionPass
from ..ssa.simplify_cfg import SimplifyCFGPass, simplify_cfg
from .checks import RemoveChecksPass, remove_checks
from .methods import is_method, terminators

_LONGEST_ARRAY = 16
_DEEPEST_NEST = 4
_VIEWS = (hir.CastOp, hir.BaseOp, hir.FieldAddressOp, hir.ElementAddressOp)
_MONITORS = (hir.MonitorEnterOp, hir.MonitorExitOp)


class Cell(NamedTuple):
    allocation: hir.Allocation
    part: str | int
    """A field's name or an element's index."""


@dataclass
class Uses:
    """All that is done with an object that does not escape."""

    accesses: dict[hir.Access, Cell] = field(default_factory=dict[hir.Access, Cell])
    monitors: list[Operation] = field(default_factory=list[Operation])


def _cell(allocation: hir.Allocation, address: Operation) -> Cell | None:
    if type(address) is hir.FieldAddressOp:
        return Cell(allocation, address.subject)
    if type(allocation) is not hir.NewArrayOp:
        return None
    _, position = operands_of(address)
    index, length = integer_of(position), integer_of(allocation.length) or 0
    return Cell(allocation, index) if index is not None and 0 <= index < length else None


def uses_if_confined(allocation: hir.Allocation) -> Uses | None:
    """None if the object escapes."""
    if type(allocation) is hir.NewArrayOp:
        length = integer_of(allocation.length)
        if length is None or not 0 <= length <= _LONGEST_ARRAY:
            return None
    found = Uses()
    pending: list[SSAValue] = [*allocation.results]
    while pending:
        value = pending.pop()
        for use in value.uses:
            user = use.operation
            if isinstance(user, hir.Access) and use.index == 0:
                assert isinstance(value.owner, Operation)
                if (cell := _cell(allocation, value.owner)) is None:
                    return None
                found.accesses[user] = cell
            elif type(user) in _VIEWS:
                pending += user.results
            elif type(user) in _MONITORS:
                found.monitors.append(user)
            elif type(user) is not hir.ProvenOp:
                return None
    return found


@dataclass(eq=False, repr=False)
class ForwardFields(FunctionRewrite[hir.FuncOp]):
    """Replaces each load from a confined object with what was stored last.

    It takes all such objects together, since SSA form is built for them in one go.
    """

    cells: Mapping[hir.Access, Cell]

    def carry_out(self, rewriter: Rewriter) -> None:
        loaded = self._loaded_values()
        for old, new in loaded.items():
            while new in loaded:
                new = loaded[new]
            rewriter.replace_all_uses_with(old, new)
        for op in self.cells:
            if isinstance(op, hir.Load):
                rewriter.erase(op)

    def _loaded_values(self) -> dict[SSAValue, SSAValue]:
        """What each load gives, which may be the result of another."""
        cells = self.cells
        at_end: defaultdict[Cell, dict[Block, SSAValue]] = defaultdict(dict)
        loaded: dict[SSAValue, SSAValue] = {}
        first_reads: list[tuple[SSAValue, Cell, Block]] = []
        for block in dict.fromkeys(access.parent for access in cells if access.parent):
            for op in ops_of(block):
                if isinstance(op, hir.Store) and op in cells:
                    at_end[cells[op]][block] = op.value
                elif isinstance(op, hir.Load) and op in cells:
                    (result,), cell = op.results, cells[op]
                    if block in at_end[cell]:
                        loaded[result] = at_end[cell][block]
                    else:
                        first_reads.append((result, cell, block))
        types: dict[Cell, Attribute] = {cell: result.type for result, cell, _ in first_reads}
        pool, ssa = ConstantPool(self.function.body), SSABuilder(DominatorTree(self.function.body))
        for cell, type_ in types.items():
            assert cell.allocation.parent is not None
            at_end[cell][cell.allocation.parent] = pool.constant(0, type_)
        variables = {cell: ssa.variable(type_, at_end[cell]) for cell, type_ in types.items()}
        for result, cell, block in first_reads:
            loaded[result] = variables[cell].on_entry(block)
        ssa.finish()
        return loaded


class EraseUnreadObject(Pattern):
    """Erases a confined object that nothing reads, with its stores and its locks."""

    roots = (hir.Allocation,)

    def rewrite(self, op: hir.Allocation, rewriter: Rewriter) -> None:
        uses = uses_if_confined(op)
        if uses is None or any(isinstance(access, hir.Load) for access in uses.accesses):
            return
        for each in (*uses.accesses, *uses.monitors):
            rewriter.erase(each)
        # What is left of the object only computes addresses and tokens that nothing uses.
        (reference,) = op.results
        rewriter.replace_all_uses_with(reference, pool_around(op, rewriter).constant(0, hir.REF))
        replace_with_jump(Edge(op, 0))


class ReplaceObjectsPass(FunctionPass):
    """Turns the fields of an object that does not escape into values, and drops its locks.

    An object escapes if it is stored, passed, thrown, returned, compared or merged with another.
    A short array is treated likewise if all its indices are constants.
    """

    name = "hir-replace-objects"
    patterns = (
        ForwardFields,
        EraseUnreadObject,
        *DeadCodePass.patterns,
        *SimplifyCFGPass.patterns,
        *RemoveChecksPass.patterns,
    )

    def run(self, function: Operation) -> None:
        if not is_method(function) or not terminators(function, hir.Allocation):
            return
        remove_unreachable_nodes(function.body)
        # An object that only a replaced one held no longer escapes.
        for _ in range(_DEEPEST_NEST):
            if not _replace_objects(function):
                return
            remove_dead_code(function.body)
            simplify_cfg(function.body)
            remove_checks(function)


def _replace_objects(method: hir.FuncOp) -> bool:
    allocations = terminators(method, hir.Allocation)
    confined = {op: uses for op in allocations if (uses := uses_if_confined(op)) is not None}
    if not confined:
        return False
    cells = {access: cell for uses in confined.values() for access, cell in uses.accesses.items()}
    ForwardFields(method, cells).apply()
    return apply_once([EraseUnreadObject()], confined)
