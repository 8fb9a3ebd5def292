"""What can be worked out about vectors before they are cut up."""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects import llvm
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from ....analysis.folding import ARITY, COMMUTATIVE, SWAPPED, Number, fold
from ....dialects import ext
from ....dialects.ext import build, layout
from ....dialects.ext.lanes import (
    bits_of,
    is_vector,
    lane_bits,
    lane_count,
    lane_type,
    number_of,
    with_lanes,
)
from ....dialects.ext.masked import MaskedAccess
from ....dialects.interfaces import OPERATOR, Operator, width_of
from ....dialects.interfaces.stock.llvm import LLVMVocabulary
from ....ir import operands_of
from ....rewriting import Pattern, PatternSet, Rewriter
from ....rewriting.rules import Rule
from ....rewriting.rules.nodes import Output
from ....rewriting.shapes import Origin, Shape, Source, source_of_number
from ...ssa.algebra import RULES
from ..emitter import PatternEmitter
from .arranging import constant_index
from .lane_bindings import LaneBindings, number_in_lanes, operator_in_lanes
from .lane_map import Lane, Part, as_lane, scalar_with_bits
from .memory import is_packed
from .unit import picks_of, uniform_bits

_DEEPEST_SEARCH = 64


def _replace(op: Operation, value: SSAValue, rewriter: Rewriter) -> None:
    operands = operands_of(op)
    rewriter.replace(op, (), [value])
    rewriter.erase_if_dead(operands)


def _traced(vector: SSAValue, position: int, depth: int = _DEEPEST_SEARCH) -> Lane:
    """Where a lane comes from, behind up to `depth` shuffles and insertions."""
    while True:
        match op := vector.owner:
            case ext.VectorConstantOp():
                return op.bits.data[position % len(op.bits.data)]
            case ext.SplatOp():
                return as_lane(op.scalar)
            case llvm.UndefOp():
                return None
            case llvm.InsertElementOp() if constant_index(op) == position:
                return as_lane(op.value)
            case llvm.InsertElementOp() if depth and constant_index(op) is not None:
                vector = op.vector
            case llvm.ShuffleVectorOp() if depth:
                if (pick := picks_of(op)[position]) < 0:
                    return None
                side, position = divmod(pick, lane_count(op.v1.type))
                vector = op.operands[side]
            case _:
                return Part(vector, position)
        depth -= 1


class FoldExtraction(Pattern):
    """Takes a lane from where it was put in."""

    roots = (ext.ExtractElementOp,)

    def rewrite(self, op: ext.ExtractElementOp, rewriter: Rewriter) -> None:
        index, emit = constant_index(op), PatternEmitter.ahead_of(op)
        is_uniform = type(op.vector.owner) is ext.SplatOp or uniform_bits(op.vector) is not None
        if not is_uniform and (index is None or index >= lane_count(op.vector.type)):
            return
        match lane := _traced(op.vector, 0 if is_uniform else index or 0):
            case Part(register, position):
                if register is not op.vector:
                    _replace(op, emit.extract_lane(register, position), rewriter)
            case SSAValue():
                _replace(op, lane, rewriter)
            case _:
                _replace(op, scalar_with_bits(emit, lane or 0, op.result.type), rewriter)


class FoldArrangement(Pattern):
    """A splat, an insertion or a shuffle whose lanes make a constant, a splat or an operand."""

    roots = (ext.SplatOp, llvm.InsertElementOp, llvm.ShuffleVectorOp)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        (result,), emit = op.results, PatternEmitter.ahead_of(op)
        lanes = [_traced(result, at, depth=1) for at in range(lane_count(result.type))]
        defined = {at: lane for at, lane in enumerate(lanes) if lane is not None}
        first = next(iter(defined.values()), 0)
        if all(isinstance(each, int) for each in defined.values()):
            bits = [each if isinstance(each, int) else first for each in lanes]
            _replace(op, emit(ext.VectorConstantOp(bits, result.type)), rewriter)  # pyright: ignore[reportArgumentType]
        elif isinstance(first, SSAValue):
            if isinstance(op, llvm.ShuffleVectorOp) and set(defined.values()) == {first}:
                _replace(op, emit.splat(first, len(lanes)), rewriter)
        elif isinstance(first, Part) and first.register is not result:
            is_in_place = all(lane == Part(first.register, at) for at, lane in defined.items())
            if is_in_place and first.register.type == result.type:
                _replace(op, first.register, rewriter)


class MergeShuffles(Pattern):
    """A shuffle of one other shuffle, which nothing else uses, takes that one's operands."""

    roots = (llvm.ShuffleVectorOp,)

    def rewrite(self, op: llvm.ShuffleVectorOp, rewriter: Rewriter) -> None:
        inner, picks = op.v1.owner, picks_of(op)
        if not isinstance(inner, llvm.ShuffleVectorOp) or max(picks) >= lane_count(op.v1.type):
            return
        if all(use.operation is op for use in op.v1.uses):
            earlier = [*picks_of(inner), -1]
            merged = build.shuffle(inner.v1, inner.v2, [earlier[each] for each in picks])
            _replace(op, PatternEmitter.ahead_of(op)(merged), rewriter)


