"""The last pass on the middle level: it forms the ops that are one instruction on most CPUs."""

from dataclasses import dataclass
from functools import reduce

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i8
from xdsl.ir import Operation, OpResult, SSAValue

from ...analysis.cfg import ops_in
from ...dialects import ext
from ...dialects.ext import build, layout
from ...dialects.interfaces import integer_of, width_of
from ..ssa.edit.ops import erase_if_dead, replace
from ..ssa.function_pass import FunctionPass
from .formulas import WORD_WIDTHS

_INTEGER_SUMS: dict[type, type] = {llvm.AddOp: llvm.MulOp, llvm.SubOp: llvm.MulOp}
_FLOAT_SUMS: dict[type, type] = dict.fromkeys((llvm.FAddOp, llvm.FSubOp, llvm.FNegOp), llvm.FMulOp)


@dataclass(frozen=True)
class InstructionSelection(FunctionPass):
    """Merge chains of `llvm.getelementptr`, fold their constant indices, and form
    `ext.mul_integrated` from multiplications with one use.

    `mul-integrated=false` leaves multiplications alone. `floats=true` forms it for floats too,
    which lets a back end round once where the program rounds twice. Only ops of one block are
    merged, so nothing moves back into a loop.
    """

    name = "ext-instruction-selection"

    mul_integrated: bool = True
    floats: bool = False

    def run(self, function: Operation) -> None:
        products = _INTEGER_SUMS | _FLOAT_SUMS if self.floats else _INTEGER_SUMS
        for op in ops_in(function.regions[0]):
            if type(op) is llvm.GEPOp:
                new = _merged_address(op)
            elif self.mul_integrated and type(op) in products:
                new = _integrated(op, products[type(op)])
            else:
                continue
            if new is not None:
                operands = list(op.operands)
                replace(op, [build.Emitter.ahead_of(op)(new)])
                erase_if_dead(operands)


def _absorbable(value: SSAValue, kind: type, user: Operation) -> Operation | None:
    """The op that gives `value`, if it is of this kind and only `user`, in its block, needs it."""
    if type(value) is OpResult and type(value.op) is kind and value.op.parent is user.parent:
        return value.op if value.has_one_use() else None
    return None


def _folded(index: int | SSAValue) -> int | SSAValue:
    known = None if isinstance(index, int) else integer_of(index)
    return known if known is not None and build.fits_gep(known) else index


def _merged_address(op: llvm.GEPOp) -> Operation | None:
    original = layout.gep_indices(op)
    indices = [_folded(index) for index in original]
    base, type_, inbounds = op.ptr, op.elem_type, op.inbounds is not None
    inner = _absorbable(base, llvm.GEPOp, op)
    if isinstance(inner, llvm.GEPOp):
        before, both = layout.gep_indices(inner), inbounds and inner.inbounds is not None
        reached = reduce(layout.member_type, before[1:], inner.elem_type)
        if before and indices[:1] == [0] and reached == type_:
            return build.gep(inner.ptr, inner.elem_type, before + indices[1:], both)
        if all(isinstance(index, int) for index in before + indices):
            offset = layout.gep_offset(inner)[0] + layout.offset_at(type_, indices)[0]
            if build.fits_gep(offset):
                return build.gep(inner.ptr, i8, [offset], both)
    return None if indices == original else build.gep(base, type_, indices, inbounds)


def _is_shift(product: Operation) -> bool:
    factors = (integer_of(operand) for operand in product.operands)
    return any(factor is not None and not factor & (factor - 1) for factor in factors)


def _integrated(op: Operation, product_kind: type) -> Operation | None:
    if product_kind is llvm.MulOp and width_of(op.results[0].type) not in WORD_WIDTHS:
        return None
    operands = list(op.operands)
    is_sum = type(op) in (llvm.AddOp, llvm.FAddOp)
    for *rest, last in (operands, operands[::-1]) if is_sum else (operands,):
        product = _absorbable(last, product_kind, op)
        if product is None or _is_shift(product):
            continue
        if is_sum:
            return ext.MulIntegratedOp(ext.MulForm.MADD, *product.operands, *rest)
        if not rest or integer_of(rest[0]) == 0:
            return ext.MulIntegratedOp(ext.MulForm.MNEG, *product.operands)
        return ext.MulIntegratedOp(ext.MulForm.MSUB, *product.operands, *rest)
    return None
