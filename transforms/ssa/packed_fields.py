"""Reading a field out of an integer that was put together from fields.

An ABI passes a small struct as an integer. Once the call is inlined, one side packs what the other
unpacks.
"""

from __future__ import annotations

from typing import NamedTuple

from xdsl.dialects.builtin import f32
from xdsl.ir import Operation, OpResult, SSAValue

from ...dialects.interfaces import (
    ACCESS,
    INSERTED,
    Load,
    Operator,
    Store,
    defining_operator,
    effects_of,
    integer_of,
    integer_type,
    lane_operator_of,
    may_compute,
    operands_if,
    operator_of,
    size_of,
    width_of,
)
from ...ir import operands_of, users_of
from ...rewriting import Pattern, Rewriter
from .edit.builder import builder_before

_WIDTHS = (8, 16, 32)
_MOST_STEPS = 16
_DEEPEST = 10
_KEEP_BITS = (Operator.TRUNC, Operator.BITCAST)
_READS = (Operator.TRUNC, Operator.AND, Operator.LSHR)


class _Field(NamedTuple):
    """Some bits of a value."""

    value: SSAValue
    start: int
    width: int

    @property
    def mask(self) -> int:
        return ((1 << self.width) - 1) << self.start


class ForwardMember(Pattern):
    """Replaces a member that is taken out of an aggregate with the value that was put there."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return INSERTED[op_class] is not None

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        find, operands = INSERTED[type(op)], operands_of(op)
        if find is not None and (value := find(op)) is not None:
            rewriter.replace(op, (), [value])
            rewriter.erase_if_dead(operands)


class SplitFloatPair(Pattern):
    """Loads or stores two floats one by one, where they would pass through an integer."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return isinstance(ACCESS[op_class], Load | Store)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        access = ACCESS[type(op)]
        assert access is not None
        if isinstance(access, Store):
            self._split_store(op, op.operands[access.value], op.operands[access.address], rewriter)
        else:
            self._split_load(op, op.operands[access.address], rewriter)

    def _split_store(
        self, op: Operation, value: SSAValue, address: SSAValue, rewriter: Rewriter
    ) -> None:
        if type(value) is not OpResult or _operator(value.op) not in (
            Operator.OR,
            Operator.BITCAST,
        ):
            return
        if size_of(value.type) != 8 or not value.has_one_use() or effects_of(op).observable:
            return
        fields = [_source(_Field(value, start, 32)) for start in (0, 32)]
        floats = [each for field in fields if field and (each := _float_behind(field.value))]
        if len(floats) == 2:
            builder = builder_before(op, rewriter)
            for offset, each in zip((0, 4), floats, strict=True):
                builder.insert(builder.vocabulary.store(each, builder.offset(address, offset), 1))
            rewriter.erase(op)
            rewriter.erase_if_dead([value])

    def _split_load(self, op: Operation, address: SSAValue, rewriter: Rewriter) -> None:
        (loaded,) = op.results
        casts = _float_halves(loaded) if size_of(loaded.type) in (4, 8) else None
        if not casts or loaded.type == f32 or effects_of(op).observable:
            return
        builder = builder_before(op, rewriter)
        halves = {
            offset: builder.value(builder.vocabulary.load(builder.offset(address, offset), f32, 1))
            for offset in sorted(set(casts.values()))
        }
        for cast, offset in casts.items():
            operands = operands_of(cast)
            rewriter.replace(cast, (), [halves[offset]])
            rewriter.erase_if_dead(operands)


def _operator(op: Operation) -> Operator | None:
    """Of vectors, only a cast: x86-64 passes two floats as one."""
    return Operator.BITCAST if lane_operator_of(op) is Operator.BITCAST else operator_of(op)


def _float_behind(value: SSAValue) -> SSAValue | None:
    inputs = operands_if(value, Operator.BITCAST)
    return inputs[0] if inputs and inputs[0].type == f32 else None


def _float_halves(pair: SSAValue) -> dict[Operation, int] | None:
    """The casts that make floats of its halves, with their offsets, if it has no other use."""
    casts: dict[Operation, int] = {}
    pending = [(pair, 0)]
    while pending:
        value, offset = pending.pop()
        for user in users_of(value):
            operator = _operator(user)
            is_upper = operator is Operator.LSHR and integer_of(user.operands[1]) == 32
            if operator is Operator.BITCAST and user.results[0].type == f32:
                casts[user] = offset
            elif operator in _KEEP_BITS and size_of(user.results[0].type) in (4, 8):
                pending.append((user.results[0], offset))
            elif is_upper and not offset and width_of(value.type) == 64:
                pending.append((user.results[0], 4))
            else:
                return None
    return casts


