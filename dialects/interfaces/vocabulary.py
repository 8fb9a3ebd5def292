"""The ops that a generic pass makes, in the dialect of the function that it works on."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from struct import pack, unpack

from xdsl.dialects.builtin import FloatAttr, IntegerAttr, IntegerType
from xdsl.ir import Attribute, Block, IRNode, Operation, SSAValue

from .registry import Interface
from .symbols import SymbolOffset
from .values import Operator


class Inexpressible(Exception):
    """The dialect has no such op. A pass that meets this leaves the code as it is."""


class Vocabulary:
    """Each method returns a new, detached op. Every dialect with a CFG needs `jump` at least."""

    def jump(self, target: Block, arguments: Sequence[SSAValue] = ()) -> Operation:
        raise Inexpressible("a jump")

    def conditional(
        self,
        condition: SSAValue,
        if_true: Block,
        true_arguments: Sequence[SSAValue],
        if_false: Block,
        false_arguments: Sequence[SSAValue],
    ) -> Operation:
        raise Inexpressible("a conditional branch")

    def unreachable(self) -> Operation:
        raise Inexpressible("an end that is never reached")

    def switch(
        self,
        value: SSAValue,
        cases: Sequence[int],
        targets: Sequence[Block],
        arguments: Sequence[Sequence[SSAValue]],
    ) -> Operation:
        """`targets` and `arguments` have the default first, then one for each signed case."""
        raise Inexpressible("a switch")

    def constant(self, number: int | float, type_: Attribute) -> Operation:
        """Integers wrap to the type's width."""
        raise Inexpressible(f"a constant of type {type_}")

    def undefined(self, type_: Attribute) -> Operation:
        return self.constant(0, type_)

    def freeze(self, value: SSAValue) -> Operation | None:
        """An op that gives `value`, but never poison. None if no such op is needed."""
        return None

    def compute(
        self, operator: Operator, operands: Sequence[SSAValue], type_: Attribute
    ) -> Operation:
        """An op that computes `operator`, with a result of `type_`."""
        raise Inexpressible(operator.value)

    def can_select(self, type_: Attribute) -> bool:
        """`Operator.SELECT` exists for values of this type."""
        return False

    def offset(self, base: SSAValue, index: SSAValue | int, scale: int = 1) -> Operation:
        """The address `index * scale` bytes after `base`."""
        raise Inexpressible("address arithmetic")

    def symbol_address(self, name: str) -> Operation:
        raise Inexpressible("the address of a symbol")

    def slot(self, type_: Attribute, one: SSAValue) -> Operation:
        """Stack memory for a value. `one` is the `i32` 1."""
        raise Inexpressible("a stack slot")

    def buffer(self, size: int, alignment: int, one: SSAValue) -> Operation:
        """Stack memory for plain bytes."""
        raise Inexpressible("a stack slot")

    def table(self, name: str, contents: bytes) -> Operation:
        """An internal constant global, aligned for any access."""
        raise Inexpressible("a constant global")

    def address_table(self, name: str, entries: Sequence[SymbolOffset | None]) -> Operation:
        """An internal constant global of addresses. None is the null pointer."""
        raise Inexpressible("a constant global")

    def copy(self, target: SSAValue, source: SSAValue, size: int) -> Operation:
        raise Inexpressible("a block copy")

    def load(self, address: SSAValue, type_: Attribute, alignment: int | None = None) -> Operation:
        """`alignment` is needed where the address may not suit the type."""
        raise Inexpressible("a load")

    def store(self, value: SSAValue, address: SSAValue, alignment: int | None = None) -> Operation:
        raise Inexpressible("a store")


VOCABULARY = Interface[Vocabulary]()
"""Keyed by the class of a function op."""


def vocabulary_of(node: IRNode) -> Vocabulary:
    """That of the nearest op around `node` that has one, or else `arith` and `cf`."""
    current: IRNode | None = node
    while current is not None:
        if (vocabulary := VOCABULARY[type(current)]) is not None:
            return vocabulary
        current = current.parent_node
    from xdsl.dialects.func import FuncOp

    return VOCABULARY[FuncOp] or Vocabulary()


def number_attribute(number: int | float, type_: Attribute) -> Attribute:
    """An interned `IntegerAttr` or `FloatAttr`."""
    if type(type_) is IntegerType:
        return _integer_attribute(int(number), type_.width.data)
    # Keyed by bits, since 0.0 equals -0.0 and a NaN equals nothing.
    return _float_attribute(pack("d", number), type_)


@lru_cache(maxsize=1 << 16)
def _integer_attribute(number: int, width: int) -> Attribute:
    return IntegerAttr(number, integer_type(width), truncate_bits=True)


@lru_cache(maxsize=4096)
def _float_attribute(bits: bytes, type_: Attribute) -> Attribute:
    return FloatAttr(unpack("d", bits)[0], type_)  # pyright: ignore


@lru_cache(maxsize=256)
def integer_type(width: int) -> IntegerType:
    """An interned signless integer type."""
    return IntegerType(width)
