"""Scalar replacement of aggregates."""

from __future__ import annotations

from itertools import pairwise
from math import gcd
from typing import NamedTuple

from xdsl.dialects.builtin import AnyFloat, IntegerType, VectorType, i32
from xdsl.ir import Attribute, Operation, Region, SSAValue

from ...analysis.aliasing import slot_size
from ...dialects.interfaces import (
    ACCESS,
    OFFSET,
    SLOT,
    Operator,
    Store,
    Transfer,
    Vocabulary,
    effects_of,
    integer_type,
    size_of,
    vocabulary_of,
    width_of,
)
from ...ir import operands_of, ops_of
from ...rewriting import Pattern, Rewriter, apply_once
from .edit.builder import Builder, builder_before
from .function_pass import FunctionPass
from .mem2reg import PromoteSlots, promote_slots

_MOST_PIECES = 256
_MOST_COPIED_PIECES = 32
"""A block copy becomes at most this many loads and stores."""
_MOST_ROUNDS = 4


class SplitSlot(Pattern):
    """Gives each piece of a slot that is accessed only at constant offsets a slot of its own."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return SLOT[op_class] is not None

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        accesses, vocabulary = _accesses(op), vocabulary_of(op)
        if not accesses or _is_scalar(op, accesses):
            return
        if (types := _pieces(accesses, vocabulary)) is None:
            return
        builder = builder_before(op, rewriter)
        one = builder.constant(1, i32)
        pieces = {
            start: _Piece(start, type_, builder.value(vocabulary.slot(type_, one)))
            for (start, _), type_ in types.items()
        }
        loaded = [_access_pieces(each, pieces, builder.before(each.op)) for each in accesses]
        addresses = [value for access in accesses for value in operands_of(access.op)]
        for access, values in zip(accesses, loaded, strict=True):
            rewriter.replace(access.op, (), values)
        rewriter.erase_if_dead(addresses)


class ScalarReplacementPass(FunctionPass):
    """Split a stack slot that is accessed only at constant offsets into SSA values.

    Block copies and fills of the slot become loads and stores. Numbers and vectors of one size may
    share a place, as in a union; accesses that overlap in any other way keep the slot in memory.
    """

    name = "ssa-sroa"
    patterns = (SplitSlot, PromoteSlots)

    def run(self, function: Operation) -> None:
        replace_aggregates(function.regions[0])


def replace_aggregates(region: Region) -> None:
    # Splitting one slot shows how another, which was copied to or from it, is used.
    for _ in range(_MOST_ROUNDS):
        promote_slots(region)
        slots = [op for op in ops_of(region.blocks[0]) if slot_size(op)]
        if not slots or not apply_once([SplitSlot()], slots):
            return
    promote_slots(region)


class _Access(NamedTuple):
    op: Operation
    operand: int
    start: int
    end: int
    type: Attribute | None
    """None for a transfer."""


class _Piece(NamedTuple):
    start: int
    type: Attribute
    slot: SSAValue


def _accesses(slot: Operation) -> list[_Access] | None:
    accesses: list[_Access] = []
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
    return (
        accesses if is_inside and len({id(each.op) for each in accesses}) == len(accesses) else None
    )


def _access(op: Operation, operand: int, start: int) -> _Access | None:
    access = ACCESS[type(op)]
    if access is None or effects_of(op).observable:
        return None
    if isinstance(access, Transfer):
        length = access.length(op)
        if length is None or (access.source is None and access.byte(op) is None):
            return None
        return _Access(op, operand, start, start + length, None)
    type_ = (op.operands[access.value] if isinstance(access, Store) else op.results[0]).type
    size = size_of(type_)
    if size is None or operand != access.address:
        return None
    return _Access(op, operand, start, start + size, type_)


def _is_scalar(slot: Operation, accesses: list[_Access]) -> bool:
    """It is only loaded and stored, directly and at one type, as a piece is."""
    type_ = accesses[0].type
    return type_ is not None and all(
        each.type == type_ and each.op.operands[each.operand].owner is slot for each in accesses
    )


def _pieces(
    accesses: list[_Access], vocabulary: Vocabulary
) -> dict[tuple[int, int], Attribute] | None:
    """The slot's parts, in order, each with the type of its new slot."""
    pieces: dict[tuple[int, int], Attribute] = {}
    for access in accesses:
        if access.type is not None:
            known = pieces.setdefault((access.start, access.end), access.type)
            if not vocabulary.can_select(access.type) or not _converts(known, access.type):
                return None
    transfers = [access for access in accesses if access.type is None]
    if not pieces or len(pieces) > _MOST_PIECES:
        return None
    spans = sorted(pieces)
    cuts = sorted({edge for access in accesses for edge in (access.start, access.end)})
    if not set(spans) <= set(pairwise(cuts)):
        return None
    copied_out = [each for each in transfers if _is_source(each)]
    for start, end in pairwise(cuts):
        if (start, end) in pieces or not any(e.start <= start < e.end for e in copied_out):
            continue
        while start < end and len(pieces) <= _MOST_PIECES:
            size = next(size for size in (8, 4, 2, 1) if size <= end - start and start % size == 0)
            pieces[start, start + size] = integer_type(8 * size)
            start += size
    for transfer in transfers:
        inside = [
            type_ for (start, _), type_ in pieces.items() if transfer.start <= start < transfer.end
        ]
        byte = _description(transfer.op).byte(transfer.op)
        if byte is None and (len(inside) > _MOST_COPIED_PIECES or not all(map(_is_whole, inside))):
            return None
        if byte and not all(map(width_of, inside)):
            return None
    return dict(sorted(pieces.items())) if len(pieces) <= _MOST_PIECES else None


