"""The patterns that turn ops on long vectors into loops over their arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i1, i32, i64
from xdsl.ir import Block, Operation, SSAValue

from ....analysis.cfg import edges_from
from ....diagnostics.ir import placed_at
from ....dialects import ext
from ....dialects.ext import build, layout
from ....dialects.ext.lanes import lane_count, lane_type
from ....dialects.ext.masked import MaskedAccess, Scattered
from ....dialects.interfaces import BRANCH, branch_of
from ....ir import create, links, operands_of, ops_of
from ....rewriting import Pattern, Rewriter, current_rewriter
from ...ssa.edit.edges import split_edge
from ..emitter import PatternEmitter
from .arrays import (
    GROUP,
    Group,
    LongVectors,
    array_size,
    copy_bytes,
    groups_before,
    is_long,
    load_lanes,
    loop_before,
    store_lanes,
    stored_type,
    stride_of,
)
from .computing import LANEWISE, repeated
from .memory import ADVANCING, LOADS, STORES, Place, clamped
from .unit import picks_of, uniform_bits

_MOST_RUNS = 16
"""A shuffle that needs more copies than this follows a table."""


@dataclass(eq=False, repr=False)
class ReceiveLongArguments(Pattern):
    """Gives the long arguments of a function's blocks their arrays."""

    roots = (llvm.FuncOp,)
    is_required = True

    vectors: LongVectors

    def rewrite(self, op: llvm.FuncOp, rewriter: Rewriter) -> None:
        vectors = self.vectors
        for block in vectors.blocks if not vectors.inboxes else ():
            start, long = block.first_op, [each for each in block.args if is_long(each.type)]
            assert start is not None
            if block.prev_block is None:
                vectors.inboxes[block] = {}
                for each in long:
                    vectors.receive(each, _after_slots(block))
                continue
            inbox = vectors.inboxes[block] = {}
            for each in long:
                inbox[each.index] = vectors.temporary(array_size(each.type))
                vectors.arrays[each] = vectors.temporary(array_size(each.type))
                copy_bytes(start, vectors.arrays[each], inbox[each.index], array_size(each.type))
            if long:
                links.set_block_arguments(block, [each for each in block.args if each not in long])
                rewriter.notify_op_modified(op)


def _after_slots(entry: Block) -> Operation:
    """Code put here leaves the function's fixed slots in its entry block."""
    return next(op for op in ops_of(entry) if type(op) not in (llvm.ConstantOp, llvm.AllocaOp))


@dataclass(eq=False, repr=False)
class KeepSlotInEntry(Pattern):
    """Moves a fixed slot ahead of where the entry block may be split, so that it stays fixed."""

    roots = (llvm.AllocaOp,)
    is_required = True

    vectors: LongVectors

    def rewrite(self, op: llvm.AllocaOp, rewriter: Rewriter) -> None:
        entry, count = self.vectors.blocks[0], build.integer_value(op.size)
        if op.parent is entry and count is not None and _after_slots(entry).is_before_in_block(op):
            emit = PatternEmitter.ahead_of(_after_slots(entry))
            size = emit.constant(count, op.size.type)
            slot = emit(create(llvm.AllocaOp, (size,), op.result_types, op.properties))
            rewriter.replace(op, (), [slot])


