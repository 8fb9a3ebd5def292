"""One copy of each constant in a function."""

from __future__ import annotations

from typing import TypeVar

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ..analysis.folding import Number, signed
from ..dialects.interfaces import CONSTANT, vocabulary_of
from ..ir import links, operands_of
from .rewriter import OUTSIDE_PATTERNS, Rewriter, current_rewriter


class ConstantPool:
    """The run of ops without operands that opens a region's entry block.

    It makes constants in the function's own dialect, and so may raise `Inexpressible`.
    """

    def __init__(self, region: Region) -> None:
        self.region = region
        self.vocabulary = vocabulary_of(region)
        self._values: dict[object, SSAValue] = {}
        op = self._entry().first_op
        while op is not None and not operands_of(op):
            if (read := CONSTANT[type(op)]) is not None and (number := read(op)) is not None:
                (result,) = op.results
                self._values.setdefault(_key(number, result.type, result), result)
            op = op.next_op

    def constant(self, number: Number, type_: Attribute) -> SSAValue:
        if type(type_) is IntegerType:
            number = signed(int(number), type_.width.data)
        key = _key(number, type_)
        if (known := self._pooled(key)) is None:
            known = self._values[key] = self.at_entry(self.vocabulary.constant(number, type_))
        return known

    def undefined(self, type_: Attribute) -> SSAValue:
        if (known := self._pooled(type_)) is None:
            known = self._values[type_] = self.at_entry(self.vocabulary.undefined(type_))
        return known

    def pool(self, op: Operation, number: Number) -> None:
        """Move a constant op to the pool, or replace it with the one that is there."""
        (result,) = op.results
        key = _key(number, result.type, result)
        if (known := self._pooled(key)) is None:
            self._values[key] = result
            if op is not (first := self._entry().first_op):
                assert first is not None
                links.unlink(op)
                links.link_before(op, first)
                current_rewriter().notify_op_modified(op)
        elif known is not result:
            current_rewriter().replace(op, (), (known,))

    def at_entry(self, op: Operation) -> SSAValue:
        """Insert an op without operands where all of the function can use its result."""
        entry = self._entry()
        if entry.first_op is None:
            current_rewriter().append(op, entry)
        else:
            current_rewriter().insert_before(op, entry.first_op)
        (result,) = op.results
        return result

    def _entry(self) -> Block:
        assert self.region.first_block is not None
        return self.region.first_block

    def _pooled(self, key: object) -> SSAValue | None:
        known = self._values.get(key)
        return known if known is not None and known.owner.parent is self._entry() else None


def _key(number: Number, type_: Attribute, value: SSAValue | None = None) -> object:
    if type(type_) is IntegerType:
        return number, type_.width.data
    if number != number:
        return value or object()  # NaNs differ in bits that Python does not show.
    return number or repr(float(number)), type_


_Pool = TypeVar("_Pool", bound=ConstantPool)


def pool_around(op: Operation, rewriter: Rewriter, kind: type[_Pool] = ConstantPool) -> _Pool:
    """The pool of the region that holds `op`, kept for as long as `rewriter` works there."""
    region = None if op.parent is None else op.parent.parent
    assert region is not None
    if rewriter is OUTSIDE_PATTERNS:
        return kind(region)  # That one lives for ever, and must not hold on to a function.
    pool = rewriter.pool
    if not isinstance(pool, kind) or pool.region is not region:
        pool = rewriter.pool = kind(region)
    return pool
