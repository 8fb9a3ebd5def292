"""What the type of a ranked `memref` says of its offset, its sizes and its strides."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeGuard

from xdsl.dialects.builtin import DYNAMIC_INDEX, AffineMapAttr, MemRefType
from xdsl.ir import Attribute
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineMap,
)

from ...diagnostics import Error


@dataclass(frozen=True)
class Geometry:
    """In elements. None stands for a number that is known only at run time."""

    offset: int | None
    sizes: tuple[int | None, ...]
    strides: tuple[int | None, ...]
    is_row_major: bool
    """The elements follow each other without a gap, and the last index varies fastest."""

    @cached_property
    def numbers(self) -> tuple[int | None, ...]:
        """In a descriptor's order."""
        return (self.offset, *self.sizes, *self.strides)

    @property
    def is_static(self) -> bool:
        """The address of the first element is enough to reach them all."""
        return None not in self.sizes and None not in self.strides


def is_ranked(type_: Attribute) -> TypeGuard[MemRefType[Attribute]]:
    return type(type_) is MemRefType


@lru_cache(maxsize=1024)
def geometry_of(type_: MemRefType[Attribute]) -> Geometry:
    shape, layout = type_.get_shape(), type_.layout
    sizes = tuple(None if size == DYNAMIC_INDEX else size for size in shape)
    row_major = tuple(type_.strides_for_shape(shape))
    is_map = isinstance(layout, AffineMapAttr)
    if layout.name == "none" or (is_map and layout.data == AffineMap.identity(len(shape))):
        return Geometry(0, sizes, row_major, is_row_major=True)
    try:
        offset, *strides = _linear(layout.data) if is_map else _stated(type_)
    except NotImplementedError:
        raise Error(f"the layout of {type_} is not supported: it has no strides") from None
    if len(strides) != len(sizes):
        raise Error(f"the layout of {type_} does not have a stride for each dimension")
    is_row_major = None not in strides and tuple(strides) == row_major
    return Geometry(offset, sizes, tuple(strides), is_row_major)


def _stated(type_: MemRefType[Attribute]) -> list[int | None]:
    if (strides := type_.get_strides()) is None:
        raise NotImplementedError
    return [type_.get_offset(), *strides]


def _linear(map_: AffineMap) -> list[int | None]:
    """The constant term of a map, and then the factor of each dimension."""
    if len(map_.results) != 1:
        raise NotImplementedError
    stack: list[list[int | None]] = []
    for node in map_.results[0].post_order():
        terms: list[int | None] = [0] * (1 + map_.num_dims)
        if isinstance(node, AffineBinaryOpExpr):
            rhs, lhs = stack.pop(), stack.pop()
            terms = _combined(node.kind, lhs, rhs)
        elif isinstance(node, AffineDimExpr):
            terms[1 + node.position] = 1
        else:
            terms[0] = node.value if isinstance(node, AffineConstantExpr) else None
        stack.append(terms)
    return stack[0]


def _combined(
    kind: AffineBinaryOpKind, lhs: list[int | None], rhs: list[int | None]
) -> list[int | None]:
    if kind is AffineBinaryOpKind.Add:
        return [None if a is None or b is None else a + b for a, b in zip(lhs, rhs, strict=True)]
    if kind is AffineBinaryOpKind.Mul:
        for terms, (factor, *others) in ((lhs, rhs), (rhs, lhs)):
            if all(each == 0 for each in others):
                return [_product(term, factor) for term in terms]
    raise NotImplementedError


def _product(a: int | None, b: int | None) -> int | None:
    return 0 if 0 in (a, b) else None if a is None or b is None else a * b
