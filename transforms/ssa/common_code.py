"""Code that both arms of a branch start with, or that the ways into a block end with."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...analysis.cfg import CFG, Edge, edges_into, only_edge_into
from ...analysis.loops import loops_of
from ...dialects.interfaces import (
    ACCESS,
    BRANCH,
    CALL,
    SLOT,
    Conditional,
    Operator,
    Store,
    Switch,
    constant_of,
    effects_of,
    is_jump,
    operator_of,
    vocabulary_of,
)
from ...ir import operands_of, successors_of, terminator_of
from ...rewriting import Pattern, Rewriter, apply_once
from .edit.edges import join_edges, keep_parameters, pruned_cfg, redirect
from .edit.ops import hoist_before, move_before
from .function_pass import FunctionPass

_FARTHEST_LOOK = 8
"""How many ops of an arm may be passed over to find a twin."""
_DEEPEST_OPERAND = 3
_ARITHMETIC = frozenset(map(Operator, ("add", "sub", "mul", "and", "or", "xor", "fadd", "fsub")))


class HoistCommonOps(Pattern):
    """What both arms of a branch do, before anything that could tell, is done before it."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return isinstance(BRANCH[op_class], Conditional)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        left, right = successors_of(op)
        if not (left.has_one_use() and right.has_one_use()):
            return
        while twins := _first_twins(left, right):
            kept, other = twins
            hoist_before(kept, op)
            rewriter.replace(other, (), kept.results)


def _early_ops(block: Block) -> list[Operation]:
    """Those that could come first in the block, if their operands were there."""
    found: list[Operation] = []
    op, has_read = block.first_op, False
    while op is not None and op.next_op is not None and len(found) < _FARTHEST_LOOK:
        effects = effects_of(op)
        if not effects.removable:
            return found if has_read else [*found, op]
        found.append(op)
        op, has_read = op.next_op, has_read or not effects.speculatable
    return found


def _first_twins(left: Block, right: Block) -> tuple[Operation, Operation] | None:
    """Equal operands cannot have been made in either arm."""
    by_operands = {(type(op), *map(id, operands_of(op))): op for op in _early_ops(left)}
    for op in _early_ops(right) if by_operands else ():
        twin = by_operands.get((type(op), *map(id, operands_of(op))))
        if twin is not None and _are_alike([twin, op]):
            return twin, op
    return None


def _are_alike(ops: Sequence[Operation]) -> bool:
    """They do the same but for their operands, and can be moved."""
    first = ops[0]
    call = CALL[type(first)]
    if first.regions or SLOT[type(first)] or (call is not None and not call.can_rebuild(first)):
        return False
    return all(
        type(op) is type(first)
        and op.operand_types == first.operand_types
        and op.result_types == first.result_types
        and op.properties == first.properties
        and op.attributes == first.attributes
        for op in ops[1:]
    )


@dataclass(eq=False, repr=False)
class SinkCommonOps(Pattern):
    """What the ways into a block all do last is done once, in it. One operand may differ.

    If only some ways agree, they first meet in a new block. It is tried on the block's last op.
    """

    cfg: CFG

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        join = op.parent
        if join is None or op is not join.last_op or join not in self.cfg:
            return
        node = self.cfg.number[join]
        if any(predecessor >= node for predecessor in self.cfg.preds[node]):
            return
        edges, groups = edges_into(join), defaultdict[Hashable, list[Edge]](list)
        for edge in edges:
            if (last := edge.terminator.prev_op) is not None and is_jump(edge.terminator):
                call = CALL[type(last)]
                groups[type(last), call and call.callee(last)].append(edge)
        for group in groups.values():
            if len(group) == len(edges):
                self._sink_all(join, rewriter)
            elif self._is_worth_a_jump(group, join) and _Ending.of(group) is not None:
                self._sink_all(join_edges(group), rewriter)

    def _is_worth_a_jump(self, edges: Sequence[Edge], join: Block) -> bool:
        """Cases that end up empty may become a table. Elsewhere only size is gained."""
        if len(edges) < 2:
            return False
        entries = (only_edge_into(edge.source) for edge in edges)
        if all(each and isinstance(BRANCH[type(each.terminator)], Switch) for each in entries):
            if all(_holds_one_step(edge.source) for edge in edges):
                return True
        is_call = CALL[type(edges[0].terminator.prev_op)] is not None
        return is_call and loops_of(self.cfg).loop_of(join) is None

    def _sink_all(self, join: Block, rewriter: Rewriter) -> None:
        while (ending := _Ending.of(edges_into(join))) is not None:
            ending.sink(join, rewriter)


def _holds_one_step(block: Block) -> bool:
    op = block.first_op
    while op is not None and op.next_op is not block.last_op and effects_of(op).speculatable:
        op = op.next_op
    return op is not None and op.next_op is block.last_op and not effects_of(op).speculatable


