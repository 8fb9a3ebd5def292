"""Comparisons, choices and reductions."""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.ir import SSAValue

from ....dialects import a64, ext, mach
from ....dialects.a64 import FPR, GPR, VECTOR
from ....dialects.a64.arrangements import Arrangement, whole
from ....dialects.ext import Reduction
from ....dialects.ext.lanes import has_float_lanes, lane_bits, lane_count, total_bits
from ...codegen.selector import Selector
from ...ext.vectors.unit import uniform_bits
from .lanes import HALF, Place, arranged, arrangement_of, constant, lanewise, moved_down

INTEGER_COMPARISONS = {"eq": "cmeq", "sgt": "cmgt", "sge": "cmge", "ugt": "cmhi", "uge": "cmhs"}
FLOAT_COMPARISONS = {"oeq": "fcmeq", "ogt": "fcmgt", "oge": "fcmge"}
_MIRRORED = {"eq": "eq", "gt": "lt", "ge": "le"}
JOINS = {
    **{each: str(each) for each in Reduction if each.endswith(("add", "min", "max"))},
    **{Reduction.MINNUM: "fminnm", Reduction.MAXNUM: "fmaxnm"},
    **{Reduction.MINIMUM: "fmin", Reduction.MAXIMUM: "fmax"},
}
"""The mnemonic for two vectors, from which those for pairs and for all lanes follow."""
LOGIC = {
    Reduction.AND: (a64.AND_V, a64.AND),
    Reduction.OR: (a64.ORR_V, a64.ORR),
    Reduction.XOR: (a64.EOR_V, a64.EOR),
}
"""The instructions for vectors and for scalars."""
_ON_MASKS = {Reduction.AND: "umin", Reduction.OR: "umax"}
_DEEPEST_MASK = 4


def select_comparison(selector: Selector, op: ext.CompareOp) -> SSAValue:
    table = FLOAT_COMPARISONS if has_float_lanes(op.lhs.type) else INTEGER_COMPARISONS
    return _compared(selector, table[op.predicate.data], op.lhs, op.rhs)


def _compared(selector: Selector, mnemonic: str, lhs: SSAValue, rhs: SSAValue) -> SSAValue:
    own = arrangement_of(lhs.type)
    if mnemonic in a64.AGAINST_ZERO and uniform_bits(rhs) == 0:
        return arranged(selector, a64.AGAINST_ZERO[mnemonic], own, lhs)
    if mnemonic in a64.AGAINST_ZERO and uniform_bits(lhs) == 0:
        mirrored = mnemonic[:-2] + _MIRRORED[mnemonic[-2:]]
        return arranged(selector, a64.AGAINST_ZERO[mirrored], own, rhs)
    return lanewise(selector, mnemonic, lhs, rhs)


def select_inequality(selector: Selector, op: ext.CompareOp) -> SSAValue:
    if uniform_bits(op.rhs) != 0:
        return selector.emit(a64.MVN_V, VECTOR, _compared(selector, "cmeq", op.lhs, op.rhs))
    both = selector.foldable(op.lhs)
    operands = both.operands if type(both) is llvm.AndOp else (op.lhs, op.lhs)
    return lanewise(selector, "cmtst", *operands)


def select_blend(selector: Selector, op: ext.BlendOp) -> SSAValue:
    mask, if_set, if_clear = op.operands
    test = selector.foldable(mask)
    if type(test) is ext.CompareOp and test.predicate.data == "ne" and uniform_bits(test.rhs) != 0:
        mask, if_set, if_clear = _compared(selector, "cmeq", test.lhs, test.rhs), if_clear, if_set
    ones = (1 << lane_bits(op.result.type)) - 1
    for kind, constant_arm, bits, other_arm in (
        (a64.AND_V, if_clear, 0, if_set),
        (a64.BIC_V, if_set, 0, if_clear),
        (a64.ORR_V, if_set, ones, if_clear),
        (a64.ORN_V, if_clear, ones, if_set),
    ):
        if uniform_bits(constant_arm) == bits:
            return selector.emit(kind, VECTOR, other_arm, mask)
    return selector.emit(a64.SELECT_V, VECTOR, mask, if_set, if_clear)


def scalar_in(
    selector: Selector, vector: SSAValue, lane: int, own: Arrangement, is_float: bool
) -> SSAValue:
    if not is_float:
        register = selector.emit(a64.LANE_W, GPR, vector, lane, str(own))
        return selector.note(register, own.bits, signed=False)
    if lane == 0:
        return selector.emit(mach.COPY, FPR, vector)
    return selector.emit(a64.LANE_S, FPR, vector, lane, str(own))


def _joined(selector: Selector, mnemonic: str, vector: SSAValue, own: Arrangement) -> SSAValue:
    if own.lanes > 2 and (kind := a64.ACROSS.get(f"{mnemonic}v")) is not None:
        vector = arranged(selector, kind, own, vector)
    else:
        for _ in range(own.lanes.bit_length() - 1):
            vector = arranged(selector, a64.PAIRWISE[f"{mnemonic}p"], own, vector, vector)
    return scalar_in(selector, vector, 0, own, is_float=mnemonic[0] == "f")


def select_reduction(selector: Selector, op: ext.ReduceOp) -> SSAValue:
    return _joined(selector, JOINS[op.reduction], op.vector, arrangement_of(op.vector.type))


def _is_mask(value: SSAValue, depth: int = _DEEPEST_MASK) -> bool:
    op = value.owner
    if depth and isinstance(op, llvm.AndOp | llvm.OrOp | llvm.XOrOp):
        return all(_is_mask(each, depth - 1) for each in op.operands)
    ones = (1 << lane_bits(value.type)) - 1
    return type(op) is ext.CompareOp or uniform_bits(value) in (0, ones)


def select_logical_reduction(selector: Selector, op: ext.ReduceOp) -> SSAValue:
    vector, own = op.vector, arrangement_of(op.vector.type)
    if op.reduction in _ON_MASKS and own.bits < 64 and _is_mask(vector):
        return _joined(selector, _ON_MASKS[op.reduction], vector, own)
    on_vectors, on_scalars = LOGIC[op.reduction]
    if own.size > HALF:
        high = moved_down(selector, Place(vector, HALF))
        vector = selector.emit(on_vectors, VECTOR, vector, high)
    word = selector.emit(a64.FMOV_FROM[64], GPR, vector)
    for distance in (each for each in (32, 16, 8) if each >= own.bits):
        word = selector.emit(on_scalars[64], GPR, word, word, "lsr", distance)
    return word


def select_mask_bits(selector: Selector, op: ext.MaskBitsOp) -> SSAValue:
    """The sum of each lane's own bit. Sixteen bytes are first paired into eight halfwords."""
    type_, own = op.mask.type, arrangement_of(op.mask.type)
    weights = [
        (1 << lane % 8).to_bytes(own.bits // 8, "little") for lane in range(lane_count(type_))
    ]
    padding = bytes(own.size - total_bits(type_) // 8)
    mask = constant(selector, b"".join(weights) + padding)
    bits = selector.emit(a64.AND_V, VECTOR, op.mask, mask)
    if own.lanes > 8:
        high = moved_down(selector, Place(bits, HALF))
        bits, own = arranged(selector, a64.PERMUTATIONS["zip1"], own, bits, high), whole(16)
    return _joined(selector, "add", bits, own)
