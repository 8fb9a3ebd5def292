"""The last pass on the middle level: it forms the ops that are one instruction on most CPUs."""

from dataclasses import dataclass
from functools import cached_property, reduce

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i8
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from ...analysis.cfg import ops_in
from ...dialects import ext
from ...dialects.ext import build, layout
from ...dialects.ext.lanes import is_vector
from ...dialects.interfaces import drop_promises, integer_of, width_of
from ...ir import operands_of, users_of
from ...rewriting import Pattern, PatternSet, Rewriter, apply_once
from ..ssa.function_pass import FunctionPass
from .emitter import PatternEmitter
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


class CompareSteppedCounter(Pattern):
    """A branch on `n == c` tests `n + d == c + d` if it passes that sum on, as in `while (n--)`.
    The counter then needs one register, and not one for each value."""

    roots = (llvm.CondBrOp,)

    def rewrite(self, op: llvm.CondBrOp, rewriter: Rewriter) -> None:
        flag, *passed = operands_of(op)
        test = _absorbable(flag, llvm.ICmpOp, op)
        if test is None or (predicate := build.predicate_of(test)) not in ("eq", "ne"):
            return
        counter, bound = operands_of(test)
        if type(counter) is not BlockArgument or (limit := integer_of(bound)) is None:
            return
        for step in (each.owner for each in passed):
            if type(step) is llvm.AddOp and step.parent is op.parent and step.lhs is counter:
                if (amount := integer_of(step.rhs)) is not None and _ends_at(counter, op):
                    drop_promises(step)  # The last sum may overflow, and now it is looked at.
                    rewriter.notify_op_modified(step)
                    moved = PatternEmitter.ahead_of(op).compare(predicate, step.res, limit + amount)
                    rewriter.set_operand(op, 0, moved)
                    rewriter.erase_if_dead([flag])
                    return


def _ends_at(counter: BlockArgument, branch: Operation) -> bool:
    """A guess: only its own block and that of the branch use it."""
    homes = (counter.block, branch.parent)
    return all(user.parent in homes and user is not branch for user in users_of(counter))


@dataclass(frozen=True)
class InstructionSelection(FunctionPass):
    """Merge chains of `llvm.getelementptr`, fold their constant indices, test a counter after its
    step, and form `ext.mul_integrated` from multiplications with one use.

    `mul-integrated=false` leaves multiplications alone. `floats=true` forms it for floats too,
    which lets a back end round once where the program rounds twice. Only ops of one block are
    merged, so nothing moves back into a loop.
    """

    name = "ext-instruction-selection"
    patterns = (
        MergeAddresses,
        FoldConstantIndices,
        CompareSteppedCounter,
        IntegrateProduct,
        IntegrateFloatProduct,
    )

    mul_integrated: bool = True
    floats: bool = False

    def run(self, function: Operation) -> None:
        apply_once(self._patterns, ops_in(function.regions[0]))

    @cached_property
    def _patterns(self) -> PatternSet:
        patterns = [MergeAddresses(), FoldConstantIndices(), CompareSteppedCounter()]
        if not self.mul_integrated:
            return PatternSet(patterns)
        floats = [IntegrateFloatProduct()] if self.floats else []
        return PatternSet([*patterns, IntegrateProduct(), *floats])