@dataclass(frozen=True)
class _Ending:
    """The ops before some jumps to one block, which one op can replace."""

    edges: Sequence[Edge]
    ops: Sequence[Operation]
    differing: int | None
    """The position of the operand that must be passed."""
    passed_as: int | None
    """That of the block argument that gets the result."""

    @staticmethod
    def of(edges: Sequence[Edge]) -> _Ending | None:
        jumps = [edge.terminator for edge in edges if is_jump(edge.terminator)]
        ops = [op for jump in jumps if (op := jump.prev_op) is not None]
        if len(ops) < max(len(edges), 2) or len(ops[0].results) > 1 or not _are_alike(ops):
            return None
        places = {tuple(use.index for result in op.results for use in result.uses) for op in ops}
        users = (use.operation is op.next_op for op in ops for x in op.results for use in x.uses)
        if len(places) > 1 or len(place := places.pop()) > 1 or not all(users):
            return None
        columns = list(zip(*map(operands_of, ops), strict=True))
        differing = [at for at, column in enumerate(columns) if not _is_one_value(column, ops)]
        if len(differing) > 1 or any(not _may_pass(ops[0], at, columns[at]) for at in differing):
            return None
        return _Ending(edges, ops, next(iter(differing), None), next(iter(place), None))

    def sink(self, join: Block, rewriter: Rewriter) -> None:
        kept, start = self.ops[0], join.first_op
        assert start is not None
        operands = [[*operands_of(op)] for op in self.ops]
        if self.passed_as is not None:
            result = join.args[self.passed_as]
            rewriter.replace_all_uses_with(result, kept.results[0])
        passed = [edge.arguments for edge in self.edges]
        for values, own in zip(passed, operands, strict=True):
            if self.passed_as is not None:
                del values[self.passed_as]
            if self.differing is not None:
                values.append(own[self.differing])
        if self.passed_as is not None:
            keep_parameters(join, [at for at in range(len(join.args)) if at != self.passed_as])
        for edge, values in zip(self.edges, passed, strict=True):
            redirect(edge, join, values)
        for at, operand in enumerate(operands[0]):
            if at == self.differing:
                rewriter.set_operand(kept, at, join.insert_arg(operand.type, len(join.args)))
            elif any(own[at] is not operand for own in operands):
                _move_with_operands(operand, start)
        move_before(kept, start)
        for op, own in zip(self.ops[1:], operands[1:], strict=True):
            rewriter.erase(op)
            rewriter.erase_if_dead(own)


def _is_one_value(
    values: Sequence[SSAValue], users: Sequence[Operation], depth: int = _DEEPEST_OPERAND
) -> bool:
    """The same value, or one that each way computes alike for this use alone."""
    if all(value is values[0] for value in values):
        return True
    pairs = zip(values, users, strict=True)
    if not depth or not all(_is_private(value, user.parent) for value, user in pairs):
        return False
    ops = [value.op for value in values if type(value) is OpResult]
    return _are_alike(ops) and all(
        _is_one_value(column, ops, depth - 1) for column in zip(*map(operands_of, ops), strict=True)
    )


def _is_private(value: SSAValue, block: Block | None) -> bool:
    if type(value) is not OpResult or value.op.parent is not block or not value.has_one_use():
        return False
    effects = effects_of(value.op)
    return effects.speculatable and effects.repeatable and len(value.op.results) == 1


def _move_with_operands(value: SSAValue, anchor: Operation) -> None:
    assert type(value) is OpResult
    for operand in operands_of(value.op):
        if _is_private(operand, value.op.parent):
            _move_with_operands(operand, anchor)
    move_before(value.op, anchor)


def _may_pass(op: Operation, position: int, values: Sequence[SSAValue]) -> bool:
    """Whether the op is as cheap with that operand in a register."""
    if (call := CALL[type(op)]) is not None:
        return values[0] is not call.pointer(op) and vocabulary_of(op).can_select(values[0].type)
    if isinstance(access := ACCESS[type(op)], Store):
        return position == access.value and vocabulary_of(op).can_select(values[0].type)
    return operator_of(op) in _ARITHMETIC and all(constant_of(each) is None for each in values)


class CommonCodePass(FunctionPass):
    """Hoist what both arms of a branch start with, and sink what the ways into a block end with.

    That saves code, and leaves arms that `ssa-if-convert` or `ssa-lower-switches` can remove.
    """

    name = "ssa-common-code"
    moves_code = True
    patterns = (HoistCommonOps, SinkCommonOps)

    def run(self, function: Operation) -> None:
        cfg = pruned_cfg(function.regions[0])
        apply_once([HoistCommonOps()], map(terminator_of, cfg.postorder))
        joins = [
            block for block, edges in zip(cfg.blocks, cfg.preds, strict=True) if len(edges) > 1
        ]
        apply_once([SinkCommonOps(cfg)], map(terminator_of, joins))
