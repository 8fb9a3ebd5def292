"""Trees of packs: scalars that are computed alike, side by side, from the roots to their inputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from xdsl.dialects import llvm
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from ....analysis.addresses import address_of
from ....analysis.aliasing import Aliasing
from ....analysis.folding import COMMUTATIVE
from ....dialects import ext
from ....dialects.ext import build
from ....dialects.ext.fast_math import flags_on
from ....dialects.ext.lanes import is_vector, lane_bits, vector_type
from ....dialects.interfaces import constant_of, integer_of, operator_of
from ....dialects.interfaces.values import number_in
from ....ir import operands_of
from ..vectorize.body import LANES, is_plain_access
from ..vectorize.lanewise import IN_LANES, in_lanes
from ..vectorize.moves import picked
from ..vectorize.widths import ON_LOW_BITS
from ..vectors.unit import SHIFTS

Scalar: TypeAlias = SSAValue | int
_DEEPEST = 12
_FURTHEST = 400
"""How many ops before its root a tree may reach."""
_OPPOSITES = {llvm.AddOp: llvm.SubOp, llvm.FAddOp: llvm.FSubOp}
_NEUTRAL: dict[type[Operation], int] = {
    **dict.fromkeys((llvm.AddOp, llvm.OrOp, llvm.XOrOp, llvm.ShlOp, llvm.LShrOp, llvm.AShrOp), 0),
    llvm.MulOp: 1,
    llvm.AndOp: -1,
}
"""With these, a lane in which the op was folded away still fits its pack."""


@dataclass(eq=False)
class Site:
    """Where a tree's code goes."""

    emit: build.Emitter
    value: Callable[[SSAValue], SSAValue] = lambda value: value
    beside: Callable[[Operation], build.Emitter] | None = None
    """Where a load goes, if not with the rest."""
    made: dict[tuple[Pack, int | None], SSAValue] = field(default_factory=dict)

    def vector(self, pack: Pack, bits: int | None = None) -> SSAValue:
        """Of integers, perhaps only their low `bits`."""
        bits = None if bits == lane_bits(pack.lane) else bits
        if (key := (pack, bits)) not in self.made:
            self.made[key] = pack.build(self) if bits is None else pack.build_low(self, bits)
        return self.made[key]


@dataclass(eq=False)
class Pack:
    """Scalars that are only gathered into a vector."""

    scalars: Sequence[Scalar]
    lane: Attribute

    @property
    def inputs(self) -> list[SSAValue]:
        """Those that are no constants, each once."""
        values = (each for each in self.scalars if not isinstance(each, int))
        return [each for each in dict.fromkeys(values) if _number(each) is None]

    @property
    def least_cost(self) -> int:
        return len(self.inputs) or any(map(_number, self.scalars))

    def build(self, site: Site) -> SSAValue:
        emit, inputs, count = site.emit, self.inputs, len(self.scalars)
        numbers = [_number(each) for each in self.scalars]
        if numbers.count(None) == count:
            vector = emit.splat(site.value(inputs.pop(0)), count)
        else:
            known = [0 if each is None else each for each in numbers]
            vector = emit(build.vector_constant(known, vector_type(self.lane, count)))
        for at, scalar in enumerate(self.scalars):
            if isinstance(scalar, SSAValue) and scalar in inputs:
                vector = emit.insert_lane(vector, site.value(scalar), at)
        return vector

    def build_low(self, site: Site, bits: int) -> SSAValue:
        lane = build.integer_type(bits)
        if None not in map(_number, self.scalars):
            return Pack(self.scalars, lane).build(site)
        return site.emit.resize(site.vector(self), lane)


