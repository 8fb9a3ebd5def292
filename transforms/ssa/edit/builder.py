"""Making arithmetic in a function's own dialect."""

from __future__ import annotations

from xdsl.dialects.builtin import IntegerType, i1
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ....analysis.folding import SWAPPED, Number, fold, signed
from ....dialects.interfaces import (
    CONSTANT,
    SYMBOL_ADDRESS,
    Operator,
    constant_of,
    vocabulary_of,
    width_of,
)
from .ops import append, insert_before, move_before, replace


class Builder:
    """Inserts ops ahead of `anchor`, with its location. Constants are folded, and pooled.

    The pool is the run of ops without operands that opens the entry block, and holds each constant
    once. Any method may raise `Inexpressible`; what it made until then is dead code.
    """

    def __init__(self, region: Region, anchor: Operation | None = None) -> None:
        assert region.first_block is not None
        self.region = region
        self.vocabulary = vocabulary_of(region)
        self.anchor = anchor
        self.made: list[Operation] = []
        """What was inserted at the anchor, for a caller that wants to revisit it."""
        self._pool: dict[object, SSAValue] = {}
        op = region.first_block.first_op
        while op is not None and not op._operands:
            if (read := CONSTANT[type(op)]) is not None and (number := read(op)) is not None:
                (result,) = op.results
                self._pool.setdefault(_key(number, result._type), result)
            op = op._next_op

    def before(self, anchor: Operation) -> Builder:
        self.anchor = anchor
        return self

    def at_end(self, block: Block) -> Builder:
        """Insert ahead of the block's terminator."""
        self.anchor = block.last_op
        return self

    def insert(self, op: Operation) -> Operation:
        assert self.anchor is not None
        op.location = self.anchor.location
        insert_before(op, self.anchor)
        self.made.append(op)
        return op

    def value(self, op: Operation) -> SSAValue:
        """Insert an op for its one result."""
        (result,) = self.insert(op).results
        return result

    def constant(self, number: Number, type_: Attribute) -> SSAValue:
        if type(type_) is IntegerType:
            number = signed(int(number), type_.width.data)
        key = _key(number, type_)
        if (known := self._pooled(key)) is None:
            known = self._pool[key] = self.at_entry(self.vocabulary.constant(number, type_))
        return known

    def undefined(self, type_: Attribute) -> SSAValue:
        if (known := self._pooled(type_)) is None:
            known = self._pool[type_] = self.at_entry(self.vocabulary.undefined(type_))
        return known

    def pool(self, op: Operation, number: Number) -> None:
        """Move a constant op to the pool, or replace it with the one that is there."""
        (result,) = op.results
        key = _key(number, result._type)
        if (known := self._pooled(key)) is None:
            self._pool[key] = result
            if op is not (first := self._entry().first_op):
                assert first is not None
                move_before(op, first)
        elif known is not result:
            replace(op, (known,))

    def after_pool(self) -> Operation:
        """The first op of the function that is not a constant or a symbol's address."""
        op = self._entry().first_op
        while op is not None and (CONSTANT[type(op)] or SYMBOL_ADDRESS[type(op)]):
            op = op._next_op
        assert op is not None
        return op

    def at_entry(self, op: Operation) -> SSAValue:
        """Insert an op without operands where all of the function can use its result."""
        entry = self._entry()
        if entry.first_op is None:
            append(op, entry)
        else:
            insert_before(op, entry.first_op)
        (result,) = op.results
        return result

    def compute(
        self, operator: Operator, *operands: SSAValue | int, type_: Attribute | None = None
    ) -> SSAValue:
        """A number among `operands` has the type of the others. A cast needs `type_`."""
        typed = operands[1:] if operator is Operator.SELECT else operands
        like = next((each._type for each in typed if not isinstance(each, int)), type_)
        assert like is not None
        if type_ is None:
            type_ = i1 if operator in SWAPPED else like
        values = [self.constant(e, like) if isinstance(e, int) else e for e in operands]
        numbers = [number for each in values if (number := constant_of(each)) is not None]
        if len(numbers) == len(values):
            folded = fold(operator, numbers, values[0]._type, type_)
            if folded is not None:
                return self.constant(folded, type_)
        return self.value(self.vocabulary.compute(operator, values, type_))

    def resize(self, value: SSAValue, type_: Attribute, extension: Operator) -> SSAValue:
        """An integer truncated, or extended by `SEXT` or `ZEXT`, to `type_`."""
        old, new = width_of(value.type), width_of(type_)
        assert old is not None and new is not None
        if old == new:
            return value
        return self.compute(extension if new > old else Operator.TRUNC, value, type_=type_)

    def offset(self, base: SSAValue, index: SSAValue | int, scale: int = 1) -> SSAValue:
        """The address `index * scale` bytes after `base`."""
        if isinstance(index, int):
            return self.value(self.vocabulary.offset(base, index * scale)) if index else base
        return self.value(self.vocabulary.offset(base, index, scale))

    def _entry(self) -> Block:
        assert self.region.first_block is not None
        return self.region.first_block

    def _pooled(self, key: object) -> SSAValue | None:
        known = self._pool.get(key)
        return known if known is not None and known.owner.parent is self._entry() else None


def _key(number: Number, type_: Attribute) -> object:
    if type(type_) is IntegerType:
        return number, type_.width.data
    if number != number:
        return object()  # NaNs differ in bits that Python does not show.
    return number or repr(float(number)), type_