class ReadPackedField(Pattern):
    """Takes a field from the value that was packed there, and a pointer from its own address."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return may_compute(op_class, (Operator.INTTOPTR, *_READS))

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        operator = operator_of(op)
        if operator is Operator.INTTOPTR:
            value = _round_trip(op)
        elif operator in _READS and (field := _field_read_by(op)) and (source := _source(field)):
            builder, value = builder_before(op, rewriter), source.value
            if source.start:
                value = builder.compute(Operator.LSHR, value, source.start)
            value = builder.resize(value, integer_type(source.width), Operator.ZEXT)
            value = builder.resize(value, op.results[0].type, Operator.ZEXT)
        else:
            return
        if value is not None:
            operands = operands_of(op)
            rewriter.replace(op, (), [value])
            rewriter.erase_if_dead(operands)


def _round_trip(op: Operation) -> SSAValue | None:
    address, pointer = op.operands[0], op.results[0].type
    inputs = operands_if(address, Operator.PTRTOINT)
    is_whole = size_of(address.type) == size_of(pointer)
    return inputs[0] if inputs and inputs[0].type == pointer and is_whole else None


def _field_read_by(op: Operation) -> _Field | None:
    """The field that the op's result is, with zeros above it."""
    value, *others = operands_of(op)
    width, start = width_of(op.results[0].type) or 0, 0
    if others:
        number = integer_of(others[0])
        if number is None or number <= 0:
            return None
        if operator_of(op) is Operator.LSHR:
            width, start = width - number, number
        elif number & (number + 1):
            return None
        else:
            width = number.bit_length()
    return _Field(value, start, width) if width in _WIDTHS else None


def _source(field: _Field) -> _Field | None:
    """The same bits in an integer that went into an `or`, if they come from one alone."""
    found, is_unpacked = None, False
    for _ in range(_MOST_STEPS):
        if (earlier := _step_back(field)) is None:
            break
        is_unpacked |= defining_operator(field.value) is Operator.OR
        field = earlier
        if is_unpacked and width_of(field.value.type):
            found = field
    return found


def _step_back(field: _Field) -> _Field | None:
    value, start, width = field
    if type(value) is not OpResult or (operator := _operator(value.op)) is None:
        return None
    inputs = [*operands_of(value.op)]
    if operator in _KEEP_BITS:
        return _Field(inputs[0], start, width)
    if operator is Operator.OR:
        sides = [each for each in inputs[:2] if _possible_bits(each, _DEEPEST) & field.mask]
        return _Field(sides[0], start, width) if len(sides) == 1 else None
    number = integer_of(inputs[1]) if len(inputs) > 1 else None
    if operator in (Operator.SHL, Operator.LSHR) and number is not None and number >= 0:
        start += number if operator is Operator.LSHR else -number
    elif operator is Operator.AND and number is not None:
        if field.mask & ~number:
            return None
    elif operator is not Operator.ZEXT:
        return None
    is_inside = 0 <= start <= (width_of(inputs[0].type) or 0) - width
    return _Field(inputs[0], start, width) if is_inside else None


def _possible_bits(value: SSAValue, depth: int) -> int:
    """A mask of those that may be set."""
    width = width_of(value.type) or 0
    every = (1 << width) - 1
    if (number := integer_of(value)) is not None:
        return number & every
    if not depth or type(value) is not OpResult:
        return every
    operator, inputs = operator_of(value.op), [*operands_of(value.op)]
    if operator is Operator.ZEXT:
        return _possible_bits(inputs[0], depth - 1)
    if operator is Operator.OR:  # Fields are added on the right, so only the left side is deep.
        return _possible_bits(inputs[0], depth - 1) | _possible_bits(inputs[1], min(depth - 1, 3))
    number = integer_of(inputs[1]) if len(inputs) > 1 else None
    if number is not None and operator is Operator.AND:
        return number & every
    if number is not None and 0 <= number < width and operator is Operator.SHL:
        return _possible_bits(inputs[0], depth - 1) << number & every
    if number is not None and 0 <= number < width and operator is Operator.LSHR:
        return every >> number
    return every
