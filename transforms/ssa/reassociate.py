"""Regrouping sums.

A tree of integer additions, subtractions and multiplications by constants is a linear combination
of its leaves. It is rebuilt if that takes fewer ops, or if fewer of them then run in the loop:
leaves from outer loops are summed first, where loop-invariant code motion finds them.
"""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import groupby

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...analysis.folding import signed
from ...analysis.loops import LoopForest
from ...dialects.interfaces import Inexpressible, integer_of, operator_of, width_of
from ...dialects.interfaces import Operator as Op
from ...ir import operands_of, ops_of
from .edit.builder import Builder
from .edit.edges import pruned_cfg
from .edit.ops import erase_if_dead, replace_uses
from .function_pass import FunctionPass


@dataclass(frozen=True)
class ReassociatePass(FunctionPass):
    """Collect the like terms and the constants of integer sums, and add loop invariants first."""

    name = "ssa-reassociate"

    def run(self, function: Operation) -> None:
        region = function.regions[0]
        loops = LoopForest(pruned_cfg(region))
        ops = [op for block in loops.cfg.blocks for op in ops_of(block)]
        sums = _Sums(ops, loops)
        builder = Builder(region)
        for op in reversed(ops):
            if op.parent is not None and id(op) not in sums.absorbed and _parts(op) is not None:
                with suppress(Inexpressible):
                    sums.regroup(op, builder)


def _parts(op: Operation) -> list[tuple[SSAValue, int]] | None:
    """The operands of a linear op, with their factors."""
    operator = operator_of(op)
    if operator not in (Op.ADD, Op.SUB, Op.MUL, Op.SHL):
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


class _Sums:
    def __init__(self, ops: list[Operation], loops: LoopForest) -> None:
        self.loops = loops
        self.position = {id(op): index for index, op in enumerate(ops)}
        self.absorbed: set[int] = set()
        self._use_counts: dict[SSAValue, int] = {}
        self._levels: dict[SSAValue, int] = {}
        for op in ops if loops.loops else ():
            if operands_of(op) and op.results and operator_of(op) is not None:
                level = max(map(self._level, operands_of(op)))
                self._levels[op.results[0]] = min(level, loops.depth(op.parent))

    def regroup(self, root: Operation, builder: Builder) -> None:
        (result,) = root.results
        inner, factors, constant = self._flatten(root)
        self.absorbed.update(map(id, inner))
        if len(inner) < 2:
            return
        depth = self.loops.depth(root.parent)
        terms = sorted(
            ((min(self._level(leaf), depth), abs(f), leaf, f < 0) for leaf, f in factors.items()),
            key=lambda term: term[:2],
        )
        varying = [term for term in terms if term[0] == depth]
        fixed = len(terms) - len(varying)
        before = (sum(self._level(op.results[0]) >= depth for op in inner), len(inner))
        after = (_cost(varying, bool(fixed or constant)), _cost(terms, bool(constant)))
        if after < before:
            value = _build(terms, constant, fixed, result, builder.before(root))
            self._levels.setdefault(value, self._level(result))
            replace_uses(result, value)
            erase_if_dead((result,))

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
                    heappush(ready, (-self.position[id(value.op)], value.op))
        return inner, {leaf: f for leaf, f in factors.items() if f}, signed(constant, width)

    def _can_absorb(self, value: OpResult, uses: int, root: Operation) -> bool:
        op = value.op
        if id(op) not in self.position or _parts(op) is None:
            return False
        if self.loops.loop_of(op.parent) is not self.loops.loop_of(root.parent):
            return False
        if value.has_one_use():
            return True
        if value not in self._use_counts or uses == self._use_counts[value]:
            self._use_counts[value] = value.uses.get_length()
        return uses == self._use_counts[value]


_Term = tuple[int, int, SSAValue, bool]
"""A leaf's level, the size of its factor, the leaf, and whether the factor is negative."""


def _cost(terms: list[_Term], has_more: bool) -> int:
    products = len({term[:2] for term in terms if term[1] != 1})
    negation = not has_more and bool(terms) and all(term[3] for term in terms)
    return max(len(terms) + has_more - 1, 0) + products + negation


def _build(terms: list[_Term], constant: int, fixed: int, like: SSAValue, b: Builder) -> SSAValue:
    """The constant goes with the invariants if there are any, and otherwise last."""
    parts: list[tuple[SSAValue, bool]] = []
    invariant_parts = 0
    for (_, size), group in groupby(enumerate(terms), key=lambda each: each[1][:2]):
        members = list(group)
        leaves = [(leaf, negative) for _, (_, _, leaf, negative) in members]
        if size == 1:
            parts += leaves
        else:
            value, negative = _sum(leaves, b)
            parts.append((b.compute(Op.MUL, value, size), negative))
        if members[0][0] < fixed:
            invariant_parts = len(parts)
    if constant or not parts:
        parts.insert(invariant_parts or len(parts), (b.constant(constant, like.type), False))
    value, negative = _sum(parts, b)
    return b.compute(Op.SUB, 0, value) if negative else value


def _sum(parts: list[tuple[SSAValue, bool]], b: Builder) -> tuple[SSAValue, bool]:
    """Of signed parts, from the left. The result is to be negated if all of them were."""
    total, negated = parts[0]
    for value, negative in parts[1:]:
        if negative == negated:
            total = b.compute(Op.ADD, total, value)
        else:
            total = b.compute(Op.SUB, *((value, total) if negated else (total, value)))
            negated = False
    return total, negated
