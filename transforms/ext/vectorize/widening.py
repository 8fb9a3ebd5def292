"""The vector form of a loop's body, in one block. Branches become masks and blends.

A value is widened when a store or a carried value needs it, and only in the bits that are needed.
A load waits likewise, but never beyond the next store.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i1, i32, i64
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue

from ....analysis.cfg import Edge, edges_into
from ....dialects import ext
from ....dialects.ext import build
from ....dialects.ext.lanes import has_integer_lanes, lane_bits, vector_type
from ....dialects.interfaces import branch_condition, is_conditional
from ..vectors.unit import uniform_bits
from .accesses import Access
from .body import Obstacle, lane_for
from .carried import Accumulator, OrderedSum
from .lanewise import Lanewise
from .moves import Lanes, Move


class Widener(Lanewise):
    """`states` has one for each of the plan's carried values."""

    def __init__(self, lanes: Lanes, states: Sequence[SSAValue]) -> None:
        super().__init__(lanes.emit, lanes.plan.widths)
        self.lanes = lanes
        self.plan = lanes.plan
        self.count = len(lanes.order)
        self._carried = {
            each.current: (each, state)
            for each, state in zip(self.plan.carried, states, strict=True)
        }
        self._vectors: dict[tuple[SSAValue, Attribute], SSAValue] = {}
        self._begun: set[tuple[SSAValue, Attribute]] = set()
        self._reached: dict[Block, SSAValue] = {}
        self._waiting: dict[Access, None] = {}
        """The loads whose turn has come."""

    def widen(self) -> list[SSAValue]:
        """Gives the next states."""
        for access in self.plan.moving:
            if access.turn != access.position:
                continue
            if access.is_store:
                with self.emit.standing_for(access.op):
                    self._store(access.group)
            else:
                self._waiting.update(dict.fromkeys(access.group))
        following: list[SSAValue] = []
        for carried, state in self._carried.values():
            if isinstance(carried, OrderedSum):
                terms = self.vector(carried.term)
                following.append(self.emit(ext.ReduceOp(ext.Reduction.FADD, terms, state)))
            else:
                following.append(self.vector(carried.following))
        return following

    def vector(self, value: SSAValue, bits: int | None = None) -> SSAValue:
        lane = lane_for(value.type) if bits is None else build.integer_type(bits)
        if (key := (value, lane)) not in self._vectors:
            if key in self._begun:
                raise Obstacle("an iteration uses a result of the one before it")
            self._begun.add(key)
            vector = self._widened(value, lane)
            if has_integer_lanes(lane):
                vector = self._resized(vector, lane)
            self._vectors[key] = vector
        return self._vectors[key]

    def _resized(self, vector: SSAValue, lane: Attribute) -> SSAValue:
        """Two registers become one of narrower lanes by a single shuffle."""
        emit, register = self.emit, 8 * self.plan.setting.capabilities.vector_bytes
        while (bits := lane_bits(vector.type)) > lane_bits(lane) and bits * self.count > register:
            shift, first = vector.owner, 0
            if (
                isinstance(shift, llvm.LShrOp | llvm.AShrOp)
                and uniform_bits(shift.rhs) == bits // 2
            ):
                vector, first = shift.lhs, 1
            halves = emit.bitcast(
                vector, vector_type(build.integer_type(bits // 2), 2 * self.count)
            )
            vector = emit.shuffle(halves, halves, range(first, 2 * self.count, 2))
        return emit.resize(vector, lane, signed=True)

    def _widened(self, value: SSAValue, lane: Attribute) -> SSAValue:
        """Its lanes may still have to be truncated or sign-extended."""
        body = self.plan.body
        if body.is_invariant(value):
            return self.lanes.outside.splat(value, lane, self.count)
        if value in body.inductions:
            return self.lanes.induction(value, lane_bits(lane))
        if value in self._carried:
            carried, state = self._carried[value]
            if isinstance(carried, Accumulator):
                return state
            picks = range(self.count - 1, 2 * self.count - 1)
            return self.emit.shuffle(state, self.vector(carried.following), picks)
        if isinstance(value, BlockArgument):
            return self._merged(value, self.choice_bits(value, lane))
        assert isinstance(value, OpResult)
        if (access := self.plan.accesses.of.get(value.op)) is None:
            with self.emit.standing_for(value.op):
                return self.computed(value.op, lane)
        if (key := (value, lane_for(value.type))) not in self._vectors:
            with self.emit.standing_for(value.op):
                self._load(access)
        return self._vectors[key]

    # Masks

    def mask_of(self, op: Operation) -> SSAValue | None:
        assert op.parent is not None
        block = op.parent
        if block in self.plan.body.unavoidable:
            return None
        if block not in self._reached:
            masks = [self._taken(edge) for edge in edges_into(block)]
            self._reached[block] = reduce(partial(self.emit.binary, llvm.OrOp), masks)
        return self._reached[block]

    def _all(self) -> SSAValue:
        return self.emit.constant(1, vector_type(i1, self.count))

    def _taken(self, edge: Edge) -> SSAValue:
        reached = self.mask_of(edge.terminator)
        if not is_conditional(edge.terminator):
            return reached or self._all()
        mask = self.vector(branch_condition(edge.terminator))
        mask = self.emit.binary(llvm.XOrOp, mask, 1) if edge.position else mask
        return mask if reached is None else self.emit.binary(llvm.AndOp, reached, mask)

    def _merged(self, argument: BlockArgument, bits: int | None) -> SSAValue:
        edges = edges_into(argument.block)
        values = [edge.arguments[argument.index] for edge in edges]
        commonest = max(values, key=values.count)
        merged = self.vector(commonest, bits)
        for edge, value in zip(edges, values, strict=True):
            if value is not commonest:
                merged = self.emit.select(self._taken(edge), self.vector(value, bits), merged)
        return merged

    # Memory

    def _load(self, access: Access) -> None:
        if access not in self._waiting:
            raise Obstacle("a value is used in the next iteration, ahead of the op that loads it")
        group, mask = access.group, None if access.is_always_touched else self.mask_of(access.op)
        vectors = (
            Move(self.lanes, group, mask).load() if access.path else [self._gather(access, mask)]
        )
        for each, vector in zip(group, vectors, strict=True):
            self._vectors[each.value, lane_for(each.value.type)] = vector
            del self._waiting[each]

    def _gather(self, access: Access, mask: SSAValue | None) -> SSAValue:
        emit, outside, ((index, scale), *others) = self.emit, self.lanes.outside, access.terms
        if access.base.type != build.PTR:
            raise Obstacle("it reads from addresses that are not a constant distance apart")
        if others:
            offsets = (
                emit.binary(llvm.MulOp, emit.resize(self.vector(each), i64, signed=True), factor)
                for each, factor in access.terms
            )
            indices, scale = reduce(partial(emit.binary, llvm.AddOp), offsets), 1
        else:
            bits = min(max(self.widths.fitting(index), 32), lane_bits(index.type))
            indices = self.vector(index, bits)
            indices = emit.resize(indices, i32, signed=True) if bits < 32 else indices
        address = emit.offset(outside.value(access.base), access.constant, inbounds=False)
        zeros = emit.constant(0, vector_type(lane_for(access.value.type), self.count))
        mask = mask or self._all()
        return emit(ext.GatherOp(address, indices, scale, mask, zeros, access.alignment))

    def _store(self, group: list[Access]) -> None:
        vectors = [self.vector(each.value) for each in group]
        mask = self.mask_of(group[0].op)
        while self._waiting:
            self.vector(next(iter(self._waiting)).value)
        Move(self.lanes, group, mask).store(vectors)
