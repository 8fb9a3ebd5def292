"""Cutting up the ops that only put lanes in their places, and the edges that pass vectors on."""

from collections.abc import Sequence
from functools import partial, reduce

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, i1
from xdsl.ir import Attribute, Block, BlockArgument, Operation, SSAValue

from ....dialects import ext
from ....dialects.ext import build
from ....dialects.ext.lanes import is_vector, lane_bits, lane_count, lane_type, vector_type
from ....dialects.interfaces import BRANCH, branch_of
from ....ir import links, operands_of, successors_of
from .lane_map import Lane, as_lane, from_integer, parts_in, to_integer
from .splitter import SplitVectors, VectorSplitter, tiles
from .unit import Form, picks_of


def constant_index(op: ext.ExtractElementOp | llvm.InsertElementOp) -> int | None:
    number = build.integer_value(op.index)
    return None if number is None else number % (1 << lane_bits(op.index.type))


class ListLanes(SplitVectors):
    """A constant or a splat is only a list of lanes."""

    roots = (ext.VectorConstantOp, llvm.UndefOp, ext.SplatOp)

    def split(self, op: Operation, splitter: VectorSplitter) -> Sequence[Lane]:
        (result,) = op.results
        lane = as_lane(op.scalar) if isinstance(op, ext.SplatOp) else None
        return build.constant_bits(result) or [lane] * lane_count(result.type)


class PickLanes(SplitVectors):
    """A shuffle only rearranges the lists of lanes."""

    roots = (llvm.ShuffleVectorOp,)

    def applies(self, op: Operation) -> bool:
        return super().applies(op) or (
            self.splitter.unit.takes(op) and any(each in self.splitter.cut for each in op.operands)
        )

    def split(self, op: llvm.ShuffleVectorOp, splitter: VectorSplitter) -> Sequence[Lane]:
        lanes = [*splitter.lanes(op.v1), *splitter.lanes(op.v2), None]
        return [lanes[pick] for pick in picks_of(op)]


class AccessKnownLane(SplitVectors):
    """Reads or replaces an entry in the list of lanes."""

    roots = (ext.ExtractElementOp, llvm.InsertElementOp)

    def applies(self, op: Operation) -> bool:
        assert isinstance(op, ext.ExtractElementOp | llvm.InsertElementOp)
        return super().applies(op) and constant_index(op) is not None

    def split(
        self, op: ext.ExtractElementOp | llvm.InsertElementOp, splitter: VectorSplitter
    ) -> Sequence[Lane]:
        lanes, index = splitter.lanes(op.vector), constant_index(op) or 0
        if isinstance(op, ext.ExtractElementOp):
            return [lanes[index] if index < len(lanes) else None]
        return [*lanes[:index], as_lane(op.value), *lanes[index + 1 :]][: len(lanes)]


