"""Which values a block need not compute, because most edges into it come with them already."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace

from xdsl.dialects.builtin import VectorType
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ..dialects.interfaces import (
    ACCESS,
    CALL,
    EFFECTS,
    PURE,
    Load,
    Store,
    effects_of,
    integer_of,
    may_compute,
    operator_of,
)
from ..dialects.interfaces import Operator as Op
from ..ir import block_of, operands_of, ops_of, type_of, users_of
from .addresses import address_of
from .aliasing import Aliasing, Location
from .cfg import CFG, Edge, edges_into
from .dominators import dominators_of

_MOST_EDGES = 8
_MOST_STEPS = 120
"""Blocks and accesses that one search may pass."""
_MOST_VALUES = 4
"""For one block, as each takes a register on the way there."""
_MOST_TRIES = 12
_MOST_INPUTS = 6
_MOST_USERS = 16
_COSTLY = frozenset(
    (Op.MUL, Op.SDIV, Op.UDIV, Op.SREM, Op.UREM, Op.FMUL, Op.FDIV, Op.SITOFP, Op.FPTOSI)
)
"""Any other operator costs no more than the copy that might take its place."""

Holders = Mapping[Block, SSAValue]
"""A value at the ends of some blocks, one of which lies on each path to a place."""


@dataclass
class Redundancy:
    op: Operation
    known: dict[Edge, Holders]
    missing: Edge | None
    """The one edge into the op's block on which it would have to be computed."""
    inputs: list[Operation]
    """The ops of its block that it needs there, in their order."""


class Availability:
    def __init__(self, cfg: CFG, aliasing: Aliasing) -> None:
        self._cfg = cfg
        self._aliasing = aliasing
        self._accesses: dict[Block, list[Operation]] = {}
        self._ways_in: dict[Block, dict[Edge, Mapping[SSAValue, SSAValue]] | None] = {}

    def redundancies(self) -> Iterator[Redundancy]:
        for node, block in enumerate(self._cfg.blocks):
            sources = self._cfg.preds[node]
            if 1 < len(sources) == len(set(sources)) <= _MOST_EDGES:
                yield from self._in_block(block)

    def _in_block(self, block: Block) -> Iterator[Redundancy]:
        """Only ops that are sure to run once it is entered, so that none runs in vain."""
        writers: list[Operation] = []
        found = tries = 0
        for op in ops_of(block)[:-1]:
            if EFFECTS[type(op)] is PURE and not may_compute(type(op), _COSTLY):
                continue
            effects = effects_of(op)
            if effects.observable or found == _MOST_VALUES or tries == _MOST_TRIES:
                return
            if effects.writes:
                writers.append(op)
                tries += 1
            elif isinstance(ACCESS[type(op)], Load) or operator_of(op) in _COSTLY:
                tries += 1
                if (redundancy := self._redundancy(op, block, writers)) is not None:
                    found += 1
                    yield redundancy

    def _redundancy(
        self, op: Operation, block: Block, writers: list[Operation]
    ) -> Redundancy | None:
        result, *_ = op.results
        if type(type_of(result)) is VectorType or (inputs := _inputs_of(op)) is None:
            return None
        read = self._aliasing.location(op)
        if read is not None and any(self._aliasing.may_supply(each, read) for each in writers):
            return None
        if block not in self._ways_in:
            self._ways_in[block] = _ways_in(block, self._cfg)
        if (ways_in := self._ways_in[block]) is None:
            return None
        known: dict[Edge, Holders] = {}
        missing: Edge | None = None
        number = self._cfg.number
        for edge, passed in ways_in.items():
            if read is None:
                holders = None if inputs else self._computed(op, edge, passed)
            else:
                holders = self._in_memory(op, read, edge, passed)
            if holders is not None and not _needs_copy(op, holders):
                known[edge] = holders
            elif missing is None and number[edge.source] < number[block]:
                missing = edge
            else:
                return None
        return Redundancy(op, known, missing, inputs)

    def _computed(
        self, op: Operation, edge: Edge, passed: Mapping[SSAValue, SSAValue]
    ) -> Holders | None:
        operands = [passed.get(each, each) for each in operands_of(op)]
        variable = next((each for each in operands if integer_of(each) is None), operands[0])
        for other in users_of(variable)[:_MOST_USERS]:
            if other is op or [*operands_of(other)] != operands or other.parent is None:
                continue
            if operator_of(other) is operator_of(op) and other.result_types == op.result_types:
                if dominators_of(self._cfg).dominates(other.parent, edge.source):
                    return {edge.source: other.results[0]}
        return None

    def _in_memory(
        self, load: Operation, read: Location, edge: Edge, passed: Mapping[SSAValue, SSAValue]
    ) -> Holders | None:
        """Search back from an edge for the accesses that have left the value in a register."""
        variables = _variables(read)
        if any(block_of(each) is load.parent and each not in passed for each in variables):
            return None
        if any(each in passed for each in variables):
            access = ACCESS[type(load)]
            assert access is not None
            read = replace(read, address=address_of(operands_of(load)[access.address], passed))
        homes, key = {block_of(each) for each in _variables(read)}, read.key
        holders: dict[Block, SSAValue] = {}
        seen, pending, steps = {edge.source}, [edge.source], 0
        while pending:
            block = pending.pop()
            steps += 1
            for op in self._accesses_backwards(block):
                if (value := self._value_left_by(op, key)) is not None:
                    if value.type != load.results[0].type:
                        return None
                    holders[block] = value
                    break
                steps += 1
                # Across a call, the value would take one of the few registers that it keeps.
                if steps > _MOST_STEPS or CALL[type(op)] or self._aliasing.may_supply(op, read):
                    return None
            else:
                earlier = self._cfg.predecessors(block)
                if block in homes or not earlier or steps + len(earlier) > _MOST_STEPS:
                    return None
                pending += (each for each in dict.fromkeys(earlier) if each not in seen)
                seen.update(earlier)
        return holders

    def _accesses_backwards(self, block: Block) -> list[Operation]:
        if block not in self._accesses:
            ops = reversed(ops_of(block))
            self._accesses[block] = [op for op in ops if EFFECTS[type(op)] is not PURE]
        return self._accesses[block]

    def _value_left_by(self, op: Operation, key: Hashable) -> SSAValue | None:
        access = ACCESS[type(op)]
        if not isinstance(access, (Load, Store)) or effects_of(op).observable:
            return None
        if (location := self._aliasing.location(op)) is None or location.key != key:
            return None
        return operands_of(op)[access.value] if isinstance(access, Store) else op.results[0]


