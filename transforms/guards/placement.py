"""Where each requirement is checked: nowhere if it can be proved, and else as early as can be.

A requirement leaves a loop that is sure to meet it in each iteration, as one on the first and the
last. So loops stay free of checks, and wrong shapes are mostly refused before anything is written.
What gets to the start of a function is also required of its callers.
"""

from __future__ import annotations

from collections import Counter as Tally
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ...analysis.call_graph import CallGraph
from ...diagnostics.ir import placed_at
from ...ir import block_of
from .demands import requirements_after, requirements_before
from .formulas import Counter, Formulas, is_size, uncast
from .quantities import Extent, Leaf, Quantity
from .requirements import NO_LIMIT, Guard, OutOfBounds, Requirement, below

_MOST_PASSED_UP = 64
"""Of a function's requirements. It checks them all itself in any case."""
_GREATEST_COEFFICIENT = 1 << 24


class _End(Enum):
    LOW = auto()
    HIGH = auto()


@dataclass
class Check:
    """One value, which is `requirement.low` or `requirement.high`, against the limit."""

    value: Quantity
    requirement: Requirement


class Placement:
    def __init__(self, module: ModuleOp, of_indices: bool = True) -> None:
        self._of_indices = of_indices
        self.checks: dict[Operation, list[Check]] = defaultdict(list)
        """By the op that they go before."""
        self._formulas = Formulas()
        self._on_entry: dict[Operation, dict[Requirement, None]] = defaultdict(dict)
        self._similar: dict[Hashable, Check] = {}
        self._assertions = Tally[Block]()
        """How many each block has had so far. They say best what is wrong, so none is passed."""
        graph = CallGraph(module)
        for node in (node for component in graph.components for node in component):
            if node.op.name != "func.func":
                continue
            callees = {call: callee.op for call, callee in node.calls if callee is not None}
            for op in node.op.regions[0].walk():
                with placed_at(op):
                    self._visit(op, callees.get(op))

    def _visit(self, op: Operation, callee: Operation | None) -> None:
        self._formulas.learn(op)
        parent = op.parent_op()
        anchor = parent if parent is not None and parent.name == "vector.mask" else op
        for requirement in (*requirements_before(op, self._formulas), *self._of_call(op, callee)):
            self._place(requirement, anchor)
        if op.next_op is not None:
            for requirement in requirements_after(op, self._formulas):
                self._place(requirement, op.next_op)
        if op.name == "cf.assert" and op.parent is not None:
            self._assertions[op.parent] += 1

    def _of_call(self, call: Operation, callee: Operation | None) -> Iterator[Requirement]:
        if callee is None or callee not in self._on_entry or call.name != "func.call":
            return
        parameters = callee.regions[0].blocks[0].args
        given: dict[SSAValue, SSAValue] = dict(zip(parameters, call.operands, strict=True))

        def meaning(leaf: Leaf) -> Quantity:
            return self._formulas.renamed(
                leaf, given[leaf.array if isinstance(leaf, Extent) else leaf]
            )

        for each in list(self._on_entry[callee])[:_MOST_PASSED_UP]:
            arrays = tuple(given.get(uncast(array), array) for array in each.complaint.arrays)
            renamed = each.map(lambda quantity: quantity.substitute(meaning))
            yield replace(renamed, complaint=replace(each.complaint, arrays=arrays))

    def _place(self, first: Requirement, op: Operation) -> None:
        if first.complaint.exception is OutOfBounds and not self._of_indices:
            return
        pending = [(first, op)]
        while pending:
            requirement, anchor = pending.pop()
            if not (ends := self._unproved(requirement)):
                continue
            block, parent = anchor.parent, anchor.parent_op()
            assert block is not None and parent is not None
            if self._can_rise(requirement, block):
                if parent.name == "func.func":
                    self._on_entry[parent][requirement] = None
                    anchor = block.first_op or anchor
                elif (outside := self._outside(requirement, parent)) is not None:
                    pending += ((each, parent) for each in reversed(outside))
                    continue
            for end in ends:
                self._settle(requirement, end, anchor)

    def _unproved(self, requirement: Requirement) -> list[_End]:
        low, high, limit = requirement.low, requirement.high, requirement.limit
        for start, stop in requirement.guards:
            if start.number is not None and stop.number is not None and start.number >= stop.number:
                return []
        if requirement.lanes is not None:
            return [_End.HIGH]
        if requirement.is_exact:
            return [] if high == limit else [_End.HIGH]
        is_never_negative = self._formulas.is_never_negative
        ends = [] if is_never_negative(low) else [_End.LOW]
        if limit != NO_LIMIT and not is_never_negative(limit - high - 1):
            ends.append(_End.HIGH)
        return ends

    def _can_rise(self, requirement: Requirement, block: Block) -> bool:
        """Whether it could be checked where the region around `block` is entered."""
        if requirement.lanes or self._assertions[block] or block.prev_block is not None:
            return False
        local = (value for value in requirement.values if block_of(value) is block)
        return all(isinstance(value, BlockArgument) for value in local)

    def _outside(self, requirement: Requirement, loop: Operation) -> list[Requirement] | None:
        """What says as much, ahead of `loop`."""
        if (counters := self._formulas.loops.get(loop)) is None:
            return None
        found = [requirement]
        for counter in reversed(counters):
            if not all(_is_linear(each, counter) for each in found):
                return None
            found = [new for each in found for new in _over_all_iterations(each, counter)]
        body = loop.regions[0].block
        is_stuck = any(block_of(value) is body for each in found for value in each.values)
        return None if is_stuck else found

    def _settle(self, requirement: Requirement, end: _End, anchor: Operation) -> None:
        """Of checks in one block that differ by a constant, only the extreme one is needed."""
        value, block = requirement.low if end is _End.LOW else requirement.high, anchor.parent
        assert block is not None
        complaint = requirement.complaint
        if requirement.is_exact or requirement.lanes:
            kind = value, requirement.lanes
        else:
            kind = value.variable_part, end, complaint.template, complaint.arrays
        key = (block, self._assertions[block], requirement.guards, requirement.limit, kind)
        if (known := self._similar.get(key)) is None:
            self._similar[key] = Check(value, requirement)
            self.checks[anchor].append(self._similar[key])
        elif (value.constant < known.value.constant) == (end is _End.LOW) and value != known.value:
            known.value, known.requirement = value, requirement


