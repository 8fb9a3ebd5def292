"""Ranges and known bits of RV64 values, and with them their sign bits.

An instruction's transfer function is its meaning, run on the optimiser's domains. A value is
narrowed at each use by the branches that dominate the use. Few values are ever asked about, so the
solver gets nodes only for those that an answer depends on.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from xdsl.ir import Block, SSAValue

from ...dialects import rv
from ..bits import KnownBits
from ..cfg import Edge
from ..facts import Facts, combined, result_of
from ..range_solver import Join, Node, RangeSolver
from ..ranges import Range
from ..terms import Term
from .branches import Branches, Condition
from .calls import CallGraph
from .code import Code, Input, Instruction, Source
from .properties import PROPERTIES, UNKNOWN
from .semantics import MEANINGS

ANY = Facts.unknown(64)

_THRESHOLDS = (
    *(-1 << bits for bits in (31, 15, 7, 0)),
    *((1 << bits) - 1 for bits in (0, 7, 8, 15, 16, 31, 32)),
)
"""The bounds of the ranges that extensions leave as they are."""
_EXACT_ROUNDS = 2


def between(low: int, high: int) -> Facts:
    return combined(Range(64, low, high), KnownBits(64)) or ANY


def promised(extension: rv.Extension) -> Facts:
    size = 1 << extension.width
    return between(-size // 2, size // 2 - 1) if extension.signed else between(0, size - 1)


def _step(term: Term, operands: list[Facts]) -> Facts:
    assert term.operator is not None
    return result_of(term.operator, term.width, False, *operands) or Facts.unknown(term.width)


@lru_cache(maxsize=1 << 14)
def transfer(name: str, *sources: Facts) -> Facts:
    """What is known of an instruction's result."""
    meaning = MEANINGS.get(name)
    if meaning is None or meaning.result is None:
        return ANY
    result = meaning.result.evaluate((*sources, ANY), Facts.of, _step)
    # A range that spans zero says nothing to an unsigned operator, but its sign bits survive.
    needed = PROPERTIES.get(name, UNKNOWN).extended([source.range.constant for source in sources])
    if needed is not None and all(sources[n].range.fits(32) for n in needed):
        return _within(result, promised(rv.Extension(32, signed=True)))
    return result


def _within(facts: Facts, limit: Facts) -> Facts:
    return combined(facts.range.meet(limit.range), facts.bits) or limit


class _Read(NamedTuple):
    """A source at some place, and what the branches that lead there say of it."""

    source: Source
    conditions: Sequence[Condition]
    values: Sequence[SSAValue]
    """The source, and what the branches compare it with."""


class _Visit(NamedTuple):
    """A value whose node waits for those of its inputs. Without an instruction it joins them."""

    value: SSAValue
    instruction: Instruction | None
    reads: Sequence[_Read]
    remaining: Iterator[SSAValue]


class Values:
    """Answers stay true while the code changes, for as long as no value does."""

    def __init__(
        self, code: Code, calls: CallGraph | None = None, branches: Branches | None = None
    ) -> None:
        self.code = code
        self.calls = calls
        self.branches = branches or Branches(code)
        self._solver = RangeSolver(_EXACT_ROUNDS, _THRESHOLDS)
        self._nodes: dict[SSAValue, Node] = {}

    def __getitem__(self, value: SSAValue) -> Facts | None:
        """What holds of a value everywhere. None if no run is known to compute it."""
        if value not in self._nodes:
            self._solve(value)
        return self._nodes[value].facts

    def at(self, source: Source, block: Block | None, edge: Edge | None = None) -> Facts:
        """What is known of a source in a block, or along one edge out of it."""
        read = self._read(Input(source, block, edge))
        for value in read.values:
            if value not in self._nodes:
                self._solve(value)
        node = self._node_for(read)
        self._solver.solve()
        return node.facts or ANY

    def _solve(self, root: SSAValue) -> None:
        """Make the nodes that `root` needs, each after its inputs, and solve them.

        A value that is met again on the way to its own inputs is read through a join, which
        closes the cycle once that value has its node.
        """
        nodes = self._nodes
        stack = [self._visit(root)]
        open_values = {root}
        while stack:
            visit = stack[-1]
            for value in visit.remaining:
                if value in nodes:
                    continue
                if value in open_values:
                    nodes[value] = self._solver.join(64)
                else:
                    open_values.add(value)
                    stack.append(self._visit(value))
                    break
            else:
                node = self._define(stack.pop())
                if isinstance(cycle := nodes.get(visit.value), Join):
                    cycle.add_input(node)
                nodes[visit.value] = node
        self._solver.solve()

    def _visit(self, value: SSAValue) -> _Visit:
        inputs = self.code.inputs(value) or (self.calls and self.calls.inputs(value))
        instruction = None if inputs else self.code.definition(value)
        if instruction is not None:
            meaning = MEANINGS.get(instruction.name)
            used = meaning.result.inputs if meaning and meaning.result else ()
            block = instruction.op.parent
            sources = enumerate(instruction.sources)
            inputs = [Input(source if n in used else None, block) for n, source in sources]
        reads = [self._read(place) for place in inputs or ()]
        needed = [each for read in reads for each in read.values]
        return _Visit(value, instruction, reads, iter(needed))

    def _define(self, visit: _Visit) -> Node:
        inputs = [self._node_for(read) for read in visit.reads]
        if visit.instruction is not None:
            node = self._solver.computed(partial(transfer, visit.instruction.name), inputs)
        else:
            node = self._solver.join(64)
            for each in inputs:
                node.add_input(each)
        if (extension := self.code.promise(visit.value)) is not None:
            return self._solver.computed(_within, (node, Node(promised(extension))))
        return node

    def _node_for(self, read: _Read) -> Node:
        node = self._node_of(read.source)
        for condition in read.conditions:
            node = self._solver.narrowed(node, condition.comparison, self._node_of(condition.other))
        return node

    def _node_of(self, source: Source) -> Node:
        if isinstance(source, SSAValue):
            return self._nodes[source]
        return Node(ANY if source is None else Facts.of(source, 64))

    def _read(self, place: Input) -> _Read:
        if not isinstance(value := place.value, SSAValue):
            return _Read(value, (), ())
        conditions = self.branches.holding(value, place.block, place.edge)
        others = [each.other for each in conditions if isinstance(each.other, SSAValue)]
        return _Read(value, conditions, (value, *others))
