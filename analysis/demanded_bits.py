"""Which bits of each integer can be set, and which of them anything looks at.

Both are masks that only grow, from nothing, so they are right through block arguments and round
loops. A question works out only the values that its answer depends on. The answers stay right
through edits that keep each value, or for `DemandedBits` each bit that is demanded.
"""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import accumulate
from math import prod
from typing import NamedTuple

from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from ..dialects.interfaces import Operator as Op
from ..dialects.interfaces import branch_of, integer_of, no_signed_wrap, operator_of, width_of
from ..ir import operands_of, successors_of, type_of, uses_of
from .cfg import CFG

_UPWARD = (Op.ADD, Op.SUB, Op.MUL)
"""No bit of their results depends on a higher bit of an operand."""
_SHIFTS, _CASTS = (Op.SHL, Op.LSHR, Op.ASHR), (Op.ZEXT, Op.SEXT, Op.TRUNC)
_FOLLOWED = frozenset({*_UPWARD, *_SHIFTS, *_CASTS, Op.AND, Op.OR, Op.XOR, Op.SELECT})
"""The operators through which anything is known."""


def all_bits(value: SSAValue) -> int:
    """0 for what is no integer."""
    return (1 << (width_of(type_of(value)) or 0)) - 1


def _up_to_highest(mask: int) -> int:
    return (1 << mask.bit_length()) - 1


def _rounded_up(mask: int) -> int:
    """To one of a few masks, so that a counter settles in a few rounds."""
    return next(((1 << bits) - 1 for bits in (8, 16, 31, 32, 63) if not mask >> bits), -1)


def _shift_amount(op: Operation) -> int | None:
    shifted, count, *_ = operands_of(op)
    amount = integer_of(count)
    return amount if amount is not None and 0 <= amount < all_bits(shifted).bit_length() else None


def _followed_operator(op: Operation) -> Op | None:
    operator = operator_of(op)
    return operator if operator in _FOLLOWED and not successors_of(op) else None


def _edge_starts(branch: Operation) -> list[int]:
    """Where among its operands each edge's arguments start."""
    sizes = branch_of(branch).edge_sizes(branch)
    return [*accumulate(sizes[:-1], initial=len(operands_of(branch)) - sum(sizes))]


class _Rule(NamedTuple):
    """`target` may have the bits that `bits()` gives, which reads the masks of `inputs`."""

    target: SSAValue
    inputs: Sequence[SSAValue]
    bits: Callable[[], int]


class PossibleBits:
    def __init__(self, cfg: CFG) -> None:
        self._cfg = cfg
        self._masks: dict[SSAValue, int] = {}
        self._edge_starts = cache(_edge_starts)

    def of(self, value: SSAValue) -> int:
        if (mask := self._masks.get(value)) is None:
            self._solve(value)
            mask = self._masks[value]
        return mask

    def is_nonnegative(self, value: SSAValue) -> bool:
        return self.of(value) <= all_bits(value) >> 1

    def _solve(self, root: SSAValue) -> None:
        """Depth first, so that outside cycles each rule is applied once, after its inputs'."""
        masks = self._masks
        readers: dict[SSAValue, list[_Rule]] = defaultdict(list)
        stack: list[SSAValue | _Rule] = [root]
        while stack:
            if isinstance(top := stack.pop(), _Rule):
                for value in top.inputs:
                    readers[value].append(top)
                self._apply(top, readers)
            elif top not in masks:
                masks[top] = 0
                for rule in reversed(self._rules_for(top)):
                    stack += (rule, *rule.inputs)

    def _apply(self, rule: _Rule, readers: Mapping[SSAValue, list[_Rule]]) -> None:
        stale = [rule]
        while stale:
            target, _, bits = stale.pop()
            old = self._masks[target]
            if (new := old | bits() & all_bits(target)) != old:
                self._masks[target] = new
                stale += readers.get(target, ())

    def _rules_for(self, value: SSAValue) -> list[_Rule]:
        if type(value) is OpResult:
            if (operator := _followed_operator(op := value.op)) is not None:
                return [_Rule(value, operands_of(op), partial(self._result, op, operator))]
        elif type(value) is BlockArgument and self._cfg.number.get(value.block):
            return self._edge_rules(value)
        number = integer_of(value)
        return [_Rule(value, (), lambda: -1 if number is None else number)]

    def _edge_rules(self, argument: BlockArgument) -> list[_Rule]:
        """Those of the edges that close a cycle come last."""
        numbers, forward, backward = self._cfg.number, list[_Rule](), list[_Rule]()
        for branch, edge in uses_of(argument.block):
            if branch.parent is None or (source := numbers.get(branch.parent)) is None:
                continue
            passed = operands_of(branch)[self._edge_starts(branch)[edge] + argument.index]
            if source < numbers[argument.block]:
                forward.append(_Rule(argument, (passed,), partial(self.of, passed)))
            else:
                backward.append(
                    _Rule(argument, (passed,), partial(self._widened, argument, passed))
                )
        return forward + backward

    def _widened(self, argument: SSAValue, passed: SSAValue) -> int:
        old, new = self.of(argument), self.of(passed)
        return _rounded_up(old | new) if new & ~old else old

    def _result(self, op: Operation, operator: Op) -> int:
        operands = [*operands_of(op)]
        match operator:
            case Op.AND:
                return self.of(operands[0]) & self.of(operands[1])
            case Op.OR | Op.XOR | Op.SELECT:
                return self.of(operands[-2]) | self.of(operands[-1])
            case Op.ADD:
                return _up_to_highest(sum(map(self.of, operands))) & self._sign_limit(op)
            case Op.MUL:
                return _up_to_highest(prod(map(self.of, operands))) & self._sign_limit(op)
            case Op.ZEXT | Op.TRUNC:
                return self.of(operands[0])
            case Op.SEXT if self.is_nonnegative(operands[0]):
                return self.of(operands[0])
            case Op.SHL if (amount := _shift_amount(op)) is not None:
                return self.of(operands[0]) << amount & self._sign_limit(op)
            case Op.LSHR | Op.ASHR if operator is Op.LSHR or self.is_nonnegative(operands[0]):
                amount, mask = _shift_amount(op), self.of(operands[0])
                return _up_to_highest(mask) if amount is None else mask >> amount
            case _:
                return -1

    def _sign_limit(self, op: Operation) -> int:
        """Without the sign bit, if no operand has it and `op` promises not to overflow."""
        stays_positive = no_signed_wrap(op) and all(map(self.is_nonnegative, operands_of(op)))
        (result,) = op.results
        return all_bits(result) >> 1 if stays_positive else -1


