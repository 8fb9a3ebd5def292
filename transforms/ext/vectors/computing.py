"""Cutting up the ops that compute: in each lane, or across the lanes."""

from collections.abc import Sequence
from functools import partial, reduce

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, Operation, SSAValue

from ....dialects import ext
from ....dialects.ext import Reduction, build
from ....dialects.ext.intrinsics import INTRINSICS
from ....dialects.ext.lanes import is_vector, lane_count, lane_type, vector_type, with_lanes
from ....ir import create
from .lane_map import Lane, Part, parts_in
from .splitter import Recipe, SplitVectors, VectorSplitter, tiles
from .unit import Form, mask_lane

_LOGIC = (llvm.AndOp, llvm.OrOp, llvm.XOrOp)
_CHOICES = (ext.BlendOp, llvm.SelectOp)
LANEWISE = (
    *(llvm.AddOp, llvm.SubOp, llvm.MulOp, llvm.SDivOp, llvm.UDivOp, llvm.SRemOp, llvm.URemOp),
    *(*_LOGIC, llvm.ShlOp, llvm.LShrOp, llvm.AShrOp),
    *(llvm.FAddOp, llvm.FSubOp, llvm.FMulOp, llvm.FDivOp, llvm.FRemOp, llvm.FNegOp),
    *(llvm.TruncOp, llvm.ZExtOp, llvm.SExtOp, llvm.FPExtOp, llvm.FPTruncOp),
    *(llvm.SIToFPOp, ext.UIToFPOp, ext.FPToSIOp, ext.FPToUIOp),
    *(*_CHOICES, ext.CompareOp, ext.IntrinsicOp, ext.FreezeOp, ext.MapOp),
)
_JOINS: dict[str, type[Operation]] = {
    kind.name.removeprefix("llvm."): kind
    for kind in (llvm.AddOp, llvm.MulOp, *_LOGIC, llvm.FAddOp, llvm.FMulOp)
}


def repeated(op: Operation, emit: build.Emitter, *operands: SSAValue) -> SSAValue:
    """What a lane-wise `op` gives for other operands, of any one length."""
    type_ = with_lanes(operands[-1].type, lane_type(op.results[0].type))
    return emit(create(type(op), operands, (type_,), op.properties))


def _on_scalars(
    op: Operation, splitter: VectorSplitter, emit: build.Emitter, *operands: SSAValue
) -> SSAValue:
    element = lane_type(op.results[0].type)
    match op:
        case ext.CompareOp():
            return emit.resize(emit.compare(op.predicate.data, *operands), element, signed=True)
        case ext.BlendOp():
            return emit.select(emit.resize(operands[0], i1), *operands[1:])
        case ext.MapOp():
            return emit(splitter.library.call(op.function.data, operands, element))
        case _:
            return repeated(op, emit, *operands)


def _on_registers(op: Operation, emit: build.Emitter, *operands: SSAValue) -> SSAValue:
    """Operands and results of `i1` are wide masks here."""
    first, last = operands[0], operands[-1]
    takes_mask, gives_mask = (
        lane_type(each.type) == i1 for each in (*op.operands[-1:], *op.results)
    )
    match op:
        case ext.CompareOp():
            mask = emit.compare(op.predicate.data, *operands)
            return mask if gives_mask else emit.resize(mask, op.result.type, signed=True)
        case ext.BlendOp():
            mask = emit.resize(first, mask_lane(last.type), signed=True)
            return emit.select(mask, *operands[1:])
        case llvm.SelectOp():
            return emit.select(*operands)
        case llvm.SExtOp() if takes_mask:
            return first
        case llvm.ZExtOp() if takes_mask:
            return emit.binary(llvm.AndOp, first, 1)
        case llvm.TruncOp() if gives_mask:
            return emit.compare("eq", emit.binary(llvm.AndOp, first, 1), 1)
        case _ if gives_mask:
            return emit(create(type(op), operands, (first.type,), op.properties))
        case _:
            return repeated(op, emit, *operands)


def _register_lanes(op: Operation, splitter: VectorSplitter) -> list[Attribute] | None:
    """The lane that each operand has in a register; None if `op` is better done on scalars."""
    own = [lane_type(each.type) for each in op.operands]
    masks = [each for each in op.operands if is_vector(each.type) and lane_type(each.type) == i1]
    if not masks:
        return own
    present = next(filter(None, map(splitter.register_lane, masks)), None)
    if (
        isinstance(op, (*_CHOICES, llvm.SExtOp, llvm.ZExtOp))
        and lane_type(op.results[0].type) != i1
    ):
        wide = mask_lane(op.results[0].type)
    elif isinstance(op, (*_CHOICES, *_LOGIC, ext.FreezeOp)) and present is not None:
        wide = present
    else:
        return None
    return [wide if each in masks else lane for each, lane in zip(op.operands, own, strict=True)]


