"""Fuses products with sums, where the program allows it and the CPU gains."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, f32, f64
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Operation, SSAValue

from ...analysis.cfg import ops_in
from ...dialects.ext import Intrinsic, build
from ...dialects.ext.lanes import is_vector
from ...dialects.ext.march import contraction_of, march_of
from ...ir import operands_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from ...runtime.toolchain import toolchain
from .capabilities import capabilities_of
from .emitter import PatternEmitter
from .vectors.unit import Form


@dataclass(eq=False, repr=False)
class FuseMultiplyAdd(Pattern):
    """A sum or a difference takes in a product of its block that only such ops use."""

    roots = (llvm.FAddOp, llvm.FSubOp)

    target: str | None
    fuses_all: bool

    def rewrite(self, op: llvm.FAddOp | llvm.FSubOp, rewriter: Rewriter) -> None:
        fusable = [at for at, each in enumerate(op.operands) if self._is_fusable(each, op)]
        if not fusable or not self._has_instruction(op):
            return
        at, emit, operands = fusable[0], PatternEmitter.ahead_of(op), operands_of(op)
        product = operands[at].owner
        assert isinstance(product, llvm.FMulOp)
        terms = [product.lhs, product.rhs, operands[1 - at]]
        if type(op) is llvm.FSubOp:
            negated = 0 if at else 2
            terms[negated] = emit(build.unary(llvm.FNegOp, terms[negated]))
        rewriter.replace(op, (), [emit.intrinsic(Intrinsic.FMA, *terms)])
        rewriter.erase_if_dead(operands)

    def _allows(self, op: Operation) -> bool:
        assert isinstance(op, llvm.AbstractFloatArithOp)
        return self.fuses_all or FastMathFlag.ALLOW_CONTRACT in op.fastmathFlags.data

    def _is_fusable(self, value: SSAValue, user: Operation) -> bool:
        product = value.owner
        if type(product) is not llvm.FMulOp or product.parent is not user.parent:
            return False
        # A product that stayed would be both rounded and not, and cost as much as before.
        users = (use.operation for use in value.uses)
        return self._allows(product) and all(
            type(each) in self.roots and self._allows(each) for each in users
        )

    def _has_instruction(self, op: Operation) -> bool:
        if not is_vector(type_ := op.results[0].type):
            return type_ in (f32, f64)
        unit = capabilities_of(op, self.target).unit
        return unit.has(Form("fma", type_)) and unit.has(Form("fneg", type_))


@dataclass(frozen=True)
class ContractPass(PatternPass):
    """Make `fma` of a product and a sum that both carry `contract`, if `target` has that
    instruction. The module's `ext.fp_contract` may say `off` for none, or `fast` for all."""

    name = "ext-contract"
    patterns = (FuseMultiplyAdd,)

    target: str | None = None

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        contraction = contraction_of(op)
        if contraction == "off" or "fma" not in march_of(op, toolchain(self.target).cpu).features:
            return
        pattern = FuseMultiplyAdd(self.target, contraction == "fast")
        for function in op.ops:
            if type(function) is llvm.FuncOp:
                apply_once(
                    [pattern],
                    [each for each in ops_in(function.body) if type(each) in pattern.roots],
                )
