"""The last pass on the middle level: it forms the ops that are one instruction on most CPUs."""

from dataclasses import dataclass
from functools import cached_property, reduce

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i8
from xdsl.ir import Operation, OpResult, SSAValue

from ...analysis.cfg import ops_in
from ...dialects import ext
from ...dialects.ext import build, layout
from ...dialects.ext.lanes import is_vector
from ...dialects.interfaces import integer_of, width_of
from ...ir import operands_of
from ...rewriting import Pattern, PatternSet, Rewriter, apply_once
from ..ssa.function_pass import FunctionPass
from .formulas import WORD_WIDTHS


def _absorbable(value: SSAValue, kind: type, user: Operation) -> Operation | None:
    """The op that gives `value`, if it is of this kind and only `user`, in its block, needs it."""
    if type(value) is OpResult and type(value.op) is kind and value.op.parent is user.parent:
        return value.op if value.has_one_use() else None
    return None


def _folded(index: int | SSAValue) -> int | SSAValue:
    known = None if isinstance(index, int) else integer_of(index)
    return known if known is not None and build.fits_gep(known) else index


def _replace(op: Operation, new: Operation, rewriter: Rewriter) -> None:
    operands = operands_of(op)
    rewriter.replace(op, new)
    rewriter.erase_if_dead(operands)


class MergeAddresses(Pattern):
    """Makes one `llvm.getelementptr` of two, where the second goes on from the first."""

    roots = (llvm.GEPOp,)

    def rewrite(self, op: llvm.GEPOp, rewriter: Rewriter) -> None:
        if not isinstance(inner := _absorbable(op.ptr, llvm.GEPOp, op), llvm.GEPOp):
            return
        before, indices = layout.gep_indices(inner), [*map(_folded, layout.gep_indices(op))]
        inbounds = op.inbounds is not None and inner.inbounds is not None
        reached = reduce(layout.member_type, before[1:], inner.elem_type)
        if before and indices[:1] == [0] and reached == op.elem_type:
            merged = build.gep(inner.ptr, inner.elem_type, before + indices[1:], inbounds)
            _replace(op, merged, rewriter)
        elif all(isinstance(index, int) for index in before + indices):
            offset = layout.gep_offset(inner)[0] + layout.offset_at(op.elem_type, indices)[0]
            if build.fits_gep(offset):
                _replace(op, build.gep(inner.ptr, i8, [offset], inbounds), rewriter)


class FoldConstantIndices(Pattern):
    """Moves the constant indices of an `llvm.getelementptr` into the op itself."""

    roots = (llvm.GEPOp,)

    def rewrite(self, op: llvm.GEPOp, rewriter: Rewriter) -> None:
        if any(_folded(index) is not index for index in op.ssa_indices):
            indices = [*map(_folded, layout.gep_indices(op))]
            folded = build.gep(op.ptr, op.elem_type, indices, op.inbounds is not None)
            _replace(op, folded, rewriter)


class IntegrateProduct(Pattern):
    """Makes one `ext.mul_integrated` of a product and the only sum or difference that uses it."""

    roots = (llvm.AddOp, llvm.SubOp)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if width_of(op.results[0].type) in WORD_WIDTHS and (new := _integrated(op, llvm.MulOp)):
            _replace(op, new, rewriter)


class IntegrateFloatProduct(Pattern):
    """As `IntegrateProduct`. A back end may then round once where the program rounds twice."""

    roots = (llvm.FAddOp, llvm.FSubOp, llvm.FNegOp)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if not is_vector(op.results[0].type) and (new := _integrated(op, llvm.FMulOp)):
            _replace(op, new, rewriter)


def _is_shift(product: Operation) -> bool:
    factors = (integer_of(operand) for operand in product.operands)
    return any(factor is not None and not factor & (factor - 1) for factor in factors)


def _integrated(op: Operation, product_kind: type) -> Operation | None:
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


@dataclass(frozen=True)
class InstructionSelection(FunctionPass):
    """Merge chains of `llvm.getelementptr`, fold their constant indices, and form
    `ext.mul_integrated` from multiplications with one use.

    `mul-integrated=false` leaves multiplications alone. `floats=true` forms it for floats too,
    which lets a back end round once where the program rounds twice. Only ops of one block are
    merged, so nothing moves back into a loop.
    """

    name = "ext-instruction-selection"
    patterns = (MergeAddresses, FoldConstantIndices, IntegrateProduct, IntegrateFloatProduct)

    mul_integrated: bool = True
    floats: bool = False

    def run(self, function: Operation) -> None:
        apply_once(self._patterns, ops_in(function.regions[0]))

    @cached_property
    def _patterns(self) -> PatternSet:
        patterns = [MergeAddresses(), FoldConstantIndices()]
        if not self.mul_integrated:
            return PatternSet(patterns)
        floats = [IntegrateFloatProduct()] if self.floats else []
        return PatternSet([*patterns, IntegrateProduct(), *floats])
