"""The ops of xDSL's `llvm` dialect that the middle level spells another way."""

from collections.abc import Container
from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr, UnitAttr, i64
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from ....diagnostics.ir import error_at
from ....dialects import ext
from ....dialects.ext import abi, atomics, build, layout
from ....dialects.ext.intrinsics import INTRINSICS
from ...ssa.edit.ops import replace
from ..library import Library, c_name

_INTRINSIC_OPS = frozenset(
    {
        *(llvm.FAbsOp, llvm.FSqrtOp, llvm.FFloorOp, llvm.FCeilOp, llvm.FCopySignOp, llvm.FMAOp),
        *(llvm.VectorFMinOp, llvm.VectorFMaxOp),
    }
)
_C_FUNCTION_OPS = frozenset(
    {llvm.FExpOp, llvm.FExp2Op, llvm.FLogOp, llvm.FLog2Op, llvm.FSinOp, llvm.FCosOp, llvm.FPowOp}
)
_REFUSED = frozenset({llvm.CallIntrinsicOp, llvm.InlineAsmOp, llvm.MaskedStoreOp})
CANDIDATES = frozenset(
    {llvm.LoadOp, llvm.StoreOp, llvm.PtrToIntOp, llvm.IntToPtrOp}
    | _INTRINSIC_OPS
    | _C_FUNCTION_OPS
    | _REFUSED
)


@dataclass
class FindThreadLocals(RewritePattern):
    """`llvm.mlir.addressof` of a thread-local variable means this thread's copy."""

    names: Container[str]

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: llvm.AddressOfOp, rewriter: PatternRewriter) -> None:
        if (name := op.global_name.root_reference.data) in self.names:
            rewriter.replace(op, ext.ThreadLocalOp(name))


def _volatile(op: Operation) -> Operation:
    if isinstance(op, llvm.StoreOp):
        return ext.VolatileStoreOp(op.value, op.ptr)
    return ext.VolatileLoadOp(op.operands[0], op.results[0].type)


def _atomic(op: Operation, ordering: atomics.Ordering) -> Operation:
    if isinstance(op, llvm.StoreOp):
        new = atomics.AtomicStoreOp(op.ptr, op.value, ordering)
    else:
        new = atomics.AtomicLoadOp(op.operands[0], op.results[0].type, ordering)
    type_, alignment = new.accessed_type, op.properties.get("alignment")
    if type_ not in atomics.ATOMIC_TYPES:
        raise error_at(op, f"an atomic access to {type_} is not supported")
    if isinstance(alignment, IntegerAttr) and 0 < alignment.value.data < layout.size_of(type_):
        raise error_at(op, "an atomic access that is not aligned to its size is not supported")
    if abi.has_flag(op, "volatile_"):
        new.volatile = UnitAttr()
    return new


def translate(op: Operation, library: Library) -> None:
    """Replace one of `CANDIDATES`, unless the middle level has it as it is."""
    kind = type(op)
    if kind is llvm.LoadOp or kind is llvm.StoreOp:
        if (ordering := atomics.ordering_of_access(op)) is not None:
            replace(op, build.Emitter.ahead_of(op).insert(_atomic(op, ordering)).results)
        elif abi.has_flag(op, "volatile_"):
            replace(op, build.Emitter.ahead_of(op).insert(_volatile(op)).results)
        return
    if kind in _REFUSED:
        raise error_at(op, f"'{op.name}' is not supported")
    emit, name, type_ = build.Emitter.ahead_of(op), op.name.rpartition(".")[2], op.results[0].type
    if kind in _INTRINSIC_OPS:
        replace(op, [emit.intrinsic(INTRINSICS[name], *op.operands)])
    elif kind in _C_FUNCTION_OPS:
        replace(op, [emit(library.call(c_name(name, type_), list(op.operands), type_))])
    elif kind is llvm.PtrToIntOp and type_ != i64:
        replace(op, [emit.resize(emit(build.unary(kind, op.operands[0], i64)), type_)])
    elif kind is llvm.IntToPtrOp and op.operands[0].type != i64:
        replace(op, [emit(build.unary(kind, emit.resize(op.operands[0], i64), type_))])
