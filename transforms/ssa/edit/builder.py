"""Making arithmetic in a function's own dialect."""

from __future__ import annotations

from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ....analysis.folding import SWAPPED, fold
from ....dialects.interfaces import (
    CONSTANT,
    SYMBOL_ADDRESS,
    Operator,
    constant_of,
    width_of,
)
from ....rewriting import Rewriter, current_rewriter
from ....rewriting.constants import ConstantPool, pool_around


class Builder(ConstantPool):
    """Inserts ops ahead of `anchor`, with its location. Constants are folded, and pooled.

    Any method may raise `Inexpressible`. In a pattern, what was made until then is taken back.
    """

    def __init__(self, region: Region, anchor: Operation | None = None) -> None:
        super().__init__(region)
        self.anchor = anchor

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
        current_rewriter().insert_before(op, self.anchor)
        return op

    def value(self, op: Operation) -> SSAValue:
        """Insert an op for its one result."""
        (result,) = self.insert(op).results
        return result

    def after_pool(self) -> Operation:
        """The first op of the function that is not a constant or a symbol's address."""
        op = self._entry().first_op
        while op is not None and (CONSTANT[type(op)] or SYMBOL_ADDRESS[type(op)]):
            op = op.next_op
        assert op is not None
        return op

    def compute(
        self, operator: Operator, *operands: SSAValue | int, type_: Attribute | None = None
    ) -> SSAValue:
        """A number among `operands` has the type of the others. A cast needs `type_`."""
        typed = operands[1:] if operator is Operator.SELECT else operands
        like = next((each.type for each in typed if not isinstance(each, int)), type_)
        assert like is not None
        if type_ is None:
            type_ = i1 if operator in SWAPPED else like
        values = [self.constant(e, like) if isinstance(e, int) else e for e in operands]
        numbers = [number for each in values if (number := constant_of(each)) is not None]
        if len(numbers) == len(values):
            folded = fold(operator, numbers, values[0].type, type_)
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


def builder_before(op: Operation, rewriter: Rewriter) -> Builder:
    """For a pattern. It is made on first need, and shared by all that `rewriter` runs."""
    return pool_around(op, rewriter, Builder).before(op)