def regrouped(
    splitter: VectorSplitter,
    op: Operation,
    lanes: Sequence[Lane],
    element: Attribute,
    type_: Attribute,
) -> list[Lane]:
    """The lanes of `type_` that have the same bits as `lanes`, and zeros after those."""
    emit, old, new = splitter.before(op), lane_bits(element), lane_bits(type_)
    word, words = build.integer_type(new), dict[int, SSAValue]()

    def share(source: int, first_bit: int) -> SSAValue:
        if source not in words:
            words[source] = to_integer(emit, splitter.scalar(lanes[source], element, op))
        bits, distance = words[source], source * old - first_bit
        bits = emit.binary(llvm.LShrOp, bits, -distance) if distance < 0 else bits
        bits = emit.resize(bits, word)
        return emit.binary(llvm.ShlOp, bits, distance) if distance > 0 else bits

    found: list[Lane] = []
    for first_bit in range(0, new * lane_count(type_), new):
        known, shares = 0, list[SSAValue]()
        for source in range(first_bit // old, min(-(-(first_bit + new) // old), len(lanes))):
            if isinstance(lane := lanes[source], int):
                known |= (lane << source * old >> first_bit) % (1 << new)
            elif lane is not None:
                shares.append(share(source, first_bit))
        if shares:
            bits = reduce(partial(emit.binary, llvm.OrOp), shares)
            bits = emit.binary(llvm.OrOp, bits, known) if known else bits
            found.append(from_integer(emit, bits, lane_type(type_)))
        else:
            found.append(known)
    return found


class SplitBitcast(SplitVectors):
    """Views registers as another type where the unit can, and else shifts the bits of scalars."""

    roots = (llvm.BitcastOp,)

    def split(self, op: llvm.BitcastOp, splitter: VectorSplitter) -> Sequence[Lane]:
        source, type_ = op.arg, op.result.type
        element = splitter.register_lane(source)
        if lane_type(source.type) == i1 and element and type(type_) is IntegerType:
            lanes = _mask_bits(splitter, op, element)
        elif element == lane_type(source.type):
            lanes = _viewed(splitter, op)
        else:
            lanes = self._from_scalar(op, splitter)
        return lanes or regrouped(
            splitter, op, splitter.lanes(source), lane_type(source.type), type_
        )

    def _from_scalar(self, op: llvm.BitcastOp, splitter: VectorSplitter) -> list[Lane] | None:
        if not splitter.unit.has(Form("bitcast", op.arg.type, op.result.type)):
            return None
        return parts_in(splitter.before(op).bitcast(op.arg, op.result.type))


def _viewed(splitter: VectorSplitter, op: llvm.BitcastOp) -> list[Lane] | None:
    source, type_, unit, emit = op.arg, op.result.type, splitter.unit, splitter.before(op)
    old, new = lane_bits(source.type), lane_bits(type_)
    if not is_vector(type_):
        if not unit.has(Form("bitcast", source.type, type_)):
            return None
        return [emit.bitcast(splitter.register(source, 0, source.type), type_)]
    others = [count * new for count in unit.counts(lane_type(type_))]
    counts = [count for count in unit.counts(lane_type(source.type)) if count * old in others]
    runs = list(tiles(lane_count(source.type), counts))
    if any(count == 1 for _, count in runs):
        return None
    lanes: list[Lane] = []
    for start, count in runs:
        register = splitter.register(source, start, vector_type(lane_type(source.type), count))
        lanes += parts_in(emit.bitcast(register, vector_type(lane_type(type_), count * old // new)))
    return lanes[: lane_count(type_)]


def _mask_bits(splitter: VectorSplitter, op: llvm.BitcastOp, wide: Attribute) -> list[Lane] | None:
    unit, emit, length = splitter.unit, splitter.before(op), lane_count(op.arg.type)
    counts = [n for n in unit.counts(wide) if unit.has(Form("mask_bits", vector_type(wide, n)))]
    if not counts:
        return None
    lanes, shares = splitter.lanes(op.arg), list[SSAValue]()
    for start, count in tiles(length, counts):
        if count == 1:
            if not lanes[start] and not isinstance(lanes[start], SSAValue):
                continue
            bits = splitter.scalar(lanes[start], i1, op)
        else:
            bits = emit(ext.MaskBitsOp(splitter.register(op.arg, start, vector_type(wide, count))))
        bits = emit.resize(bits, op.result.type)
        shares.append(emit.binary(llvm.ShlOp, bits, start) if start else bits)
    return [reduce(partial(emit.binary, llvm.OrOp), shares)]


class SplitMaskBits(SplitVectors):
    """Takes a bit from each lane."""

    roots = (ext.MaskBitsOp,)

    def split(self, op: ext.MaskBitsOp, splitter: VectorSplitter) -> Sequence[Lane]:
        emit = splitter.before(op)
        flags = [emit.resize(each, i1) for each in splitter.scalars(op.mask, op)]
        return regrouped(splitter, op, flags, i1, op.result.type)


def _pieces(splitter: VectorSplitter, value: SSAValue) -> list[tuple[int, Attribute]]:
    """The first lane and the type of each value that is to carry such a one."""
    if splitter.keeps_type(value.type):
        return [(0, value.type)]
    own = lane_type(value.type)
    element = (splitter.register_lane(value) or own) if own == i1 else own
    runs = tiles(lane_count(value.type), splitter.unit.counts(element))
    return [(start, own if count == 1 else vector_type(element, count)) for start, count in runs]


def _carriers(
    splitter: VectorSplitter, value: SSAValue, pieces: list[tuple[int, Attribute]], op: Operation
) -> list[SSAValue]:
    if not is_vector(value.type):
        return [value]
    lanes = splitter.lanes(value)
    return [
        splitter.register(value, start, type_)
        if is_vector(type_)
        else splitter.scalar(lanes[start], type_, op)
        for start, type_ in pieces
    ]


class SplitEdges(SplitVectors):
    """Passes each piece along the edges. The first edge to a block decides what its pieces are."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return BRANCH[op_class] is not None

    def split(self, op: Operation, splitter: VectorSplitter) -> None:
        branch, passed = branch_of(op), list[Sequence[SSAValue]]()
        for target, values in zip(successors_of(op), branch.all_arguments(op), strict=True):
            if target not in splitter.argument_pieces:
                splitter.argument_pieces[target] = [_pieces(splitter, each) for each in values]
                self._split_arguments(target)
            pairs = zip(values, splitter.argument_pieces[target], strict=True)
            passed.append([each for pair in pairs for each in _carriers(splitter, *pair, op)])
        branch.set_all_arguments(op, passed)

    def _split_arguments(self, block: Block) -> None:
        splitter, arguments = self.splitter, list[BlockArgument]()
        for old, pieces in zip(block.args, splitter.argument_pieces[block], strict=True):
            if splitter.keeps_type(old.type):
                arguments.append(old)
                continue
            new = [BlockArgument(type_, block, 0) for _, type_ in pieces]
            lanes = [lane for each in new for lane in splitter.lanes(each)]
            splitter.cut[old] = lanes[: lane_count(old.type)]
            arguments += new
        links.set_block_arguments(block, arguments)


class SplitVectorBarrier(SplitVectors):
    """Keeps each piece alive."""

    roots = (ext.BarrierOp,)

    def split(self, op: ext.BarrierOp, splitter: VectorSplitter) -> None:
        groups = [
            _carriers(splitter, each, _pieces(splitter, each), op) for each in operands_of(op)
        ]
        op.operands = [each for group in groups for each in group]


PATTERNS = (
    *(ListLanes, PickLanes, AccessKnownLane, SplitBitcast, SplitMaskBits),
    *(SplitEdges, SplitVectorBarrier),
)