def _ways_in(block: Block, cfg: CFG) -> dict[Edge, Mapping[SSAValue, SSAValue]] | None:
    """What each edge gives the block's arguments. None if one has no room for ops."""
    # Back edges go first: it gains nothing to move an op to the end of the iteration before.
    edges = sorted(edges_into(block), key=lambda each: -cfg.number[each.source])
    if any(not edge.can_split or edge.terminator.results for edge in edges):
        return None
    return {
        edge: dict[SSAValue, SSAValue](zip(block.args, edge.arguments, strict=True))
        for edge in edges
    }


def _needs_copy(op: Operation, holders: Holders) -> bool:
    """Whether the next iteration's value is loaded while this one's is still in use.

    They then need two registers and a copy between them, which is no better than a load.
    """
    held = holders.get(op.parent) if op.parent else None
    if not isinstance(held, OpResult) or not isinstance(ACCESS[type(held.op)], Load):
        return False
    users, earlier = set(users_of(op.results[0])), held.op
    for _ in range(_MOST_STEPS):
        if earlier is None or not users:
            break
        users.discard(earlier)
        earlier = earlier.prev_op
    return bool(users) and held.op is not op


def _variables(location: Location) -> list[SSAValue]:
    base, indices = location.address.base, location.address.exact_indices
    return [*indices] if isinstance(base, str) else [base, *indices]


def _inputs_of(op: Operation) -> list[Operation] | None:
    """None if they are many, or if one does more than compute."""
    found: list[Operation] = []
    pending = [op]
    while pending:
        for value in operands_of(pending.pop()):
            if type(value) is OpResult and value.op.parent is op.parent:
                is_pure = (effects := effects_of(value.op)) is PURE or effects == PURE
                if not is_pure or len(found) == _MOST_INPUTS:
                    return None
                found.append(value.op)
                pending.append(value.op)
    return [*dict.fromkeys(reversed(found))]
