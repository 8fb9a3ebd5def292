"""Sizes, alignments and field offsets, on which all of our 64-bit targets agree."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

from xdsl.dialects import builtin
from xdsl.ir import Attribute

from .registry import Interface

POINTER_SIZE = 8
_LARGEST_ALIGNMENT = 16


@dataclass(frozen=True)
class Layout:
    size: int
    """In bytes, with the padding that an array's element has."""
    alignment: int
    fields: tuple[tuple[int, Attribute], ...] = ()
    """A structure's offsets and types."""
    element: Attribute | None = None
    """An array's element type."""


LAYOUT = Interface[Callable[..., Layout | None]]()
"""Keyed by the class of a type."""


@lru_cache(maxsize=4096)
def layout_of(type_: Attribute) -> Layout | None:
    """None for a type that has no place in memory, or that nobody has described."""
    describe = LAYOUT[type(type_)]
    return None if describe is None else describe(type_)


def size_of(type_: Attribute) -> int | None:
    layout = layout_of(type_)
    return None if layout is None else layout.size


def align_up(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def scalar_layout(bits: int) -> Layout:
    size = 1 << max((bits - 1).bit_length() - 3, 0)
    alignment = min(size, _LARGEST_ALIGNMENT)
    return Layout(align_up((bits + 7) // 8, alignment), alignment)


def array_layout(element: Attribute, count: int) -> Layout | None:
    layout = layout_of(element)
    return layout and Layout(layout.size * count, layout.alignment, element=element)


def struct_layout(types: Iterable[Attribute], *, packed: bool = False) -> Layout | None:
    end, alignment = 0, 1
    fields: list[tuple[int, Attribute]] = []
    for type_ in types:
        if (layout := layout_of(type_)) is None:
            return None
        if not packed:
            end = align_up(end, layout.alignment)
            alignment = max(alignment, layout.alignment)
        fields.append((end, type_))
        end += layout.size
    return Layout(align_up(end, alignment), alignment, tuple(fields))


LAYOUT.register(
    lambda type_: scalar_layout(type_.bitwidth),
    builtin.IntegerType,
    builtin.Float16Type,
    builtin.Float32Type,
    builtin.Float64Type,
    builtin.Float80Type,
    builtin.Float128Type,
)
