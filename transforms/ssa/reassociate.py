"""Regrouping sums.

A tree of integer additions, subtractions and multiplications by constants is a linear combination
of its leaves. It is rebuilt if that takes fewer ops, or if fewer of them then run in the loop:
leaves from outer loops are summed first, where loop-invariant code motion finds them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from heapq import heappop, heappush
from itertools import groupby
from typing import NamedTuple

from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue

from ...analysis.folding import signed
from ...analysis.loops import LoopForest, loops_of
from ...dialects.interfaces import Operator as Op
from ...dialects.interfaces import integer_of, may_compute, operator_of, width_of
from ...ir import operands_of, ops_of_blocks
from ...rewriting import Pattern, Rewriter, apply_once
from .edit.builder import Builder, builder_before
from .edit.edges import pruned_cfg
from .function_pass import FunctionPass

_LINEAR = frozenset((Op.ADD, Op.SUB, Op.MUL, Op.SHL))


class Summand(NamedTuple):
    leaf: SSAValue
    size: int
    """Of its factor."""
    is_negative: bool
    level: int
    """The depth of the innermost loop around the sum in which it changes."""

    @property
    def group(self) -> tuple[int, int]:
        """Summands that agree in this share a multiplication."""
        return self.level, self.size


class Sum(NamedTuple):
    summands: list[Summand]
    """In the order of their groups."""
    constant: int
    depth: int
    """Of the loop that it is in."""
    first: Operation
    """The earliest of its ops in the block of the last."""


@dataclass(eq=False, repr=False)
class RegroupSum(Pattern):
    """Rebuilds a sum in the cheaper form that was found for it."""

    sums: Sums

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if (cheaper := self.sums.cheaper.pop(op, None)) is None:
            return
        (result,) = op.results
        builder = _EarlyBuilder(builder_before(op, rewriter), op, cheaper.first, self.sums.position)
        value = _build(cheaper, result.type, builder)
        self.sums.note_replacement(result, value)
        rewriter.replace_all_uses_with(result, value)
        rewriter.erase_if_dead([result])


@dataclass
class _EarlyBuilder:
    """Puts each op right after the later of its operands, so that no summand waits for the rest."""

    builder: Builder
    root: Operation
    first: Operation
    position: Callable[[Operation], int]
    _places: dict[SSAValue, _Place] = field(default_factory=dict)

    def constant(self, number: int, type_: Attribute) -> SSAValue:
        return self.builder.constant(number, type_)

    def compute(self, operator: Op, *operands: SSAValue | int) -> SSAValue:
        place = max(map(self.place_of, operands), key=lambda each: each.position)
        value = self.builder.before(place.anchor).compute(operator, *operands)
        if type(value) is OpResult and integer_of(value) is None:
            value.op.location, self._places[value] = self.root.location, place
        return value

    def place_of(self, value: SSAValue | int) -> _Place:
        earliest = _Place(self.position(self.first), self.first)
        if type(value) is not OpResult or value.op.parent is not self.root.parent:
            return earliest
        if value not in self._places:
            assert value.op.next_op is not None
            own = _Place(self.position(value.op), value.op.next_op)
            self._places[value] = own if own.position > earliest.position else earliest
        return self._places[value]


class _Place(NamedTuple):
    position: int
    anchor: Operation


class ReassociatePass(FunctionPass):
    """Collect the like terms and the constants of integer sums, and add loop invariants first.

    The other terms are added as they become ready, so that they do not all hold registers at once.
    """

    name = "ssa-reassociate"
    patterns = (RegroupSum,)

    def run(self, function: Operation) -> None:
        sums = Sums(loops_of(pruned_cfg(function.regions[0])))
        apply_once([RegroupSum(sums)], sums.walk())


def _parts(op: Operation) -> list[tuple[SSAValue, int]] | None:
    """The operands of a linear op, with their factors."""
    if (operator := operator_of(op)) not in _LINEAR:
        return None
    left, right = operands_of(op)
    if (width := width_of(left.type) or 0) < 2:
        return None
    if operator in (Op.ADD, Op.SUB):
        return [(left, 1), (right, 1 if operator is Op.ADD else -1)]
    if (number := integer_of(right)) is None:
        return None
    if operator is Op.MUL:
        return [(left, number)]
    return [(left, 1 << number)] if 0 <= number < width else None


class Sums:
    def __init__(self, loops: LoopForest) -> None:
        self.cheaper: dict[Operation, Sum] = {}
        """By the op that gives the sum now."""
        self.loops = loops
        ops = ops_of_blocks(loops.cfg.blocks)
        classes = {cls for cls in set(map(type, ops)) if may_compute(cls, _LINEAR)}
        linear = [op for op in ops if type(op) in classes and operator_of(op) in _LINEAR]
        self._position = {id(op): index for index, op in enumerate(linear)}
        self._ops = ops
        self._roots = [op for op in linear if self._takes_linear_op(op)]
        """Any other op is a sum of its own, which has no cheaper form."""
        self._use_counts: dict[SSAValue, int] = {}
        self._levels: dict[SSAValue, int] = {}
        if loops.loops:
            self._find_levels()

    def _find_levels(self) -> None:
        """Of the operators that feed a sum."""
        feeding: set[int] = set()
        pending = list(self._roots)
        while pending:
            if id(op := pending.pop()) not in feeding and operands_of(op) and operator_of(op):
                feeding.add(id(op))
                pending += (value.op for value in operands_of(op) if type(value) is OpResult)
        for op in self._ops if feeding else ():
            if id(op) in feeding:
                (result,) = op.results
                level = max(map(self._level, operands_of(op)))
                self._levels[result] = min(level, self.loops.depth(op.parent))

    def walk(self) -> Iterator[Operation]:
        """Finds the sums that have a cheaper form. Last ops first, so that each sum is whole."""
        absorbed: set[int] = set()
        for root in reversed(self._roots):
            if root.parent is None or id(root) in absorbed or _parts(root) is None:
                continue
            inner, factors, constant = self._flatten(root)
            absorbed.update(map(id, inner))
            if len(inner) < 2:
                continue
            depth = self.loops.depth(root.parent)
            summands = [
                Summand(leaf, abs(factor), factor < 0, min(self._level(leaf), depth))
                for leaf, factor in factors.items()
            ]
            first = next(op for op in reversed(inner) if op.parent is root.parent)
            regrouped = Sum(sorted(summands, key=lambda each: each.group), constant, depth, first)
            in_loop = sum(self._level(op.results[0]) >= depth for op in inner)
            if _cost(regrouped) < (in_loop, len(inner)):
                self.cheaper[root] = regrouped
                yield root

    def position(self, op: Operation) -> int:
        """Among all ops as they were. Of the new ones, only constants are summands of others."""
        return self._positions_of_all.get(id(op), -1)

    @cached_property
    def _positions_of_all(self) -> dict[int, int]:
        return {id(op): index for index, op in enumerate(self._ops)}

    def _takes_linear_op(self, op: Operation) -> bool:
        inputs = (value.op for value in operands_of(op) if type(value) is OpResult)
        return not self._position.keys().isdisjoint(map(id, inputs))

    def note_replacement(self, old: SSAValue, new: SSAValue) -> None:
        self._levels.setdefault(new, self._level(old))

    def _level(self, value: SSAValue) -> int:
        """The depth of the innermost loop in which a value changes."""
        if (level := self._levels.get(value)) is not None:
            return level
        owner = value.owner
        if isinstance(owner, Block):
            return self.loops.depth(owner)
        return 0 if integer_of(value) is not None else self.loops.depth(owner.parent)

    def _flatten(self, root: Operation) -> tuple[list[Operation], dict[SSAValue, int], int]:
        """The ops that only the sum uses, the factor of each leaf, and the constant."""
        (result,) = root.results
        width = width_of(result.type) or 1
        inner: list[Operation] = []
        factors: dict[SSAValue, int] = {result: 1}
        uses = Counter[SSAValue]()
        constant = 0
        ready = [(0, root)]
        while ready:
            inner.append(op := heappop(ready)[1])
            factor = factors.pop(op.results[0])
            for value, scale in _parts(op) or ():
                if (number := integer_of(value)) is not None:
                    constant += factor * scale * number
                    continue
                factors[value] = signed(factors.get(value, 0) + factor * scale, width)
                uses[value] += 1
                if type(value) is OpResult and self._can_absorb(value, uses[value], root):
                    heappush(ready, (-self._position[id(value.op)], value.op))
        return inner, {leaf: f for leaf, f in factors.items() if f}, signed(constant, width)

    def _can_absorb(self, value: OpResult, uses: int, root: Operation) -> bool:
        op = value.op
        if id(op) not in self._position or _parts(op) is None:
            return False
        if self.loops.loop_of(op.parent) is not self.loops.loop_of(root.parent):
            return False
        if value.has_one_use():
            return True
        if value not in self._use_counts or uses == self._use_counts[value]:
            self._use_counts[value] = value.uses.get_length()
        return uses == self._use_counts[value]


def _cost(total: Sum) -> tuple[int, int]:
    """How many ops it takes in its loop, and how many in all."""
    varying = [each for each in total.summands if each.level == total.depth]
    has_constant = total.constant != 0
    has_invariant = has_constant or len(varying) < len(total.summands)
    return _op_count(varying, has_invariant), _op_count(total.summands, has_constant)


def _op_count(summands: list[Summand], has_more: bool) -> int:
    additions = len(summands) if has_more else max(len(summands) - 1, 0)
    products = len({each.group for each in summands if each.size != 1})
    is_negated = summands and not has_more and all(each.is_negative for each in summands)
    return additions + products + (1 if is_negated else 0)


def _build(total: Sum, type_: Attribute, b: _EarlyBuilder) -> SSAValue:
    """The constant goes with the invariants if there are any, and otherwise last."""
    parts: list[tuple[SSAValue, bool]] = []
    invariant_parts = 0

    def readiness(part: tuple[SSAValue, bool]) -> int:
        return b.place_of(part[0]).position

    for (level, size), group in groupby(total.summands, key=lambda each: each.group):
        leaves = sorted(((each.leaf, each.is_negative) for each in group), key=readiness)
        if size == 1:
            parts += leaves
        else:
            value, negative = _sum(leaves, b)
            parts.append((b.compute(Op.MUL, value, size), negative))
        if level < total.depth:
            invariant_parts = len(parts)
    parts[invariant_parts:] = sorted(parts[invariant_parts:], key=readiness)
    if total.constant or not parts:
        parts.insert(invariant_parts or len(parts), (b.constant(total.constant, type_), False))
    value, negative = _sum(parts, b)
    return b.compute(Op.SUB, 0, value) if negative else value


def _sum(parts: list[tuple[SSAValue, bool]], b: _EarlyBuilder) -> tuple[SSAValue, bool]:
    """Of signed parts, from the left. The result is to be negated if all of them were."""
    total, negated = parts[0]
    for value, negative in parts[1:]:
        if negative == negated:
            total = b.compute(Op.ADD, total, value)
        elif negated:
            total, negated = b.compute(Op.SUB, value, total), False
        else:
            total = b.compute(Op.SUB, total, value)
    return total, negated
