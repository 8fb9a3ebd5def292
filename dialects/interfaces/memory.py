"""Addresses, stack slots, and the ops that read and write through them."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from xdsl.dialects.builtin import (
    AnyFloat,
    BFloat16Type,
    Float16Type,
    Float32Type,
    Float64Type,
    IntegerAttr,
    IntegerType,
    VectorType,
)
from xdsl.ir import Attribute, Operation, SSAValue

from .registry import Interface


@dataclass(slots=True)
class Offset:
    """`base + constant + sum(index * scale)` in bytes, each index sign-extended.

    The result points into the same object as `base`.
    """

    base: SSAValue
    constant: int = 0
    terms: tuple[tuple[SSAValue, int], ...] = ()


@dataclass(frozen=True)
class Access:
    """An op that touches memory only through one or two of its operands, given by position.

    Passes forward or remove an access only if its effects are not `observable`.
    """

    address: int

    def partition(self, op: Operation) -> Hashable | None:
        """A name for a part of memory, such as a Java field. Different parts never overlap."""
        return None


@dataclass(frozen=True)
class Load(Access):
    """Its one result is the value at the address."""


@dataclass(frozen=True)
class Store(Access):
    """A load of the same type from the address then gives `value`."""

    value: int


@dataclass(frozen=True)
class Transfer(Access):
    """Writes a run of bytes at the address: those at `source`, or else one byte repeated."""

    length: Callable[[Operation], int | None]
    source: int | None = None
    byte: Callable[[Operation], int | None] = lambda op: None
    """What a transfer without a source writes, if that is known."""
    alignment: Callable[[Operation], int] = lambda op: 1


OFFSET = Interface[Callable[[Operation], Offset | None]]()
"""Address arithmetic, and casts between pointers."""
ACCESS = Interface[Access]()
SLOT = Interface[Callable[[Operation], tuple[Attribute, int | None]]]()
"""An op whose result is the address of fresh stack memory: its element type, and their number."""
SIZE = Interface[Callable[..., int | None]]()
"""Keyed by the class of a type: the bytes that a load or a store of it touches."""
SYMBOL_ADDRESS = Interface[Callable[[Operation], str]]()
"""An op whose result is the address of the global or function with this name."""

STACK_GUARD_SIZE = "ext.stack_guard_size"
"""An integer attribute on a function of any dialect. Its frame must not leap over a guard region
of this many bytes at the end of the stack."""

STACK_PROTECTOR = "ext.stack_protector"
"""An integer attribute on a function of any dialect. The greater it is, the more frames are
checked for an overflow."""

FRAME_POINTER = "ext.frame_pointer"
"""A string attribute on a function of any dialect: `all` if its frame joins the chain of frame
pointers, and `non-leaf` if it does so only if it makes calls."""

SUBSCRIPTS_IN_RANGE = "ext.subscripts_in_range"
"""A unit attribute on a function of any dialect. Each subscript that an access uses stays inside
its row, and one of 32 bits is below 2^30. SysY promises this; LLVM IR does not."""

SIZE.register(lambda type_: (type_.width.data + 7) // 8, IntegerType)
SIZE.register(lambda type_: type_.bitwidth // 8, Float32Type, Float64Type)
SIZE.register(lambda type_: 2, Float16Type, BFloat16Type)


def stack_protector_of(function: Operation) -> int:
    level = function.attributes.get(STACK_PROTECTOR)
    return level.value.data if isinstance(level, IntegerAttr) else 0


def has_subscripts_in_range(op: Operation) -> bool:
    """Whether the op around `op` is marked `SUBSCRIPTS_IN_RANGE`."""
    function = op.parent_op()
    return function is not None and SUBSCRIPTS_IN_RANGE in function.attributes


def size_of(type_: Attribute) -> int | None:
    measure = SIZE[type(type_)]
    return None if measure is None else measure(type_)


def _vector_size(type_: VectorType) -> int | None:
    """Lanes that are not whole bytes are packed."""
    element = type_.element_type
    is_number = isinstance(element, IntegerType | AnyFloat)
    bits = element.bitwidth if is_number else 8 * (size_of(element) or 0)
    return (bits * type_.element_count() + 7) // 8 or None


SIZE.register(_vector_size, VectorType)
