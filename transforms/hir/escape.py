"""`hir-replace-objects`: escape analysis and scalar replacement."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...analysis.cfg import Edge
from ...analysis.dominators import DominatorTree
from ...dialects import hir
from ...dialects.interfaces import integer_of
from ...frontends.java.program import Program
from ...ir import ops_of
from ..ssa.dce import remove_dead_code
from ..ssa.edit.builder import Builder
from ..ssa.edit.edges import pruned_cfg, replace_with_jump
from ..ssa.edit.ops import erase, replace_uses
from ..ssa.edit.repair import SSABuilder
from ..ssa.simplify_cfg import simplify_cfg
from .checks import RemoveChecksPass
from .edits import terminators
from .method_pass import MethodPass

_LONGEST_ARRAY = 16
_DEEPEST_NEST = 4
_VIEWS = (hir.CastOp, hir.BaseOp, hir.FieldAddressOp, hir.ElementAddressOp)
_MONITORS = (hir.MonitorEnterOp, hir.MonitorExitOp)

_Cell = tuple[Operation, Hashable]
"""An allocation, and a field's name or an element's index."""


@dataclass
class _Object:
    """An allocation, and all that is done with it."""

    allocation: hir.Allocation
    accesses: dict[hir.Access, _Cell] = field(default_factory=lambda: {})
    monitors: list[Operation] = field(default_factory=lambda: [])


@dataclass(frozen=True)
class ReplaceObjectsPass(MethodPass):
    """Turns the fields of an object that does not escape into values, and drops its locks.

    An object escapes if it is stored, passed, thrown, returned, compared or merged with another.
    A short array is treated likewise if all its indices are constants.
    """

    name = "hir-replace-objects"

    def run(self, function: hir.FuncOp, program: Program) -> None:
        if terminators(function, hir.Allocation):
            pruned_cfg(function.body)
        # An object that only a replaced one held no longer escapes.
        for _ in range(_DEEPEST_NEST):
            found = [each for each in map(_confined, terminators(function, hir.Allocation)) if each]
            if not found:
                return
            _replace(function, found)
            remove_dead_code(function.body)
            simplify_cfg(function.body)
            RemoveChecksPass().run(function, program)


def _cell(allocation: hir.Allocation, address: Operation) -> _Cell | None:
    if type(address) is hir.FieldAddressOp:
        return allocation, address.subject
    index = integer_of(address.operands[1])
    length = integer_of(allocation.operands[0]) or 0 if type(allocation) is hir.NewArrayOp else 0
    return (allocation, index) if index is not None and 0 <= index < length else None


def _confined(allocation: hir.Allocation) -> _Object | None:
    if type(allocation) is hir.NewArrayOp:
        length = integer_of(allocation.operands[0])
        if length is None or not 0 <= length <= _LONGEST_ARRAY:
            return None
    found = _Object(allocation)
    pending: list[SSAValue] = [allocation.results[0]]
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


def _type_of(access: hir.Access) -> Attribute:
    return access.value.type if isinstance(access, hir.Store) else access.results[0].type


def _replace(function: hir.FuncOp, objects: list[_Object]) -> None:
    tree, builder = DominatorTree(function.body), Builder(function.body)
    cells = {access: cell for each in objects for access, cell in each.accesses.items()}
    types = {cell: _type_of(access) for access, cell in cells.items()}
    final: defaultdict[_Cell, dict[Block, SSAValue]] = defaultdict(dict)
    loaded: dict[SSAValue, SSAValue] = {}
    first_reads: list[tuple[hir.Access, _Cell, Block]] = []
    for block in dict.fromkeys(access.parent for access in cells if access.parent):
        for op in ops_of(block):
            if isinstance(op, hir.Store) and op in cells:
                final[cells[op]][block] = op.value
            elif isinstance(op, hir.Load) and op in cells:
                if block in final[cells[op]]:
                    loaded[op.results[0]] = final[cells[op]][block]
                else:
                    first_reads.append((op, cells[op], block))
    for cell, type_ in types.items():
        home = cell[0].parent
        assert home is not None
        final[cell][home] = builder.constant(0, type_)
    ssa = SSABuilder(tree)
    read = dict.fromkeys(cell for _, cell, _ in first_reads)
    variables = {cell: ssa.variable(types[cell], final[cell]) for cell in read}
    loaded.update(
        (op.results[0], variables[cell].on_entry(block)) for op, cell, block in first_reads
    )
    ssa.finish()
    for old, new in loaded.items():
        while new in loaded:
            new = loaded[new]
        replace_uses(old, new)
    for op in cells:
        erase(op)
    for each in objects:
        for op in each.monitors:
            erase(op)
        # What is left of the object only computes addresses and tokens that nothing uses.
        replace_uses(each.allocation.results[0], builder.constant(0, hir.REF))
        replace_with_jump(Edge(each.allocation, 0))
