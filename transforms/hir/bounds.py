"""`hir-remove-bounds-checks`: proves that an index lies inside its array.

The lower bound comes from ranges. The upper bound is proved on demand, backwards from the index
through sums, loop variables, and the comparisons and checks that dominate, as in Bodik, Gupta and
Sarkar's ABCD. Claims are about true integers, and a sum counts only where wrapping cannot break it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue

from ...analysis.bits import KnownBits
from ...analysis.cfg import Edge, edges_into
from ...analysis.conditions import comparison_of, deciding_edge, values_on
from ...analysis.dominators import dominators_of
from ...analysis.integers import Facts, IntegerFacts
from ...analysis.ranges import Range
from ...dialects import hir
from ...dialects.interfaces import Operator, integer_of, operands_if, operator_of, width_of
from ...ir import block_of, operands_of, ops_of
from ...rewriting import Pattern, Rewriter, apply_once
from ..graph import remove_unreachable_nodes
from ..ssa.edit.edges import EraseUnreachableBlocks
from ..ssa.function_pass import FunctionPass
from .methods import is_method, terminators
from .proofs import EraseProvedCheck, ProvedChecks, proof_of

_LEAST, _GREATEST = -(1 << 31), (1 << 31) - 1
_LENGTH = Facts(Range(32, 0, _GREATEST), KnownBits.between(0, _GREATEST, 32))
_MOST_STEPS = 60
_MOST_FACTS = 6
_GAPS = {Operator.SLT: -1, Operator.SLE: 0, Operator.EQ: 0}
_MIRRORED_GAPS = {Operator.SGT: -1, Operator.SGE: 0, Operator.EQ: 0}


class _Bound(NamedTuple):
    """`value <= limit + gap`."""

    value: SSAValue
    limit: SSAValue
    gap: int


def _bounds_on(edge: Edge) -> Iterator[_Bound]:
    op = edge.terminator
    if type(op) is hir.CheckBoundsOp and edge.position == 0:
        yield _Bound(op.checked, op.length, -1)
    for condition, truth in values_on(edge):
        comparison = (
            comparison_of(condition, bool(truth)) if width_of(condition.type) == 1 else None
        )
        if comparison is not None and width_of(comparison.left.type) == 32:
            operator, left, right = comparison
            if operator in _GAPS:
                yield _Bound(left, right, _GAPS[operator])
            if operator in _MIRRORED_GAPS:
                yield _Bound(right, left, _MIRRORED_GAPS[operator])


class BoundsProver:
    def __init__(self, function: hir.FuncOp) -> None:
        self.tree = tree = dominators_of(remove_unreachable_nodes(function.body).cfg)
        ops = (op for block in tree.cfg.blocks for op in ops_of(block))
        lengths: dict[SSAValue, Facts] = {
            op.results[0]: _LENGTH for op in ops if type(op) is hir.ArrayLengthOp
        }
        self.integers = IntegerFacts(tree, lengths)
        self._bounds: defaultdict[SSAValue, list[tuple[Block, _Bound]]] = defaultdict(list)
        self._checked: defaultdict[SSAValue, list[Block]] = defaultdict(list)
        for block in tree.cfg.blocks:
            if (edge := deciding_edge(block, tree)) is not None:
                for bound in _bounds_on(edge):
                    self._bounds[bound.value].append((block, bound))
                if type(edge.terminator) is hir.CheckBoundsOp and edge.position == 0:
                    self._checked[edge.terminator.checked].append(block)
        self._steps = 0
        self._assumed: dict[SSAValue, int] = {}

    def _is_natural(self, value: SSAValue, block: Block) -> bool:
        if self.integers.range(value, block).low >= 0:
            return True
        scopes = self._checked.get(value, ())[:_MOST_FACTS]
        return any(self.tree.dominates(scope, block) for scope in scopes)

    def is_inside(self, index: SSAValue, length: SSAValue, block: Block) -> bool:
        if not self._is_natural(index, block):
            return False
        self._steps = _MOST_STEPS
        if self._at_most(index, length, -1, block):
            return True
        # A length is not negative, so it is no sum that wrapped upwards.
        base, addend = operands_if(length, Operator.ADD) or (length, length)
        extra = integer_of(addend) or 0
        self._steps = _MOST_STEPS
        return base is not length and extra > 0 and self._at_most(index, base, extra - 1, block)

    def _at_most(self, value: SSAValue, limit: SSAValue, gap: int, block: Block) -> bool:
        """Whether `value <= limit + gap` in `block`."""
        if value is limit:
            return gap >= 0
        self._steps -= 1
        if self._steps < 0:
            return False
        if self.integers.range(value, block).high <= self.integers.range(limit, block).low + gap:
            return True
        if (number := integer_of(value)) is not None and self._exceeds(limit, number - gap, block):
            return True
        known = [
            b
            for scope, b in self._bounds.get(value, ())[:_MOST_STEPS]
            if self.tree.dominates(scope, block)
        ]
        for bound in (*known[::-1][:_MOST_FACTS], *self._defined_bounds(value, block)):
            if self._at_most(bound.limit, limit, gap - bound.gap, block):
                return True
        return type(value) is BlockArgument and self._by_induction(value, limit, gap)

    def _exceeds(self, limit: SSAValue, least: int, block: Block) -> bool:
        """Whether a check of a constant index has shown that a length is at least so much."""
        for use in islice(limit.uses, _MOST_STEPS):
            check = use.operation
            if type(check) is hir.CheckBoundsOp and use.index == 1:
                index = integer_of(check.checked)
                is_enough = index is not None and index + 1 >= least
                if is_enough and self.tree.edge_dominates(Edge(check, 0), block):
                    return True
        return False

    def _defined_bounds(self, value: SSAValue, block: Block) -> Iterator[_Bound]:
        if type(value) is not OpResult or len(operands_of(value.op)) < 2:
            return
        left, right, *_ = operands_of(value.op)
        match operator_of(value.op):
            case Operator.ADD | Operator.SUB as operator:
                addend = self.integers.range(right, block)
                least, most = addend.low, addend.high
                if operator is Operator.SUB:
                    least, most = -most, -least
                # Wrapping upwards only makes the sum less than the claim.
                floor = 0 if self._is_natural(left, block) else self.integers.range(left, block).low
                if floor + least >= _LEAST:
                    yield _Bound(value, left, most)
            case Operator.SMIN:
                yield from (_Bound(value, left, 0), _Bound(value, right, 0))
            case Operator.AND:
                yield from (
                    _Bound(value, each, 0)
                    for each in (left, right)
                    if self._is_natural(each, block)
                )
            case Operator.ASHR | Operator.LSHR if self._is_natural(left, block):
                yield _Bound(value, left, 0)
            case Operator.SREM if type(value.op) is hir.RemOp and self._is_natural(right, block):
                yield _Bound(value, right, -1)
            case _:
                pass

    def _by_induction(self, value: BlockArgument, limit: SSAValue, gap: int) -> bool:
        """The claim holds of a block's argument if it holds on each edge, given that it held."""
        if value in self._assumed:
            return gap >= self._assumed[value]
        home, block = block_of(limit), value.block
        if (
            not block.first_use
            or home is None
            or home is block
            or not self.tree.dominates(home, block)
        ):
            return False
        self._assumed[value] = gap
        holds = all(self._on_edge(edge, value.index, limit, gap) for edge in edges_into(block))
        del self._assumed[value]
        return holds

    def _on_edge(self, edge: Edge, position: int, limit: SSAValue, gap: int) -> bool:
        value = edge.arguments[position]
        bounds = [_Bound(value, value, 0), *(b for b in _bounds_on(edge) if b.value is value)]
        return any(self._at_most(b.limit, limit, gap - b.gap, edge.source) for b in bounds[::-1])


@dataclass(eq=False, repr=False)
class ProveIndexInside(Pattern):
    """Gives the users of a bounds check that cannot fail another token."""

    roots = (hir.CheckBoundsOp,)

    prover: BoundsProver
    proved: ProvedChecks

    def rewrite(self, op: hir.CheckBoundsOp, rewriter: Rewriter) -> None:
        block = op.parent
        if block is None or block not in self.prover.tree.cfg.number or op in self.proved:
            return
        if self.prover.is_inside(op.checked, op.length, block):
            self.proved.add(op, proof_of(op, rewriter), rewriter)


class RemoveBoundsChecksPass(FunctionPass):
    """Removes the bounds checks that ranges, loop tests and earlier checks prove."""

    name = "hir-remove-bounds-checks"
    patterns = (ProveIndexInside, EraseProvedCheck, EraseUnreachableBlocks)

    def run(self, function: Operation) -> None:
        if is_method(function) and (checks := terminators(function, hir.CheckBoundsOp)):
            proved = ProvedChecks(function)
            apply_once([ProveIndexInside(BoundsProver(function), proved)], checks)
            proved.erase_all()