def _is_linear(requirement: Requirement, counter: Counter) -> bool:
    coefficients = (end.terms.get(counter.value, 0) for end in (requirement.low, requirement.high))
    if requirement.is_exact:
        return not any(coefficients)
    return all(abs(each) < _GREATEST_COEFFICIENT for each in coefficients)


def _over_all_iterations(requirement: Requirement, counter: Counter) -> Iterator[Requirement]:
    def extreme(quantity: Quantity, is_least: bool) -> Quantity:
        grows = quantity.terms.get(counter.value, 0) > 0
        return quantity.replace(counter.value, counter.start if grows == is_least else counter.last)

    low, high = requirement.low, requirement.high
    guards = tuple(dict.fromkeys((*requirement.guards, Guard(counter.start, counter.stop))))
    yield replace(requirement, low=extreme(low, True), high=extreme(high, False), guards=guards)

    # Both ends may be in range only because the index wraps around on the way. It cannot if the
    # loop is no longer than the dimension, as any loop that stays within it is.
    step = high.terms.get(counter.value) or low.terms.get(counter.value)
    length = counter.last - counter.start
    is_simple = step in (1, -1) and (high - low).number is not None and not counter.start.terms
    if step and not is_simple and not all(map(is_size, length.terms)):
        yield below(length, requirement.limit, requirement.complaint, *guards)
