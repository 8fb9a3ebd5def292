"""One `getelementptr` for each index."""

from xdsl.dialects import llvm
from xdsl.ir import Attribute, Operation, SSAValue

from ...analysis.cfg import ops_in
from ...dialects.ext import build, layout
from ...rewriting import Pattern, Rewriter, apply_once
from ..ssa.function_pass import FunctionPass
from .emitter import PatternEmitter


class SplitAddress(Pattern):
    """Replaces an address that has several indices with a chain that takes one at a time."""

    roots = (llvm.GEPOp,)

    def rewrite(self, op: llvm.GEPOp, rewriter: Rewriter) -> None:
        indices = layout.gep_indices(op)
        if len(indices) < 2 or (len(indices) == 2 and indices[0] == 0):
            return
        emit, inbounds = PatternEmitter.ahead_of(op), op.inbounds is not None
        address: SSAValue = op.ptr
        type_: Attribute = op.elem_type
        if indices[0] != 0:
            address = emit(build.gep(address, type_, indices[:1], inbounds))
        for index in indices[1:]:
            address = emit(build.gep(address, type_, [0, index], inbounds))
            type_ = layout.member_type(type_, index)
        rewriter.replace(op, (), [address])


class GetElementSplit(FunctionPass):
    """Make one `llvm.getelementptr` for each index, so that a row's address is a value of its
    own, which can be shared and hoisted out of loops."""

    name = "ext-get-element-split"
    patterns = (SplitAddress,)

    def run(self, function: Operation) -> None:
        addresses = [op for op in ops_in(function.regions[0]) if type(op) is llvm.GEPOp]
        apply_once([SplitAddress()], addresses)
