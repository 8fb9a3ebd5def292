"""Which bits of each integer can be set, and which of them anything looks at.

Both are masks that only grow, from nothing, so they are right through block arguments and round
loops. Each is quick enough to be worked out for a whole function.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from math import prod

from xdsl.ir import Operation, OpResult, SSAValue

from ..dialects.interfaces import Operator as Op
from ..dialects.interfaces import integer_of, no_signed_wrap, operator_of, width_of
from ..ir import operands_of, ops_of, successors_of, users_of
from .cfg import CFG, edges_from

_UPWARD = (Op.ADD, Op.SUB, Op.MUL)
"""No bit of their results depends on a higher bit of an operand."""


def all_bits(value: SSAValue) -> int:
    """0 for what is no integer."""
    return (1 << (width_of(value.type) or 0)) - 1


def _up_to_highest(mask: int) -> int:
    return (1 << mask.bit_length()) - 1


def _rounded_up(mask: int) -> int:
    """To one of a few masks, so that a counter settles in a few rounds."""
    return next(((1 << bits) - 1 for bits in (8, 16, 31, 32, 63) if not mask >> bits), -1)


def _shift_amount(op: Operation) -> int | None:
    amount = integer_of(operands_of(op)[1])
    return (
        amount
        if amount is not None and 0 <= amount < all_bits(op.results[0]).bit_length()
        else None
    )


def _passed(terminator: Operation) -> Iterator[tuple[SSAValue, SSAValue]]:
    """Each value that an edge passes, with the block argument that takes it."""
    for edge in edges_from(terminator.parent) if terminator.parent else ():
        yield from zip(edge.arguments, edge.target.args, strict=True)


class PossibleBits:
    def __init__(self, cfg: CFG) -> None:
        self._masks: dict[SSAValue, int] = {
            argument: 0 for block in cfg.blocks[1:] for argument in block.args
        }
        self._stale: list[Operation] = []
        self._seen: set[Operation] = set()
        for op in (op for block in cfg.blocks for op in ops_of(block)):
            self._seen.add(op)
            self._visit(op)
            while self._stale:
                self._visit(self._stale.pop())

    def of(self, value: SSAValue) -> int:
        if (mask := self._masks.get(value)) is not None:
            return mask
        number = integer_of(value)
        return all_bits(value) & (-1 if number is None else number)

    def note_equal(self, new: SSAValue, old: SSAValue) -> None:
        self._masks[new] = self.of(old)

    def _visit(self, op: Operation) -> None:
        if successors_of(op):
            for value, argument in _passed(op):
                old, new = self._masks[argument], self.of(value)
                if new & ~old:
                    is_round_trip = argument.owner.first_op in self._seen  # pyright: ignore[reportAttributeAccessIssue]
                    self._grow(argument, _rounded_up(old | new) if is_round_trip else old | new)
        elif (operator := operator_of(op)) is not None:
            self._grow(op.results[0], self._result(op, operator))

    def _grow(self, value: SSAValue, mask: int) -> None:
        old = self._masks.get(value)
        new = self._masks[value] = (mask | (old or 0)) & all_bits(value)
        if old is not None and new != old:
            self._stale += (user for user in users_of(value) if user in self._seen)

    def _result(self, op: Operation, operator: Op) -> int:
        operands = operands_of(op)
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
        return all_bits(op.results[0]) >> 1 if stays_positive else -1

    def is_nonnegative(self, value: SSAValue) -> bool:
        return self.of(value) <= all_bits(value) >> 1


class DemandedBits:
    """An op's promises, such as `nsw`, demand nothing: whoever acts on this must drop them."""

    def __init__(self, cfg: CFG) -> None:
        self._masks: dict[SSAValue, int] = {}
        self._pending: list[SSAValue] = []
        self._sources: dict[SSAValue, list[SSAValue]] = {}
        """What each block argument is given."""
        for op in (op for block in cfg.blocks for op in ops_of(block)):
            if operator_of(op) is not None and all_bits(op.results[0]) and _is_harmless(op):
                continue
            for value in self._own_operands(op) if successors_of(op) else operands_of(op):
                self._demand(value, -1)
        while self._pending:
            self._spread(self._pending.pop())

    def of(self, value: SSAValue) -> int:
        return self._masks.get(value, 0)

    def _own_operands(self, terminator: Operation) -> Iterable[SSAValue]:
        own = Counter(operands_of(terminator))
        for value, argument in _passed(terminator):
            self._sources.setdefault(argument, []).append(value)
            own[value] -= 1
        return +own

    def _demand(self, value: SSAValue, mask: int) -> None:
        old = self._masks.get(value, 0)
        if (new := old | mask & all_bits(value)) != old:
            self._masks[value] = new
            self._pending.append(value)

    def _spread(self, value: SSAValue) -> None:
        mask = self._masks[value]
        if type(value) is not OpResult:
            for source in self._sources.get(value, ()):
                self._demand(source, mask)
        elif (operands := operands_of(value.op)) and (operator := operator_of(value.op)):
            wanted = _wanted(value.op, operator, mask)
            for position, operand in enumerate(operands):
                self._demand(operand, wanted[position] if position < len(wanted) else -1)


def _is_harmless(op: Operation) -> bool:
    """Whether no operand makes it trap, so that it demands only what its result needs."""
    return operator_of(op) not in (Op.SDIV, Op.UDIV, Op.SREM, Op.UREM)


def _wanted(op: Operation, operator: Op, mask: int) -> tuple[int, ...]:
    """The bits of the first operands that give these of the result. The others are needed whole."""
    operands = operands_of(op)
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
