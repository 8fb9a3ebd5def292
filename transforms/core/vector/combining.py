"""The ways in which `#vector.kind` joins two values, or all the lanes of one."""

import math
from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.dialects.vector import CombiningKindAttr
from xdsl.dialects.vector import CombiningKindFlag as Kind
from xdsl.ir import Attribute, Operation, SSAValue

from ....diagnostics import Error
from ....dialects import ext
from ....dialects.ext import Intrinsic, Reduction, build
from ....dialects.ext.lanes import has_float_lanes, lane_bits, lane_type

_ON_INTEGERS = {
    Kind.ADD: Reduction.ADD,
    Kind.MUL: Reduction.MUL,
    Kind.AND: Reduction.AND,
    Kind.OR: Reduction.OR,
    Kind.XOR: Reduction.XOR,
    Kind.MINSI: Reduction.SMIN,
    Kind.MAXSI: Reduction.SMAX,
    Kind.MINUI: Reduction.UMIN,
    Kind.MAXUI: Reduction.UMAX,
}
_ON_FLOATS = {
    Kind.ADD: Reduction.FADD,
    Kind.MUL: Reduction.FMUL,
    Kind.MINNUMF: Reduction.MINNUM,
    Kind.MAXNUMF: Reduction.MAXNUM,
    Kind.MINIMUMF: Reduction.MINIMUM,
    Kind.MAXIMUMF: Reduction.MAXIMUM,
}
_INSTRUCTIONS: dict[Reduction, type[Operation]] = {
    Reduction.ADD: llvm.AddOp,
    Reduction.MUL: llvm.MulOp,
    Reduction.AND: llvm.AndOp,
    Reduction.OR: llvm.OrOp,
    Reduction.XOR: llvm.XOrOp,
    Reduction.FADD: llvm.FAddOp,
    Reduction.FMUL: llvm.FMulOp,
}
"""Each other reduction is named after its intrinsic."""


def multiply(emit: build.Emitter, a: SSAValue, b: SSAValue) -> SSAValue:
    return emit.binary(llvm.FMulOp if has_float_lanes(a.type) else llvm.MulOp, a, b)


def where(emit: build.Emitter, mask: SSAValue | None, new: SSAValue, old: SSAValue) -> SSAValue:
    return new if mask is None else emit.select(mask, new, old)


@dataclass(frozen=True)
class Combiner:
    emit: build.Emitter
    reduction: Reduction

    @staticmethod
    def of(emit: build.Emitter, kind: CombiningKindAttr, type_: Attribute) -> "Combiner":
        table = _ON_FLOATS if has_float_lanes(type_) else _ON_INTEGERS
        if kind.data not in table:
            raise Error(f"the kind '{kind.data}' cannot combine values of {lane_type(type_)}")
        return Combiner(emit, table[kind.data])

    def __call__(self, a: SSAValue, b: SSAValue) -> SSAValue:
        if self.reduction in _INSTRUCTIONS:
            return self.emit.binary(_INSTRUCTIONS[self.reduction], a, b)
        return self.emit.intrinsic(Intrinsic(self.reduction.value), a, b)

    def reduce(
        self,
        vector: SSAValue,
        start: SSAValue | None,
        mask: SSAValue | None,
        unordered: bool = False,
    ) -> SSAValue:
        emit = self.emit
        if mask is not None:
            neutral = emit.constant(self._neutral(lane_bits(vector.type)), vector.type)
            vector = emit.select(mask, vector, neutral)
        if start is None and self.reduction is Reduction.FADD:
            start = emit.constant(0.0, lane_type(vector.type))  # So MLIR's sum of -0.0 is 0.0.
        return emit(ext.ReduceOp(self.reduction, vector, start, unordered))

    def _neutral(self, bits: int) -> int | float:
        match self.reduction:
            case Reduction.MUL | Reduction.FMUL:
                return 1
            case Reduction.AND | Reduction.UMIN:
                return -1
            case Reduction.SMIN:
                return (1 << (bits - 1)) - 1
            case Reduction.SMAX:
                return -(1 << (bits - 1))
            case Reduction.FADD:
                return -0.0
            case Reduction.MINNUM | Reduction.MAXNUM:
                return -math.nan  # With MLIR's sign, which shows when no lane is set.
            case Reduction.MINIMUM:
                return math.inf
            case Reduction.MAXIMUM:
                return -math.inf
            case _:
                return 0
