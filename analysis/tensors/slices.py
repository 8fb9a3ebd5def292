"""The offsets, sizes and strides of an op that takes or inserts a slice."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from xdsl.dialects import arith
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, IntegerAttr
from xdsl.ir import Attribute, Operation, SSAValue

Index: TypeAlias = int | SSAValue


class Slice(NamedTuple):
    offsets: tuple[Index, ...]
    sizes: tuple[Index, ...]
    strides: tuple[Index, ...]


def mixed(static: Attribute, dynamic: Iterator[SSAValue]) -> tuple[Index, ...]:
    """MLIR's list of numbers, with the next value for each that is marked dynamic."""
    assert isinstance(static, DenseArrayBase)
    numbers = map(int, static.get_values())
    return tuple(next(dynamic) if each == DYNAMIC_INDEX else each for each in numbers)


def folded(index: Index) -> Index:
    """The number, if the value is a constant."""
    if not isinstance(index, int) and isinstance(index.owner, arith.ConstantOp):
        if isinstance(value := index.owner.value, IntegerAttr):
            return value.value.data
    return index


def slice_of(op: Operation) -> Slice:
    dynamic = iter(op.operands[1 if op.name == "tensor.extract_slice" else 2 :])
    return Slice(*(mixed(op.properties[f"static_{name}"], dynamic) for name in Slice._fields))


def canonical_slice_of(op: Operation) -> Slice:
    """Equal for two ops that spell one slice with constants and with numbers."""
    return Slice(*(tuple(map(folded, part)) for part in slice_of(op)))