@dataclass(eq=False, repr=False)
class LoopOverLanes(Pattern):
    """Does an op on long vectors from array to array."""

    is_required = True

    vectors: LongVectors

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        vectors = self.vectors
        if not vectors.inboxes or not vectors.pending or vectors.pending[0] is not op:
            return
        vectors.pending.popleft()
        rewriter.has_done_action = True
        with placed_at(op):
            if BRANCH[type(op)] is not None:
                self._leave(op)
            elif (step := self._step_for(op)) is None:
                self._hand_over(op)
            else:
                vectors.replaced.add(op)
                if (value := step(op)) is not None:
                    rewriter.replace_all_uses_with(op.results[0], value)
                vectors.release_operands(op)

    def _step_for(self, op: Operation) -> Callable[..., SSAValue | None] | None:
        """It gives the op's result, if that is not long."""
        steps = (
            ((ext.VectorConstantOp, ext.SplatOp, llvm.UndefOp), self._constant),
            (LANEWISE, self._lanewise),
            (LOADS + STORES, self._access),
            (MaskedAccess, self._masked),
            (llvm.BitcastOp, self._bitcast),
            (llvm.ShuffleVectorOp, self._shuffle),
            (ext.ExtractElementOp | llvm.InsertElementOp, self._element),
            (ext.ReduceOp, self._reduction),
        )
        return next((step for classes, step in steps if isinstance(op, classes)), None)

    def _leave(self, op: Operation) -> None:
        vectors = self.vectors
        assert op.parent is not None
        passed = branch_of(op).all_arguments(op)
        for edge, values in zip(edges_from(op.parent), passed, strict=True):
            if inbox := vectors.inboxes[edge.target]:
                jump = split_edge(edge).last_op
                assert jump is not None
                jump.operands = [each for each in values if not is_long(each.type)]
                for position, array in inbox.items():
                    vectors.fill(array, values[position], jump)

    def _hand_over(self, op: Operation) -> None:
        """For an op that needs its vectors in one piece, such as a call."""
        vectors = self.vectors
        for position, operand in enumerate(operands_of(op)):
            if is_long(operand.type):
                vectors.write(op, packed := vectors.temporary(array_size(operand.type)), operand)
                whole = packed.load(PatternEmitter.ahead_of(op), operand.type)
                current_rewriter().set_operand(op, position, whole)
        if op.results and is_long(op.results[0].type):
            assert op.next_op is not None
            vectors.receive(op.results[0], op.next_op)

    def _constant(self, op: Operation) -> None:
        (result,) = op.results
        if (bits := build.constant_bits(result)) is not None and uniform_bits(result) is None:
            self.vectors.arrays[result] = self.vectors.table(op, bits, stride_of(result.type))

    def _lanewise(self, op: Operation) -> None:
        vectors, array = self.vectors, self.vectors.new_array(op)
        for group in groups_before(op, op.results[0].type):
            pieces = [vectors.piece(group, each) for each in op.operands]
            group.store(array, repeated(op, group.emit, *pieces))

    def _access(self, op: Operation) -> None:
        if op.results:
            (type_,) = op.result_types
            self.vectors.read(op, Place.of(op, type_), self.vectors.new_array(op), type_)
        else:
            vector, _ = op.operands
            self.vectors.write(op, Place.of(op, vector.type), vector)

    def _bitcast(self, op: llvm.BitcastOp) -> SSAValue | None:
        vectors, type_ = self.vectors, op.result.type
        packed = vectors.temporary(max(array_size(op.arg.type), array_size(type_)))
        vectors.write(op, packed, op.arg)
        if not is_long(type_):
            return packed.load(PatternEmitter.ahead_of(op), type_)
        vectors.read(op, packed, vectors.new_array(op), type_)

    def _element(self, op: ext.ExtractElementOp | llvm.InsertElementOp) -> SSAValue | None:
        vectors, type_, is_read = self.vectors, op.vector.type, type(op) is ext.ExtractElementOp
        array = (vectors.array if is_read else vectors.copy_of)(op.vector, op)
        emit = PatternEmitter.ahead_of(op)
        lane = array.indexed(emit, clamped(emit, op.index, lane_count(type_)), stride_of(type_))
        if isinstance(op, ext.ExtractElementOp):
            return load_lanes(emit, lane, lane_type(type_))
        store_lanes(emit, lane, op.value)

    def _shuffle(self, op: llvm.ShuffleVectorOp) -> SSAValue | None:
        vectors, type_, picks = self.vectors, op.res.type, picks_of(op)
        length, stride = lane_count(op.v1.type), stride_of(type_)
        used = [(at, pick) for at, pick in enumerate(picks) if pick >= 0]
        sides = {pick // length for _, pick in used}
        sources = {side: vectors.array(op.operands[side], op) for side in sides}
        array = vectors.new_array(op) if is_long(type_) else vectors.temporary(array_size(type_))
        runs = [[*run] for _, run in groupby(used, lambda e: (e[1] - e[0], e[1] // length))]
        if len(runs) <= _MOST_RUNS:
            emit = PatternEmitter.ahead_of(op)
            for run in runs:
                (at, pick), *_ = run
                source = sources[pick // length].moved(emit, pick % length * stride)
                copy_bytes(op, array.moved(emit, at * stride), source, len(run) * stride)
        else:
            table = vectors.table(op, [used[0][1] if each < 0 else each for each in picks], 4)
            for emit, at in loop_before(op, 0, len(picks)):
                pick = emit.resize(table.indexed(emit, at, 4).load(emit, i32), i64)
                bases = [
                    emit.offset(sources[side].address, -side * length * stride, inbounds=False)
                    for side in sorted(sides)
                ]
                base = (
                    emit.select(emit.compare("slt", pick, length), *bases)
                    if bases[1:]
                    else bases[0]
                )
                element = stored_type(lane_type(type_))
                address = emit(build.gep(base, element, [pick], inbounds=False))
                array.indexed(emit, at, stride).store(emit, emit(build.load(address, element)))
        return None if is_long(type_) else load_lanes(PatternEmitter.ahead_of(op), array, type_)

    def _reduction(self, op: ext.ReduceOp) -> SSAValue:
        vectors, element = self.vectors, op.result.type
        total = vectors.temporary(layout.size_of(element))

        def add(group: Group, start: SSAValue | None) -> None:
            piece = vectors.piece(group, op.vector)
            reduction = ext.ReduceOp(op.reduction, piece, start, unordered=not op.is_ordered)
            total.store(group.emit, group.emit(reduction))

        emit = PatternEmitter.ahead_of(op)
        add(Group(emit, emit.constant(0, i64), GROUP), op.start)
        for group in groups_before(op, op.vector.type, first=1):
            add(group, total.load(group.emit, element))
        return total.load(PatternEmitter.ahead_of(op), element)

    def _masked(self, op: MaskedAccess) -> None:
        vectors, element = self.vectors, lane_type(op.data.type)
        array, cursor = vectors.new_array(op) if op.is_load else None, vectors.temporary(8)
        cursor.store(PatternEmitter.ahead_of(op), op.ptr)
        for group in groups_before(op, op.data.type):
            emit, pieces = group.emit, [vectors.piece(group, each) for each in op.operands]
            if not isinstance(op, Scattered):
                pieces[0], step = cursor.load(emit, build.PTR), emit.constant(GROUP, i64)
                if isinstance(op, ADVANCING):
                    ones = emit.resize(emit.resize(pieces[1], i1), i32)
                    step = emit(ext.ReduceOp(ext.Reduction.ADD, ones))
                cursor.store(emit, emit(build.gep(pieces[0], element, [step], inbounds=False)))
            types = [group.type(each) for each in op.result_types]
            access = emit.insert(create(type(op), pieces, types, op.properties))
            if array is not None:
                group.store(array, access.results[0])


@dataclass(eq=False, repr=False)
class EraseLongOp(Pattern):
    """Erases an op that has become a loop, once nothing uses it."""

    is_required = True

    vectors: LongVectors

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        is_used = any(each.first_use is not None for each in op.results)
        if not self.vectors.pending and op in self.vectors.replaced and not is_used:
            rewriter.erase(op)


PATTERNS = (KeepSlotInEntry, ReceiveLongArguments, LoopOverLanes, EraseLongOp)
