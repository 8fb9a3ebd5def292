"""Where each lane of a function's vectors is, once they have been cut up.

A lane is a constant, a scalar, or a part of a register. So an op that only rearranges lanes makes
no code. Code is made when something asks for a run of lanes as a register, and it goes where the
vector was defined, so that it serves every use and stays out of inner loops.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, f32, f64, i1
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ....dialects import ext
from ....dialects.ext import build
from ....dialects.ext.lanes import (
    bits_of,
    is_vector,
    lane_bits,
    lane_count,
    lane_type,
    number_of,
    vector_type,
)
from ....dialects.interfaces import constant_of
from ....rewriting import current_rewriter
from ..emitter import PatternEmitter
from .unit import VectorUnit, mask_lane


class Part(NamedTuple):
    """A lane of a register. That of a mask may be wider than the `i1` that it stands for."""

    register: SSAValue
    position: int


Lane: TypeAlias = Part | SSAValue | int | None
"""An `int` is the bits of a constant, and None is undefined."""


def parts_in(register: SSAValue) -> list[Lane]:
    return [Part(register, position) for position in range(lane_count(register.type))]


def as_lane(scalar: SSAValue) -> Lane:
    number = constant_of(scalar)
    return scalar if number is None or number != number else bits_of(number, scalar.type)


def scalar_with_bits(emit: build.Emitter, bits: int, type_: Attribute) -> SSAValue:
    number = number_of(bits, type_)
    if type(type_) is IntegerType or (type_ in (f32, f64) and not math.isnan(number)):
        return emit.constant(number, type_)
    if type_ == build.PTR and not bits:
        return emit.constant(0, type_)
    return from_integer(emit, emit.constant(bits, mask_lane(type_)), type_)


def to_integer(emit: build.Emitter, scalar: SSAValue) -> SSAValue:
    if scalar.type == build.PTR:
        return emit(build.unary(llvm.PtrToIntOp, scalar, mask_lane(scalar.type)))
    return emit.bitcast(scalar, mask_lane(scalar.type))


def from_integer(emit: build.Emitter, bits: SSAValue, type_: Attribute) -> SSAValue:
    if type_ == build.PTR:
        return emit(build.unary(llvm.IntToPtrOp, bits, type_))
    return emit.bitcast(bits, type_)


class _PoolingEmitter(PatternEmitter):
    """Keeps one copy of each integer, ahead of all else in the function."""

    def __init__(self, before: Operation, entry: Block, pool: dict[object, SSAValue]) -> None:
        assert before.parent is not None
        super().__init__(before.parent, before, before.location)
        self._entry, self._pool = entry, pool

    def constant(self, value: int | float, type_: Attribute) -> SSAValue:
        if type(type_) is not IntegerType:
            return super().constant(value, type_)
        if (known := self._pool.get(key := (value, type_.width.data))) is None:
            assert self._entry.first_op is not None
            current_rewriter().insert_before(
                op := build.constant(value, type_), self._entry.first_op
            )
            known = self._pool[key] = op.results[0]
        return known


class LaneMap:
    """The function's own ops must stay in place for as long as this is used."""

    def __init__(self, body: Region, unit: VectorUnit) -> None:
        self.unit = unit
        self.cut: dict[SSAValue, list[Lane]] = {}
        """The vectors that no longer exist as a whole."""
        self._entry = body.blocks[0]
        self._starts = {block: block.first_op for block in body.blocks}
        self._constants: dict[object, SSAValue] = {}
        self._registers: dict[tuple[SSAValue, int, Attribute], SSAValue] = {}
        self._extracted: dict[tuple[Block, Part], SSAValue] = {}

    def before(self, op: Operation) -> build.Emitter:
        return _PoolingEmitter(op, self._entry, self._constants)

    def at_entry(self) -> build.Emitter:
        return self._at_start(self._entry)

    def _at_start(self, block: Block) -> build.Emitter:
        start = self._starts[block]
        assert start is not None
        return self.before(start)

    def at_definition(self, vector: SSAValue) -> build.Emitter:
        """The first place where all of its lanes exist."""
        if isinstance(owner := vector.owner, Block):
            return self._at_start(owner)
        assert owner.next_op is not None
        return self.before(owner if vector in self.cut else owner.next_op)

    def lanes(self, value: SSAValue) -> list[Lane]:
        """A scalar has one."""
        if (known := self.cut.get(value)) is not None:
            return known
        return parts_in(value) if is_vector(value.type) else [as_lane(value)]

    def register_lane(self, vector: SSAValue) -> Attribute | None:
        """The lane type of the registers that hold it, if any do."""
        parts = (each for each in self.lanes(vector) if isinstance(each, Part))
        return next((lane_type(each.register.type) for each in parts), None)

    # Scalars

    def scalars(self, value: SSAValue, op: Operation) -> list[SSAValue]:
        return [self.scalar(each, lane_type(value.type), op) for each in self.lanes(value)]

    def scalar(self, lane: Lane, type_: Attribute, op: Operation) -> SSAValue:
        """A lane for `op`. No op that comes before it in its block may ask later."""
        if isinstance(lane, SSAValue):
            return lane
        if not isinstance(lane, Part):
            return scalar_with_bits(self.before(op), lane or 0, type_)
        assert op.parent is not None
        if (known := self._extracted.get(key := (op.parent, lane))) is None:
            known = self._extracted[key] = self.before(op).extract_lane(*lane)
        return known if known.type == type_ else self.before(op).resize(known, type_)

    # Registers

    def register(self, vector: SSAValue, start: int, type_: Attribute) -> SSAValue:
        """As many lanes from `start` on as `type_` has. Those past the end are undefined."""
        if vector not in self.cut and not start and vector.type == type_:
            return vector
        if (known := self._registers.get(key := (vector, start, type_))) is None:
            lanes = self.lanes(vector)[start : start + lane_count(type_)]
            lanes += [None] * (lane_count(type_) - len(lanes))
            emit = self.at_definition(vector)
            is_mask = lane_type(vector.type) == i1 and lane_type(type_) != i1
            known = (self._mask if is_mask else self.assembled)(emit, lanes, type_)
            self._registers[key] = known
        return known

    def _mask(self, emit: build.Emitter, lanes: Sequence[Lane], type_: Attribute) -> SSAValue:
        """Every bit of a mask's lane is alike, so a change of width is only a shuffle."""
        element, width = lane_type(type_), lane_bits(type_)
        parts = [each for each in lanes if isinstance(each, Part)]
        narrowest = min([width, *(lane_bits(each.register.type) for each in parts)])
        repeats = width // narrowest
        narrow = vector_type(build.integer_type(narrowest), repeats * len(lanes))
        if repeats > 1 and self.unit.holds(narrow):
            repeated = [each for each in lanes for _ in range(repeats)]
            return emit.bitcast(self._mask(emit, repeated, narrow), type_)
        views: dict[SSAValue, SSAValue] = {}

        def widened(lane: Lane) -> Lane:
            if isinstance(lane, Part):
                register, ratio = lane.register, lane_bits(lane.register.type) // width
                view = vector_type(element, max(ratio, 1) * lane_count(register.type))
                if ratio and self.unit.holds(view):
                    if register not in views:
                        views[register] = emit.bitcast(register, view)
                    return Part(views[register], ratio * lane.position)
                lane = emit.extract_lane(*lane)
            if isinstance(lane, SSAValue):
                return emit.resize(lane, element, signed=True)
            return lane and bits_of(-1, element)

        wide = {lane: widened(lane) for lane in dict.fromkeys(lanes)}
        return self.assembled(emit, [wide[each] for each in lanes], type_)

    def assembled(self, emit: build.Emitter, lanes: Sequence[Lane], type_: Attribute) -> SSAValue:
        """A register with these lanes: shuffled together where the unit can, or else inserted."""
        wanted = {at: lane for at, lane in enumerate(lanes) if lane is not None}
        numbers = [lane for lane in wanted.values() if isinstance(lane, int)]
        if numbers or not wanted:
            spare = numbers[0] if numbers else 0
            bits = [each if isinstance(each, int) else spare for each in lanes]
            constant = emit(ext.VectorConstantOp(bits, type_))
            if len(numbers) == len(wanted):
                return constant
            wanted |= {at: Part(constant, at) for at in wanted if isinstance(lanes[at], int)}
        result, placed = self._shuffled(emit, wanted, type_)
        for at, lane in wanted.items():
            if at in placed:
                continue
            if isinstance(lane, Part):
                scalar = _extracted(emit, lane)
            else:
                assert isinstance(lane, SSAValue)
                scalar = lane
            if result is None:
                result = emit.splat(scalar, len(lanes))
                placed = {each for each in wanted if wanted[each] == lane}
            else:
                result = emit.insert_lane(result, scalar, at)
        assert result is not None
        return result

    def _shuffled(
        self, emit: build.Emitter, wanted: dict[int, Part | SSAValue | int], type_: Attribute
    ) -> tuple[SSAValue | None, set[int]]:
        """A register with what shuffles can fetch, and the places that it has right."""
        count, has_shuffle = lane_count(type_), self.unit.has_shuffle
        sources: dict[SSAValue, dict[int, int]] = {}
        for at, lane in wanted.items():
            if isinstance(lane, Part):
                sources.setdefault(lane.register, {})[at] = lane.position

        def picks(first: dict[int, int], second: dict[int, int], between: int) -> list[int]:
            both = first | {at: between + position for at, position in second.items()}
            return [both.get(at, -1) for at in range(count)]

        ranked = sorted(sources, key=lambda each: -len(sources[each]))
        result, placed = None, dict[int, int]()
        if len(ranked) > 1 and ranked[0].type == ranked[1].type:
            first, second, *rest = ranked
            both = picks(sources[first], sources[second], lane_count(first.type))
            if has_shuffle(first.type, both):
                result, ranked = emit.shuffle(first, second, both), rest
                placed = {at: at for at in (*sources[first], *sources[second])}
        for register in ranked:
            moves = sources[register]
            staying = {at: at for at in moves}
            is_in_place = register.type == type_ and moves == staying
            if not is_in_place and not has_shuffle(register.type, picks(moves, {}, 0)):
                continue
            if result is not None and not has_shuffle(type_, picks(placed, staying, count)):
                continue
            moved = (
                register if is_in_place else emit.shuffle(register, register, picks(moves, {}, 0))
            )
            result = emit.shuffle(result, moved, picks(placed, staying, count)) if result else moved
            placed |= staying
        return result, set(placed)


def _extracted(emit: build.Emitter, part: Part) -> SSAValue:
    if (bits := build.constant_bits(part.register)) is None:
        return emit.extract_lane(*part)
    return scalar_with_bits(emit, bits[part.position], lane_type(part.register.type))
