"""Ranges and known bits of RV64 values, and with them their sign bits.

An instruction's transfer function is its meaning, run on the optimiser's domains. A value is
narrowed at each use by the branches that dominate the use. Round a loop, a bound that keeps moving
jumps to the next of a few limits.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from xdsl.ir import Block, Region, SSAValue

from ...dialects import rv
from ...dialects.interfaces import Operator as Op
from ..bits import KnownBits
from ..cfg import Edge, only_edge_into
from ..dominators import DominatorTree
from ..facts import Facts, combined, narrowed, result_of
from ..fixpoint import Fixpoint
from ..folding import NEGATED, SWAPPED
from ..ranges import Range
from ..terms import Term
from .calls import CallGraph
from .code import Code, Input, Source
from .rules import RULES, UNKNOWN
from .semantics import CONDITIONS, MEANINGS

ANY = Facts.unknown(64)

_UPPER_LIMITS = tuple((1 << bits) - 1 for bits in (0, 7, 8, 15, 16, 31, 32, 63))
_LOWER_LIMITS = (*(-1 << bits for bits in (63, 31, 15, 7, 0)), 0)
_EXACT_ROUNDS = 2
_MOST_CHANGES = 40
_MOST_CONDITIONS = 32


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
    needed = RULES.get(name, UNKNOWN).extended([source.range.constant for source in sources])
    if needed is not None and all(sources[n].range.fits(32) for n in needed):
        return _within(result, promised(rv.Extension(32, signed=True)))
    return result


def _within(facts: Facts, limit: Facts) -> Facts:
    return combined(facts.range.meet(limit.range), facts.bits) or limit


def _widened(old: Facts, new: Facts) -> Facts:
    low, high = new.range.low, new.range.high
    if low < old.range.low:
        low = _LOWER_LIMITS[bisect_right(_LOWER_LIMITS, low) - 1]
    if high > old.range.high:
        high = _UPPER_LIMITS[bisect_left(_UPPER_LIMITS, high)]
    trailing = (1 << new.bits.trailing_zeros) - 1
    return combined(Range(64, low, high), KnownBits(64, trailing)) or ANY


@dataclass(frozen=True, slots=True)
class _Condition:
    """Along `edge`, a value stands in `comparison` to `other`."""

    edge: Edge
    comparison: Op
    other: Source


class Values(Fixpoint[SSAValue, Facts | None]):
    """None stands for a value that no run is known to compute. The IR must not change meanwhile."""

    def __init__(self, code: Code, calls: CallGraph | None = None) -> None:
        super().__init__(None)
        self.code = code
        self.calls = calls
        self._inputs: dict[SSAValue, Sequence[Input]] = {}
        self._conditions: dict[SSAValue, list[_Condition]] = {}
        self._changes: dict[SSAValue, int] = {}
        self._trees: dict[Region, DominatorTree] = {}

    def at(self, source: Source, block: Block | None, edge: Edge | None = None) -> Facts:
        """What is known of a source in a block, or along one edge out of it."""
        place = Input(source, block, edge)
        for value in self._read_by(place):
            self[value]
        return self._facts(place) or ANY

    def tree(self, region: Region) -> DominatorTree:
        if region not in self._trees:
            self._trees[region] = DominatorTree(region)
        return self._trees[region]

    def _inputs_of(self, value: SSAValue) -> Sequence[Input]:
        """A phi's inputs, or the sources that an instruction's result depends on."""
        if value not in self._inputs:
            inputs = self.code.inputs(value) or (self.calls and self.calls.inputs(value))
            if not inputs and (instruction := self.code.definition(value)) is not None:
                meaning = MEANINGS.get(instruction.name)
                used = meaning.result.inputs if meaning and meaning.result else ()
                block = instruction.op.parent
                sources = enumerate(instruction.sources)
                inputs = [Input(source if n in used else None, block) for n, source in sources]
            else:
                self._changes[value] = 0
            self._inputs[value] = inputs or ()
        return self._inputs[value]

    def dependencies(self, key: SSAValue) -> Iterator[SSAValue]:
        for place in self._inputs_of(key):
            yield from self._read_by(place)

    def _read_by(self, place: Input) -> Iterator[SSAValue]:
        if isinstance(place.value, SSAValue):
            yield place.value
            for condition in self._holding(place.value, place):
                if isinstance(condition.other, SSAValue):
                    yield condition.other

    def evaluate(self, key: SSAValue) -> Facts | None:
        old = self.solution[key]
        inputs = [self._facts(place) for place in self._inputs[key]]
        known = [facts for facts in inputs if facts is not None]
        if key in self._changes:
            new = self._merge(key, old, known) if inputs else ANY
        elif len(known) < len(inputs):
            return old
        else:
            instruction = self.code.definition(key)
            assert instruction is not None
            new = transfer(instruction.name, *known)
            new = new if old is None else old.join(new)
        if new is not None and (extension := self.code.promise(key)) is not None:
            return _within(new, promised(extension))
        return new

    def _merge(self, phi: SSAValue, old: Facts | None, inputs: list[Facts]) -> Facts | None:
        new = old
        for facts in inputs:
            new = facts if new is None else new.join(facts)
        if old is None or new is None or new == old:
            return new
        self._changes[phi] += 1
        if self._changes[phi] > _MOST_CHANGES:
            return ANY
        return new if self._changes[phi] <= _EXACT_ROUNDS else _widened(old, new)

    def _facts(self, place: Input) -> Facts | None:
        if not isinstance(value := place.value, SSAValue):
            return ANY if value is None else Facts.of(value, 64)
        facts = self.solution[value]
        for condition in self._holding(value, place):
            other = condition.other
            limit = (
                self.solution[other] if isinstance(other, SSAValue) else self._facts(Input(other))
            )
            if facts is None or limit is None:
                return None
            facts = narrowed(condition.comparison, facts, limit)
        return facts

    def _holding(self, value: SSAValue, place: Input) -> list[_Condition]:
        conditions = self._conditions.get(value)
        if conditions is None:
            conditions = list(islice(self._tests_of(value), _MOST_CONDITIONS))
            self._conditions[value] = conditions
        return conditions and [
            condition
            for condition in conditions
            if condition.edge == place.edge or self._dominates(condition.edge, place.block)
        ]

    def _tests_of(self, value: SSAValue) -> Iterator[_Condition]:
        for use in value.uses:
            if use.index > 1 or len(use.operation.successors) != 2:
                continue
            branch = self.code.decode(use.operation)
            if branch is None or branch.name not in CONDITIONS:
                continue
            if use.index >= len(branch.positions) or (side := branch.positions[use.index]) is None:
                continue
            test = CONDITIONS[branch.name]
            test, other = SWAPPED.get(test, test) if side else test, branch.sources[1 - side]
            yield _Condition(Edge(branch.op, 0), test, other)
            yield _Condition(Edge(branch.op, 1), NEGATED[test], other)

    def _dominates(self, edge: Edge, block: Block | None) -> bool:
        target = edge.target
        if block is None or block.parent is not target.parent or target.parent is None:
            return False
        if only_edge_into(target) is None or target.prev_block is None:
            return False
        tree = self.tree(target.parent)
        reachable = tree.cfg.number
        return block in reachable and target in reachable and tree.dominates(target, block)