@dataclass(eq=False)
class Computed(Pack):
    """By one of two ops in each lane, on the same operands."""

    ops: list[Operation]
    """A model for each lane."""
    operands: list[Pack]

    @property
    def inputs(self) -> list[SSAValue]:
        return []

    @property
    def least_cost(self) -> int:
        return 1

    def build(self, site: Site) -> SSAValue:
        if type(self.ops[0]) is llvm.TruncOp and (bits := lane_bits(self.lane)) > 1:
            return site.vector(self.operands[0], bits)
        return self._on(site.emit, [site.vector(each) for each in self.operands], self.lane)

    def build_low(self, site: Site, bits: int) -> SSAValue:
        """C widens bytes before it does anything, but their ops may be narrow again."""
        emit, kind, lane = site.emit, type(self.ops[0]), build.integer_type(bits)
        if kind in (llvm.ZExtOp, llvm.SExtOp):
            source = site.vector(self.operands[0], min(bits, lane_bits(self.operands[0].lane)))
            return emit.resize(source, lane, signed=kind is llvm.SExtOp)
        if kind in SHIFTS:
            counts = [_number(each) for each in self.operands[1].scalars]
            is_small = all(each in range(bits) for each in counts)
            bits = min(2 * bits, lane_bits(self.lane)) if is_small else lane_bits(self.lane)
        elif operator_of(self.ops[0]) not in ON_LOW_BITS:
            return super().build_low(site, bits)
        operands = [site.vector(each, bits) for each in self.operands]
        return emit.resize(self._on(emit, operands, build.integer_type(bits)), lane)

    def _on(self, emit: build.Emitter, operands: list[SSAValue], lane: Attribute) -> SSAValue:
        kinds = {type(op): op for op in self.ops}
        with emit.standing_for(self.ops[0]):
            vectors = [emit(in_lanes(op, operands, lane)) for op in kinds.values()]
        if len(vectors) == 1:
            return vectors[0]
        picks = [at + len(self.ops) * list(kinds).index(type(op)) for at, op in enumerate(self.ops)]
        return emit.shuffle(vectors[0], vectors[1], picks)


@dataclass(eq=False)
class Loaded(Pack):
    """From neighbouring elements, in any order. The vector is loaded where the last of them was."""

    last: Operation
    offset: int
    """Of the lowest element, from the address of `last`."""
    picks: list[int]
    alignment: int

    @property
    def inputs(self) -> list[SSAValue]:
        return []

    @property
    def least_cost(self) -> int:
        return 1

    def build(self, site: Site) -> SSAValue:
        emit = site.beside(self.last) if site.beside else site.emit
        address = emit.offset(site.value(self.last.operands[0]), self.offset, inbounds=False)
        type_ = vector_type(self.lane, max(self.picks) + 1)
        return picked(emit, emit(build.load(address, type_, self.alignment)), self.picks)


def _number(scalar: Scalar) -> int | float | None:
    """Python may change the bits of a NaN, so that counts as unknown."""
    number = scalar if isinstance(scalar, int) else constant_of(scalar)
    return number if number == number else None


def alignment_of(accesses: Sequence[Operation], size: int) -> int:
    stated = (number_in(op.properties.get("alignment")) or size for op in accesses)
    return int(min(size, *stated))


def kind_of(scalar: Scalar) -> Hashable:
    """Equal for scalars that may share a pack."""
    if _number(scalar) is not None or not isinstance(scalar, OpResult):
        return None if _number(scalar) is not None else scalar
    op = scalar.op
    if type(op) is llvm.LoadOp:
        return address_of(op.ptr).variable_part
    detail = op.intrinsic if type(op) is ext.IntrinsicOp else op.properties.get("predicate")
    return type(op), detail, op.operand_types, frozenset(flags_on(op))


def _likeness(a: Scalar, b: Scalar, depth: int = 2) -> int:
    if a is b:
        return 4
    if kind_of(a) != kind_of(b):
        return 0
    if not isinstance(a, OpResult) or not isinstance(b, OpResult) or _number(a) is not None:
        return 3
    if type(a.op) is llvm.LoadOp:
        return 3
    pairs = ((x, y) for x in operands_of(a.op) for y in operands_of(b.op))
    return 1 + (depth > 1 and max((_likeness(*pair, depth - 1) for pair in pairs), default=0))


