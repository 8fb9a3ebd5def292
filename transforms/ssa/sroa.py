"""Scalar replacement of aggregates. Memory is little-endian."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial, reduce
from math import gcd

from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute, Operation, Region, SSAValue

from ...analysis.aliasing import slot_size
from ...dialects.interfaces import (
    ACCESS,
    SLOT,
    Operator,
    Store,
    integer_type,
    may_compute,
    operator_of,
    size_of,
    width_of,
)
from ...ir import blocks_of, operands_of, ops_of, ops_of_blocks
from ...rewriting import Pattern, PatternSet, Rewriter, apply_once
from .edit.builder import Builder, builder_before
from .function_pass import FunctionPass
from .mem2reg import PromoteSlots, promote_slots
from .packed_fields import ForwardMember, ReadPackedField, SplitFloatPair
from .slot_pieces import Piece, SlotAccess, accesses_of, pieces_of

_MOST_ROUNDS = 6
_LARGEST_UNTYPED = 16
_UNPACK = PatternSet([ForwardMember(), ReadPackedField()])


@dataclass(eq=False, repr=False)
class SplitSlot(Pattern):
    """Gives each piece of a slot that is accessed only at constant offsets a slot of its own."""

    untyped: bool = False
    """Whether to take a small slot that is only copied, and guess that it holds integers."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return SLOT[op_class] is not None

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        accesses = accesses_of(op)
        if not accesses or _is_scalar(op, accesses):
            return
        may_guess = self.untyped and (slot_size(op) or 0) <= _LARGEST_UNTYPED
        if not may_guess and all(each.type is None for each in accesses):
            return
        if (pieces := pieces_of(op, accesses)) is None:
            return
        split = _Split(op, pieces, accesses, builder_before(op, rewriter))
        loaded = [split.access(each) for each in accesses]
        addresses = [value for access in accesses for value in operands_of(access.op)]
        for access, values in zip(accesses, loaded, strict=True):
            rewriter.replace(access.op, (), values)
        rewriter.erase_if_dead(addresses)


class ScalarReplacementPass(FunctionPass):
    """Split a stack slot that is accessed only at constant offsets into SSA values.

    Block copies and fills of the slot become loads and stores. Accesses of up to eight bytes may
    overlap in any way, as those of a union do, or of a struct that is passed as an integer.
    """

    name = "ssa-sroa"
    patterns = (SplitSlot, PromoteSlots, ForwardMember, ReadPackedField, SplitFloatPair)

    def run(self, function: Operation) -> None:
        replace_aggregates(function.regions[0])


def replace_aggregates(region: Region) -> None:
    # Splitting one slot shows how another, which was copied to or from it, is used.
    for _ in range(_MOST_ROUNDS):
        promote_slots(region)
        slots = [op for op in ops_of(region.blocks[0]) if SLOT[type(op)] and slot_size(op)]
        if not apply_once([SplitSlot()], slots) and not apply_once([SplitSlot(True)], slots):
            break
    else:
        promote_slots(region)
    ops = ops_of_blocks(blocks_of(region))
    apply_once(_UNPACK, ops)
    casts = {cls for cls in set(map(type, ops)) if may_compute(cls, (Operator.BITCAST,))}
    if any(operator_of(op) is Operator.BITCAST for op in ops if type(op) in casts):
        apply_once([SplitFloatPair()], ops_of_blocks(blocks_of(region)))


def _is_scalar(slot: Operation, accesses: list[SlotAccess]) -> bool:
    """It is only loaded and stored, directly and at one type, as a piece is."""
    type_ = accesses[0].type
    return type_ is not None and all(
        each.type == type_ and each.op.operands[each.operand].owner is slot for each in accesses
    )