def _is_whole(type_: Attribute) -> bool:
    """A value of the type carries all the bits of its bytes."""
    element = type_.element_type if isinstance(type_, VectorType) else type_
    return (width_of(element) or 0) % 8 == 0


def _converts(first: Attribute, second: Attribute) -> bool:
    types = (first, second)
    elements = [each.element_type if isinstance(each, VectorType) else each for each in types]
    is_pun = all(isinstance(each, IntegerType | AnyFloat) for each in elements)
    return first == second or (is_pun and all(map(_is_whole, types)))


def _description(op: Operation) -> Transfer:
    access = ACCESS[type(op)]
    assert isinstance(access, Transfer)
    return access


def _is_source(access: _Access) -> bool:
    return access.operand == _description(access.op).source


def _access_pieces(access: _Access, pieces: dict[int, _Piece], builder: Builder) -> list[SSAValue]:
    """Does to the pieces what `access` does to the slot. Gives what stands for its results."""
    op, vocabulary = access.op, builder.vocabulary
    if access.type is None:
        inside = [piece for piece in pieces.values() if access.start <= piece.start < access.end]
        _transfer_pieces(access, inside, builder)
        return []
    piece, described = pieces[access.start], ACCESS[type(op)]
    if isinstance(described, Store):
        value = _converted(op.operands[described.value], piece.type, builder)
        builder.insert(vocabulary.store(value, piece.slot))
        return []
    return [
        _converted(builder.value(vocabulary.load(piece.slot, piece.type)), access.type, builder)
    ]


def _converted(value: SSAValue, type_: Attribute, builder: Builder) -> SSAValue:
    return value if value.type == type_ else builder.compute(Operator.BITCAST, value, type_=type_)


def _transfer_pieces(access: _Access, pieces: list[_Piece], builder: Builder) -> None:
    op, vocabulary = access.op, builder.vocabulary
    transfer = _description(op)
    for piece in pieces:
        type_, slot = piece.type, piece.slot
        if transfer.source is None:
            pattern = bytes([(transfer.byte(op) or 0) & 0xFF]) * (size_of(type_) or 0)
            builder.insert(vocabulary.store(builder.constant(int.from_bytes(pattern), type_), slot))
            continue
        distance = piece.start - access.start
        alignment = gcd(transfer.alignment(op), distance)
        other = op.operands[transfer.address if _is_source(access) else transfer.source]
        other = builder.offset(other, distance)
        if _is_source(access):
            value = builder.value(vocabulary.load(slot, type_))
            builder.insert(vocabulary.store(value, other, alignment))
        else:
            value = builder.value(vocabulary.load(other, type_, alignment))
            builder.insert(vocabulary.store(value, slot))
