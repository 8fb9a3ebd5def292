"""One store where paths meet, in place of a store at the end of each."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TypeGuard

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...analysis.cfg import Edge, edges_into
from ...dialects.interfaces import (
    ACCESS,
    PURE,
    Store,
    effects_of,
    is_jump,
)
from ...ir import operands_of, ops_of, terminator_of
from ...rewriting import Pattern, Rewriter, apply_once
from .edit.cloning import Copy
from .edit.edges import join_edges, pruned_cfg, redirect
from .function_pass import FunctionPass

_DEEPEST_ADDRESS = 3


class MergeStoresAtJoin(Pattern):
    """Makes one store of those to one address that end a block's predecessors.

    It is tried on the block's last op.
    """

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if op.parent is None or op is not op.parent.last_op:
            return
        groups: dict[Hashable, dict[Edge, Operation]] = {}
        for edge in edges_into(op.parent):
            if is_jump(edge.terminator) and (store := _last_store(edge.source)) is not None:
                groups.setdefault(_form(store), {})[edge] = store
        for stores in groups.values():
            if len(stores) > 1:
                _merge(stores, rewriter)


class MergeStoresPass(FunctionPass):
    """Where branches end by storing to one address, store once after they meet.

    What is left of the branches is then often short enough for `ssa-if-convert`.
    """

    name = "ssa-merge-stores"
    patterns = (MergeStoresAtJoin,)

    def run(self, function: Operation) -> None:
        blocks = pruned_cfg(function.regions[0]).blocks
        joins = (block for block in blocks if block.has_more_than_one_use())
        apply_once([MergeStoresAtJoin()], map(terminator_of, joins))


def _last_store(block: Block) -> Operation | None:
    for op in reversed(ops_of(block)[:-1]):
        if (effects := effects_of(op)) != PURE:
            return op if isinstance(ACCESS[type(op)], Store) and not effects.observable else None
    return None


def _stored(store: Operation) -> tuple[int, SSAValue]:
    access = ACCESS[type(store)]
    assert isinstance(access, Store)
    return access.value, operands_of(store)[access.value]


def _is_recomputed(value: SSAValue, block: Block | None, depth: int) -> TypeGuard[OpResult]:
    if not isinstance(value, OpResult) or value.op.parent is not block:
        return False
    return depth < _DEEPEST_ADDRESS and effects_of(value.op) == PURE


def _form(op: Operation, depth: int = 0) -> Hashable:
    """Equal for stores that differ only in their value, and in where they compute the rest."""
    position, stored = (None, None) if depth else _stored(op)
    inputs = [
        (_form(value.op, depth + 1), value.index)
        if _is_recomputed(value, op.parent, depth)
        else value
        for index, value in enumerate(operands_of(op))
        if index != position
    ]
    described = frozenset((op.attributes | op.properties).items())
    return type(op), described, stored and stored.type, *op.result_types, *inputs


def _merge(stores: dict[Edge, Operation], rewriter: Rewriter) -> None:
    model, *_ = stores.values()
    position, stored = _stored(model)
    join = join_edges(list(stores))
    merged = join.insert_arg(stored.type, len(join.args))

    def recompute(op: Operation, depth: int) -> Operation:
        operands = [
            recompute(value.op, depth + 1).results[value.index]
            if (depth or index != position) and _is_recomputed(value, op.parent, depth)
            else value
            for index, value in enumerate(operands_of(op))
        ]
        if not depth:
            operands[position] = merged
        copy = Copy().op(op)
        copy.operands = operands
        rewriter.insert_before(copy, terminator_of(join))
        return copy

    recompute(model, 0)
    for edge, store in stores.items():
        _, value = _stored(store)
        redirect(edge, join, [*edge.arguments, value])
        operands = operands_of(store)
        rewriter.erase(store)
        rewriter.erase_if_dead(operands)