class _Split:
    """The new slots that stand for one."""

    def __init__(
        self, slot: Operation, pieces: list[Piece], accesses: list[SlotAccess], builder: Builder
    ) -> None:
        self._builder, self._vocabulary = builder, builder.vocabulary
        self._pointer = slot.results[0].type
        self._pieces = pieces
        self._starting = {piece.start: piece for piece in pieces}
        writes = (each for each in accesses if each.is_write)
        self._written = {piece.start for each in writes for piece in self._under(each)}
        one = builder.constant(1, i32)
        self._slots = {
            piece.start: builder.value(self._vocabulary.slot(piece.type, one)) for piece in pieces
        }

    def access(self, access: SlotAccess) -> list[SSAValue]:
        """Does to the pieces what `access` does to the slot. Gives what stands for its results."""
        self._builder.before(access.op)
        described = ACCESS[type(access.op)]
        if access.type is None:
            for piece in self._under(access):
                self._transfer(access, piece)
        elif isinstance(described, Store):
            value = access.op.operands[described.value]
            for piece in self._under(access):
                self._store(self._part(value, piece.start - access.start, piece.type), piece)
        else:
            return [self._read(access, access.type)]
        return []

    def _under(self, access: SlotAccess) -> list[Piece]:
        if (piece := self._starting.get(access.start)) is not None and piece.end == access.end:
            return [piece]
        return [
            each for each in self._pieces if each.start < access.end and access.start < each.end
        ]

    def _load(self, piece: Piece) -> SSAValue:
        return self._builder.value(self._vocabulary.load(self._slots[piece.start], piece.type))

    def _store(self, value: SSAValue, piece: Piece) -> None:
        self._builder.insert(self._vocabulary.store(value, self._slots[piece.start]))

    def _read(self, access: SlotAccess, type_: Attribute) -> SSAValue:
        builder, pieces = self._builder, self._under(access)
        if len(pieces) == 1:
            return self._part(self._load(pieces[0]), access.start - pieces[0].start, type_)
        whole, fields = _integer_like(type_), list[SSAValue]()
        written = [each for each in pieces if each.start in self._written]
        for piece in written or pieces:  # The others are padding.
            field = self._bits(self._load(piece), max(access.start - piece.start, 0), whole)
            if piece.start > access.start:
                field = builder.compute(Operator.SHL, field, 8 * (piece.start - access.start))
            fields.append(field)
        return self._converted(reduce(partial(builder.compute, Operator.OR), fields), type_)

    def _part(self, value: SSAValue, offset: int, type_: Attribute) -> SSAValue:
        """What a load of `type_` would find, this many bytes into `value`."""
        if size_of(value.type) != size_of(type_):
            value = self._bits(value, offset, _integer_like(type_))
        return self._converted(value, type_)

    def _bits(self, value: SSAValue, offset: int, integer: Attribute) -> SSAValue:
        """The bytes of `value` from `offset` on, cut off or filled with zeros."""
        value = self._converted(value, _integer_like(value.type))
        if offset:
            value = self._builder.compute(Operator.LSHR, value, 8 * offset)
        return self._builder.resize(value, integer, Operator.ZEXT)

    def _converted(self, value: SSAValue, type_: Attribute) -> SSAValue:
        """To another type of the same size."""
        if value.type == type_:
            return value
        if self._pointer not in (value.type, type_):
            operator = Operator.BITCAST
        elif width_of(value.type) or width_of(type_):
            operator = Operator.INTTOPTR if type_ == self._pointer else Operator.PTRTOINT
        else:
            return self._converted(self._converted(value, _integer_like(type_)), type_)
        return self._builder.compute(operator, value, type_=type_)

    def _transfer(self, access: SlotAccess, piece: Piece) -> None:
        op, transfer, builder = access.op, access.transfer, self._builder
        if transfer.source is None:
            pattern = bytes([(transfer.byte(op) or 0) & 0xFF]) * (piece.end - piece.start)
            self._store(builder.constant(int.from_bytes(pattern), piece.type), piece)
            return
        distance = piece.start - access.start
        alignment = gcd(transfer.alignment(op), distance)
        other = op.operands[transfer.address if access.is_copy_out else transfer.source]
        other = builder.offset(other, distance)
        if access.is_copy_out:
            builder.insert(self._vocabulary.store(self._load(piece), other, alignment))
        else:
            self._store(builder.value(self._vocabulary.load(other, piece.type, alignment)), piece)


def _integer_like(type_: Attribute) -> Attribute:
    return integer_type(8 * (size_of(type_) or 0))