class SplitLanewise(SplitVectors):
    """Does an op on as many lanes at a time as the unit can, and on scalars where it cannot."""

    roots = LANEWISE

    def split(self, op: Operation, splitter: VectorSplitter) -> Sequence[Lane]:
        (result,), operands, recipe = op.results, list(op.operands), partial(_on_registers, op)
        elements = _register_lanes(op, splitter) or []
        key = (type(op), lane_type(op.operands[-1].type), lane_type(result.type))
        key = (*key, *op.properties.items())
        counts = splitter.workable_counts(key, recipe, operands, elements) if elements else []
        sources = [splitter.lanes(each) for each in operands]
        emit, lanes = splitter.before(op), list[Lane]()
        for start, count in tiles(lane_count(result.type), counts):
            if count == 1:
                scalars = [
                    splitter.scalar(source[start], lane_type(each.type), op)
                    if is_vector(each.type)
                    else each
                    for each, source in zip(operands, sources, strict=True)
                ]
                lanes.append(_on_scalars(op, splitter, emit, *scalars))
            else:
                registers = [
                    splitter.register(each, start, vector_type(element, count))
                    if is_vector(each.type)
                    else each
                    for each, element in zip(operands, elements, strict=True)
                ]
                lanes += parts_in(recipe(splitter.on_registers(op), *registers))
        return lanes[: lane_count(result.type)]


def joined(reduction: Reduction, emit: build.Emitter, lhs: SSAValue, rhs: SSAValue) -> SSAValue:
    if reduction in _JOINS:
        return emit.binary(_JOINS[reduction], lhs, rhs)
    return emit.intrinsic(INTRINSICS[reduction], lhs, rhs)


def _in_pairs(join: Recipe, emit: build.Emitter, values: Sequence[SSAValue]) -> SSAValue:
    """A balanced tree, whose steps need not wait for each other."""
    while (half := len(values) // 2) > 0:
        pairs = [join(emit, values[at], values[half + at]) for at in range(half)]
        values = [*pairs, *values[2 * half :]]
    return values[0]


class SplitReduction(SplitVectors):
    """Joins whole registers first, if the order is free, and then the lanes of what is left."""

    roots = (ext.ReduceOp,)

    def split(self, op: ext.ReduceOp, splitter: VectorSplitter) -> Sequence[Lane]:
        emit, join = splitter.before(op), partial(joined, op.reduction)
        lanes = splitter.lanes(op.vector) if op.is_ordered else self._fewer_lanes(op, splitter)
        scalars = [splitter.scalar(each, op.result.type, op) for each in lanes]
        scalars = scalars if op.start is None else [op.start, *scalars]
        if op.is_ordered:
            return [reduce(partial(join, emit), scalars)]
        return [_in_pairs(join, emit, scalars)]

    def _fewer_lanes(self, op: ext.ReduceOp, splitter: VectorSplitter) -> Sequence[Lane]:
        vector, reduction, join = op.vector, op.reduction, partial(joined, op.reduction)
        lanes, element = splitter.lanes(vector), splitter.register_lane(vector)
        is_mask = op.result.type == i1
        if element is None or (is_mask and _JOINS.get(reduction) not in _LOGIC):
            return lanes
        counts = splitter.workable_counts(reduction, join, [vector] * 2, [element] * 2)
        if (count := next((each for each in counts if each <= len(lanes)), None)) is None:
            return lanes
        type_, emit = vector_type(element, count), splitter.on_registers(op)
        end = len(lanes) - len(lanes) % count
        registers = [splitter.register(vector, start, type_) for start in range(0, end, count)]
        total = _in_pairs(join, emit, registers)
        if splitter.unit.has(Form(f"reduce.{reduction}", type_)):
            scalar = emit(ext.ReduceOp(reduction, total, unordered=True))
            return [emit.resize(scalar, i1) if is_mask else scalar, *lanes[end:]]
        while count % 2 == 0:
            upper = [*range(count // 2, count)] + [-1] * (lane_count(type_) - count // 2)
            if not splitter.unit.has_shuffle(type_, upper):
                break
            total, count = join(emit, total, emit.shuffle(total, total, upper)), count // 2
        return [*(Part(total, at) for at in range(count)), *lanes[end:]]


PATTERNS = (SplitLanewise, SplitReduction)