class DemandedBits:
    """An op's promises, such as `nsw`, demand nothing: whoever acts on this must drop them."""

    def __init__(self) -> None:
        self._masks: dict[SSAValue, int] = {}
        self._edge_starts = cache(_edge_starts)

    def of(self, value: SSAValue) -> int:
        if value not in self._masks:
            self._solve(value)
        return self._masks[value]

    def _solve(self, root: SSAValue) -> None:
        masks, unmet = self._masks, [root]
        flows_into: dict[SSAValue, list[_Flow]] = defaultdict(list)
        while unmet:
            if (value := unmet.pop()) in masks:
                continue
            flows = self._flows_from(value)
            masks[value] = all_bits(value) if flows is None else 0
            for flow in flows or ():
                flows_into[flow.target].append(flow)
                unmet.append(flow.target)
        pending = [*flows_into]
        while pending:
            if not (mask := masks[target := pending.pop()]):
                continue
            for flow in flows_into.get(target, ()):
                old = masks[flow.source]
                if (new := old | flow.wanted(mask) & all_bits(flow.source)) != old:
                    masks[flow.source] = new
                    pending.append(flow.source)

    def _flows_from(self, value: SSAValue) -> list[_Flow] | None:
        """None if something may look at all of it."""
        flows: list[_Flow] = []
        for user, position in uses_of(value):
            if targets := successors_of(user):
                starts = self._edge_starts(user)
                if (edge := bisect(starts, position) - 1) < 0:
                    return None
                flows.append(_Flow(value, targets[edge].args[position - starts[edge]]))
            elif (operator := _followed_operator(user)) is not None:
                (result,) = user.results
                if not all_bits(result):
                    return None
                flows.append(_Flow(value, result, operator, position))
            else:
                return None
        return flows


class _Flow(NamedTuple):
    """Into the result of an operator, from one of its operands, or else into a block argument."""

    source: SSAValue
    target: SSAValue
    operator: Op | None = None
    position: int = 0

    def wanted(self, mask: int) -> int:
        """The bits of the source that give these of the target."""
        if self.operator is None or type(self.target) is not OpResult:
            return mask
        wanted = _wanted(self.target.op, self.operator, mask)
        return wanted[self.position] if self.position < len(wanted) else -1


def _wanted(op: Operation, operator: Op, mask: int) -> tuple[int, ...]:
    """The bits of the first operands that give these of the result. The others are needed whole."""
    operands = [*operands_of(op)]
    sign = (all_bits(operands[0]) + 1) >> 1
    match operator:
        case Op.AND:
            number = integer_of(operands[1])
            return (mask if number is None else mask & number), mask
        case Op.OR | Op.XOR:
            return mask, mask
        case Op.SELECT:
            return -1, mask, mask
        case Op.ZEXT | Op.TRUNC:
            return (mask,)
        case Op.SEXT:
            return (mask | sign if mask > sign else mask,)
        case Op.SHL:
            amount = _shift_amount(op)
            return (_up_to_highest(mask) if amount is None else mask >> amount,)
        case Op.LSHR | Op.ASHR if (amount := _shift_amount(op)) is not None:
            is_filled = operator is Op.ASHR and mask << amount > sign
            return (mask << amount | (sign if is_filled else 0),)
        case _:
            return (_up_to_highest(mask),) * 2 if operator in _UPWARD else ()