class Tree:
    """The packs behind some roots, whose vector code goes at `anchor`.

    `stores` are the ops that go with them, and so no longer stand in the way of a load.
    """

    def __init__(
        self, anchor: Operation, stores: Collection[Operation], aliasing: Aliasing
    ) -> None:
        self.stores = stores
        self.aliasing = aliasing
        self.packs: dict[tuple[Attribute | Scalar, ...], Pack] = {}
        self.age: dict[Operation, int] = {}
        """How far each op within reach stands before the anchor, the nearest first."""
        op: Operation | None = anchor
        while op is not None and len(self.age) < _FURTHEST:
            self.age[op], op = len(self.age), op.prev_op

    def between(self, first: Operation, last: Operation) -> Iterator[Operation]:
        op = first
        while op is not last and op.next_op is not None:
            yield (op := op.next_op)

    def pack(self, scalars: Sequence[Scalar], lane: Attribute, depth: int = _DEEPEST) -> Pack:
        if (key := (lane, *scalars)) not in self.packs:
            ops = [
                each.op if isinstance(each, OpResult) and each.op in self.age else None
                for each in scalars
            ]
            found = None
            if depth and len(set(scalars)) > 1 and len(self.packs) < _FURTHEST:
                found = self._loaded(scalars, ops, lane) or self._computed(
                    scalars, ops, lane, depth
                )
            self.packs[key] = found or Pack(scalars, lane)
        return self.packs[key]

    def _loaded(
        self, scalars: Sequence[Scalar], ops: list[Operation | None], lane: Attribute
    ) -> Pack | None:
        loads = [op for op in ops if op is not None and is_plain_access(op)]
        if len(loads) < len(ops) or len(set(map(kind_of, scalars))) > 1 or lane_bits(lane) < 8:
            return None
        size, last = lane_bits(lane) // 8, min(loads, key=self.age.__getitem__)
        offsets = [address_of(op.operands[0]).constant for op in loads]
        run = sorted(set(offsets))
        if run != list(range(run[0], run[0] + size * len(run), size)) or len(run) < 2:
            return None
        for load in loads:
            location = self.aliasing.location(load)
            others = (op for op in self.between(load, last) if op not in self.stores)
            if location is None or any(self.aliasing.may_write(op, location) for op in others):
                return None
        lowest, picks = run[0] - offsets[loads.index(last)], [run.index(each) for each in offsets]
        return Loaded(scalars, lane, last, lowest, picks, alignment_of(loads, size))

    def _computed(
        self, scalars: Sequence[Scalar], ops: list[Operation | None], lane: Attribute, depth: int
    ) -> Pack | None:
        usable = [op for op in ops if op is not None and _has_lanes(op)]
        if 2 * len(usable) < len(ops):
            return None
        ((commonest, _),) = Counter(kind_of(op.results[0]) for op in usable).most_common(1)
        model = next(op for op in usable if kind_of(op.results[0]) == commonest)
        models: list[Operation] = []
        rows: list[list[Scalar]] = []
        for scalar, op in zip(scalars, ops, strict=True):
            if op is not None and (kind_of(scalar) == commonest or _are_opposites(op, model)):
                models.append(next((each for each in models if type(each) is type(op)), op))
                rows.append(list(operands_of(op)))
            elif type(model) in _NEUTRAL:
                models.append(model)
                rows.append(_as_operands(scalar, type(model)))
            else:
                return None
        if any(flags_on(op) != flags_on(model) for op in models):
            return None
        _align(rows, models)
        columns = zip(zip(*rows, strict=True), model.operand_types, strict=True)
        operands = [self.pack(column, type_, depth - 1) for column, type_ in columns]
        return Computed(scalars, lane, models, operands)

    def replaced(self, roots: Collection[Operation]) -> list[Operation]:
        """The scalar ops that nothing would need any more, with `roots` themselves."""
        packs = self.packs.values()
        needed = {each for pack in packs for each in pack.inputs}
        packed = {each for pack in packs if type(pack) is not Pack for each in pack.scalars}
        gone = dict.fromkeys(roots)
        for op in self.age:
            for result in op.results:
                if result in packed and result not in needed:
                    if all(use.operation in gone for use in result.uses):
                        gone[op] = None
        return list(gone)


def _has_lanes(op: Operation) -> bool:
    types = (*op.operand_types, *op.result_types)
    return isinstance(op, IN_LANES) and not any(map(is_vector, types)) and LANES.issuperset(types)


def _are_opposites(a: Operation, b: Operation) -> bool:
    return _OPPOSITES.get(type(a)) is type(b) or _OPPOSITES.get(type(b)) is type(a)


def _as_operands(scalar: Scalar, kind: type[Operation]) -> list[Scalar]:
    """On which an op of this kind gives `scalar`."""
    if kind is llvm.MulOp and isinstance(scalar, OpResult) and type(scalar.op) is llvm.ShlOp:
        if (count := integer_of(scalar.op.rhs)) in range(lane_bits(scalar.type)):
            return [scalar.op.lhs, 1 << (count or 0)]
    return [scalar, _NEUTRAL[kind]]


def _align(rows: list[list[Scalar]], models: list[Operation]) -> None:
    """Swaps operands that commute, where they are then more like those of one settled lane."""
    commutes = [operator_of(each) in COMMUTATIVE for each in models]
    a, b, *_ = (*rows[commutes.index(False) if False in commutes else 0], 0)
    for row, may_swap in zip(rows, commutes, strict=True):
        if may_swap:
            x, y = row
            if _likeness(a, y) + _likeness(b, x) > _likeness(a, x) + _likeness(b, y):
                row.reverse()
