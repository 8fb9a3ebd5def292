"""One `getelementptr` for each index."""

from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.ir import Attribute, Operation, SSAValue

from ...analysis.cfg import ops_in
from ...dialects.ext import build, layout
from ..ssa.edit.ops import replace
from ..ssa.function_pass import FunctionPass


@dataclass(frozen=True)
class GetElementSplit(FunctionPass):
    """Make one `llvm.getelementptr` for each index, so that a row's address is a value of its
    own, which can be shared and hoisted out of loops."""

    name = "ext-get-element-split"

    def run(self, function: Operation) -> None:
        for op in ops_in(function.regions[0]):
            if type(op) is llvm.GEPOp:
                _split(op)


def _split(op: llvm.GEPOp) -> None:
    indices = layout.gep_indices(op)
    if len(indices) - (indices[:1] == [0]) < 2:
        return
    emit, inbounds = build.Emitter.ahead_of(op), op.inbounds is not None
    address: SSAValue = op.ptr
    type_: Attribute = op.elem_type
    if indices[0] != 0:
        address = emit(build.gep(address, type_, indices[:1], inbounds))
    for index in indices[1:]:
        address = emit(build.gep(address, type_, [0, index], inbounds))
        type_ = layout.member_type(type_, index)
    replace(op, [address])
