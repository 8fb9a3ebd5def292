"""Where to cut a stack slot, so that each piece can become one SSA value.

Accesses that overlap form a cluster. If they all cover the same bytes, that is one piece. Otherwise
the cuts go where writes begin and end, so a write replaces whole pieces, and a load takes the bits
that it needs from those under it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from xdsl.dialects.builtin import AnyFloat, IntegerType, VectorType
from xdsl.ir import Attribute, Operation, SSAValue

from ...analysis.aliasing import slot_size
from ...dialects.interfaces import (
    ACCESS,
    OFFSET,
    Load,
    Store,
    Transfer,
    effects_of,
    integer_type,
    size_of,
    vocabulary_of,
    width_of,
)

_MOST_PIECES = 256
_MOST_COPIED_PIECES = 32
"""A block copy becomes at most this many loads and stores."""
_WIDEST_CLUSTER = 16
_INTEGER_SIZES = (8, 4, 2, 1)


class SlotAccess(NamedTuple):
    op: Operation
    operand: int
    start: int
    end: int
    type: Attribute | None
    """None for a transfer."""

    @property
    def transfer(self) -> Transfer:
        access = ACCESS[type(self.op)]
        assert isinstance(access, Transfer)
        return access

    @property
    def is_copy_out(self) -> bool:
        return self.type is None and self.operand == self.transfer.source

    @property
    def is_write(self) -> bool:
        return not self.is_copy_out and not isinstance(ACCESS[type(self.op)], Load)


class Piece(NamedTuple):
    start: int
    end: int
    type: Attribute


def accesses_of(slot: Operation) -> list[SlotAccess] | None:
    """None unless it has no other use, and they are all at constant offsets inside it."""
    accesses: list[SlotAccess] = []
    pending: list[tuple[SSAValue, int]] = [(slot.results[0], 0)]
    while pending:
        pointer, start = pending.pop()
        for use in pointer.uses:
            op = use.operation
            if (describe := OFFSET[type(op)]) is not None:
                offset = describe(op)
                if offset is None or offset.terms or offset.base is not pointer:
                    return None
                pending.append((op.results[0], start + offset.constant))
            elif (access := _access(op, use.index, start)) is not None:
                accesses.append(access)
            else:
                return None
    size = slot_size(slot) or 0
    is_inside = all(0 <= each.start < each.end <= size for each in accesses)
    are_distinct = len({id(each.op) for each in accesses}) == len(accesses)
    return accesses if is_inside and are_distinct else None


def _access(op: Operation, operand: int, start: int) -> SlotAccess | None:
    access = ACCESS[type(op)]
    if access is None or effects_of(op).observable:
        return None
    if isinstance(access, Transfer):
        length = access.length(op)
        if length is None or (access.source is None and access.byte(op) is None):
            return None
        return SlotAccess(op, operand, start, start + length, None)
    type_ = (op.operands[access.value] if isinstance(access, Store) else op.results[0]).type
    size = size_of(type_)
    if size is None or operand != access.address:
        return None
    return SlotAccess(op, operand, start, start + size, type_)


def pieces_of(slot: Operation, accesses: Sequence[SlotAccess]) -> list[Piece] | None:
    """In order. None if the slot must stay in memory."""
    pointer, vocabulary = slot.results[0].type, vocabulary_of(slot)
    if not all(each.type is None or vocabulary.can_select(each.type) for each in accesses):
        return None
    transfers = [each for each in accesses if each.type is None]
    edges = {edge for each in transfers for edge in (each.start, each.end)}
    pieces: list[Piece] = []
    for cluster in _clusters(each for each in accesses if each.type is not None):
        if (found := _cut(cluster, edges, pointer)) is None or len(pieces) > _MOST_PIECES:
            return None
        pieces += found
    named = {piece.start for piece in pieces}
    cuts = sorted(edges.union(named, (piece.end for piece in pieces)))
    copied_out = [each for each in transfers if each.is_copy_out]
    for start, end in pairwise(cuts):
        if start not in named and any(each.start <= start < each.end for each in copied_out):
            if end - start > _MOST_COPIED_PIECES * max(_INTEGER_SIZES):
                return None
            pieces += _integers(start, end)
    if len(pieces) > _MOST_PIECES or not all(_can_transfer(each, pieces) for each in transfers):
        return None
    return sorted(pieces, key=lambda piece: piece.start)


def _clusters(accesses: Iterable[SlotAccess]) -> list[list[SlotAccess]]:
    clusters: list[list[SlotAccess]] = []
    end = 0
    for access in sorted(accesses, key=lambda each: each.start):
        if access.start >= end:
            clusters.append([])
        clusters[-1].append(access)
        end = max(end, access.end)
    return clusters


def _cut(cluster: list[SlotAccess], edges: set[int], pointer: Attribute) -> list[Piece] | None:
    """`edges` are those of the slot's transfers."""
    start, end = cluster[0].start, max(each.end for each in cluster)
    types: dict[tuple[int, int], Attribute] = {}
    for access in cluster:
        assert access.type is not None
        # As a pointer, a value keeps what is known of where it points.
        if access.type == pointer or (access.start, access.end) not in types:
            types[access.start, access.end] = access.type
    cuts = edges.intersection(range(start, end))
    if len(types) == 1 and cuts <= {start}:
        whole = types[start, end]
        if all(each.type == whole for each in cluster) or all(_is_bits(e.type) for e in cluster):
            return [Piece(start, end, whole)]
    if end - start > _WIDEST_CLUSTER or not all(_fits_integer(each, pointer) for each in cluster):
        return None
    stores = (each for each in cluster if each.is_write)
    cuts.update((start, end), *((each.start, each.end) for each in stores))
    return [
        piece
        for span in pairwise(sorted(cuts))
        for piece in ([Piece(*span, types[span])] if span in types else _integers(*span))
    ]


def _integers(start: int, end: int) -> Iterator[Piece]:
    while start < end:
        size = next(size for size in _INTEGER_SIZES if size <= end - start and start % size == 0)
        yield Piece(start, start + size, integer_type(8 * size))
        start += size


def _can_transfer(access: SlotAccess, pieces: list[Piece]) -> bool:
    inside = [piece.type for piece in pieces if access.start <= piece.start < access.end]
    byte = access.transfer.byte(access.op)
    if byte is None:
        return len(inside) <= _MOST_COPIED_PIECES and all(map(_is_whole, inside))
    return byte == 0 or all(map(width_of, inside))


def _element(type_: Attribute | None) -> Attribute | None:
    return type_.element_type if isinstance(type_, VectorType) else type_


def _is_whole(type_: Attribute | None) -> bool:
    """A value of the type carries all the bits of its bytes."""
    element = _element(type_)
    return element is not None and (width_of(element) or 0) % 8 == 0


def _is_bits(type_: Attribute | None) -> bool:
    """A `BITCAST` takes it to any other such type of its size."""
    return isinstance(_element(type_), IntegerType | AnyFloat) and _is_whole(type_)


def _fits_integer(access: SlotAccess, pointer: Attribute) -> bool:
    is_convertible = access.type == pointer or _is_bits(access.type)
    return is_convertible and access.end - access.start in _INTEGER_SIZES
