"""One store where paths meet, in place of a store at the end of each."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TypeGuard

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...analysis.cfg import Edge, edges_into
from ...dialects.interfaces import (
    ACCESS,
    PURE,
    Store,
    branch_of,
    effects_of,
    is_jump,
)
from ...ir import operands_of, ops_of, terminator_of
from .edit.cloning import Copy
from .edit.edges import join_edges, pruned_cfg
from .edit.ops import erase, erase_if_dead, insert_before
from .function_pass import FunctionPass

_DEEPEST_ADDRESS = 3


@dataclass(frozen=True)
class MergeStoresPass(FunctionPass):
    """Where branches end by storing to one address, store once after they meet.

    What is left of the branches is then often short enough for `ssa-if-convert`.
    """

    name = "ssa-merge-stores"

    def run(self, function: Operation) -> None:
        for block in pruned_cfg(function.regions[0]).blocks:
            groups: dict[Hashable, list[tuple[Edge, Operation]]] = {}
            for edge in () if block.has_one_use() else edges_into(block):
                if is_jump(edge.terminator) and (store := _last_store(edge.source)) is not None:
                    groups.setdefault(_form(store), []).append((edge, store))
            for group in groups.values():
                if len(group) > 1:
                    _merge(group)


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


def _merge(group: list[tuple[Edge, Operation]]) -> None:
    model = group[0][1]
    position, stored = _stored(model)
    join = join_edges([edge for edge, _ in group])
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
        insert_before(copy, terminator_of(join))
        return copy

    recompute(model, 0)
    for edge, store in group:
        arguments = [*edge.arguments, _stored(store)[1]]
        branch_of(edge.terminator).set_arguments(edge.terminator, 0, arguments)
        operands = [*operands_of(store)]
        erase(store)
        erase_if_dead(operands)