class FoldVectorBitcast(Pattern):
    """A bitcast of a constant vector, or of another bitcast that gave a vector."""

    roots = (llvm.BitcastOp,)

    def rewrite(self, op: llvm.BitcastOp, rewriter: Rewriter) -> None:
        source, type_, emit = op.arg, op.result.type, PatternEmitter.ahead_of(op)
        if is_vector(type_) and (bits := build.constant_bits(source)) is not None:
            old, new = lane_bits(source.type), lane_bits(type_)
            digits = "".join(f"{each:0{old}b}" for each in reversed(bits))
            lanes = [int(digits[at : at + new], 2) for at in range(0, len(digits), new)]
            _replace(op, emit(ext.VectorConstantOp(lanes[::-1], type_)), rewriter)
        elif isinstance(inner := source.owner, llvm.BitcastOp) and is_vector(source.type):
            types = (inner.arg.type, type_)
            if inner.arg.type == type_ or build.PTR not in map(lane_type, types):
                _replace(op, emit.bitcast(inner.arg, type_), rewriter)


class DropFullMask(Pattern):
    """An access with all lanes chosen is a plain one, and with none chosen does nothing."""

    roots = (MaskedAccess,)

    def rewrite(self, op: MaskedAccess, rewriter: Rewriter) -> None:
        chosen, type_ = uniform_bits(op.mask), op.data.type
        if chosen == 0:
            rewriter.replace(op, (), [op.data] if op.is_load else [])
        elif chosen and not isinstance(op, ext.GatherOp | ext.ScatterOp) and not is_packed(type_):
            alignment = op.stated_alignment or layout.alignment_of(lane_type(type_))
            if op.is_load:
                rewriter.replace(op, build.load(op.ptr, type_, alignment))
            else:
                rewriter.replace(op, build.store(op.data, op.ptr, alignment))


class _OnLanes(Pattern):
    def accepts(self, op_class: type[Operation]) -> bool:
        return OPERATOR[op_class] is not None


class FoldConstantLanes(_OnLanes):
    """Works out an operator on constant vectors, and puts a constant operand second."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if (operator := operator_in_lanes(op)) is None or operator is Operator.BITCAST:
            return
        operands, (type_,), emit = list(op.operands), op.result_types, PatternEmitter.ahead_of(op)
        columns = [bits for each in operands if (bits := build.constant_bits(each)) is not None]
        if len(columns) == ARITY[operator]:
            rows = list(zip(*columns, strict=True))
            folded = {row: _folded(operator, row, op) for row in set(rows)}
            if None not in folded.values():
                constant = ext.VectorConstantOp([folded[row] or 0 for row in rows], type_)
                _replace(op, emit(constant), rewriter)
        elif build.constant_bits(operands[0]) and (operator in COMMUTATIVE or operator in SWAPPED):
            swapped = LLVMVocabulary().compute(
                SWAPPED.get(operator, operator), operands[::-1], type_
            )
            _replace(op, emit(swapped), rewriter)


def _folded(operator: Operator, bits: Sequence[int], op: Operation) -> int | None:
    elements, result = [lane_type(each) for each in op.operand_types], lane_type(op.results[0].type)
    if operator is Operator.SELECT:
        return bits[1] if bits[0] else bits[2]
    number = fold(operator, [*map(number_of, bits, elements)], elements[0], result)
    return None if number is None else bits_of(number, result)


class _LaneMaker(LLVMVocabulary):
    """Stands for a rule's constants and vocabulary, and makes vectors where it asks for scalars."""

    def __init__(self, op: Operation) -> None:
        self._op = op
        self.vocabulary = self

    def constant(self, number: Number, type_: Attribute) -> Any:
        return PatternEmitter.ahead_of(self._op).constant(number, self._widened(type_))

    def compute(
        self, operator: Operator, operands: Sequence[SSAValue], type_: Attribute
    ) -> Operation:
        return super().compute(operator, operands, self._widened(type_))

    def _widened(self, type_: Attribute) -> Attribute:
        return with_lanes(self._op.results[0].type, type_)


def _source_of(vector: SSAValue | None) -> Source:
    if type(vector) is not OpResult:
        return Origin.UNKNOWN
    if (number := number_in_lanes(vector)) is not None:
        return source_of_number(number)
    return operator_in_lanes(vector.op) or Origin.UNKNOWN


class ApplyRuleToLanes(_OnLanes):
    """A rule of `ssa-simplify` holds in each lane, with constants whose lanes are all alike."""

    def __init__(self) -> None:
        self._fitting: dict[Shape, list[Rule]] = {}

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if (operator := operator_in_lanes(op)) is None:
            return
        operands = operands_of(op)
        first, second, *_ = (*operands, None)
        width = width_of(lane_type(first.type))
        shape = Shape(operator, _source_of(first), _source_of(second), width, first is second)
        if shape not in self._fitting:
            self._fitting[shape] = [rule for rule in RULES if rule.fits(shape)]
        for rule in self._fitting[shape]:
            if (found := rule.match(op, LaneBindings)) is not None:
                maker: Any = _LaneMaker(op)
                rule.compiled.target.replace(op, found, Output(rewriter, op, maker))
                rewriter.erase_if_dead(operands)
                return


FOLDS = PatternSet(
    [
        FoldExtraction(),
        FoldArrangement(),
        MergeShuffles(),
        FoldVectorBitcast(),
        DropFullMask(),
        FoldConstantLanes(),
        ApplyRuleToLanes(),
    ]
)
