"""The ops of xDSL's `llvm` dialect that the middle level spells another way."""

from collections.abc import Container
from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr, UnitAttr, i64
from xdsl.ir import Operation

from ....diagnostics.ir import error_at
from ....dialects import ext
from ....dialects.ext import abi, atomics, build, layout
from ....dialects.ext.intrinsics import INTRINSICS
from ....dialects.ext.lanes import is_vector, lane_type
from ....rewriting import Pattern, Rewriter
from ..emitter import PatternEmitter
from ..library import Library, c_name

REFUSED = frozenset({llvm.CallIntrinsicOp, llvm.InlineAsmOp})


@dataclass(eq=False, repr=False)
class FindThreadLocals(Pattern):
    """`llvm.mlir.addressof` of a thread-local variable means this thread's copy."""

    roots = (llvm.AddressOfOp,)
    is_required = True

    names: Container[str]

    def rewrite(self, op: llvm.AddressOfOp, rewriter: Rewriter) -> None:
        if (name := op.global_name.root_reference.data) in self.names:
            rewriter.replace(op, ext.ThreadLocalOp(name))


class NameSpecialAccess(Pattern):
    """A load or a store that is atomic or volatile becomes the `ext` op of that name."""

    roots = (llvm.LoadOp, llvm.StoreOp)
    is_required = True

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if (ordering := atomics.ordering_of_access(op)) is not None:
            rewriter.replace(op, _atomic(op, ordering))
        elif abi.has_flag(op, "volatile_"):
            rewriter.replace(op, _volatile(op))


def _volatile(op: Operation) -> Operation:
    if isinstance(op, llvm.StoreOp):
        return ext.VolatileStoreOp(op.value, op.ptr)
    (pointer,) = op.operands
    return ext.VolatileLoadOp(pointer, op.results[0].type)


def _atomic(op: Operation, ordering: atomics.Ordering) -> Operation:
    if isinstance(op, llvm.StoreOp):
        new = atomics.AtomicStoreOp(op.ptr, op.value, ordering)
    else:
        (pointer,) = op.operands
        new = atomics.AtomicLoadOp(pointer, op.results[0].type, ordering)
    type_, alignment = new.accessed_type, op.properties.get("alignment")
    if type_ not in atomics.ATOMIC_TYPES:
        raise error_at(op, f"an atomic access to {type_} is not supported")
    if isinstance(alignment, IntegerAttr) and 0 < alignment.value.data < layout.size_of(type_):
        raise error_at(op, "an atomic access that is not aligned to its size is not supported")
    if abi.has_flag(op, "volatile_"):
        new.volatile = UnitAttr()
    return new


class NameIntrinsic(Pattern):
    """An `llvm.intr` op becomes the `ext.intrinsic` of its name."""

    roots = (
        *(llvm.FAbsOp, llvm.FSqrtOp, llvm.FFloorOp, llvm.FCeilOp, llvm.FCopySignOp, llvm.FMAOp),
        *(llvm.VectorFMinOp, llvm.VectorFMaxOp),
    )
    is_required = True

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        rewriter.replace(op, ext.IntrinsicOp(INTRINSICS[_last_word(op)], *op.operands))


@dataclass(eq=False, repr=False)
class CallCFunction(Pattern):
    """An `llvm.intr` op that no CPU of ours has becomes a call of the C function of its name."""

    roots = (
        *(llvm.FExpOp, llvm.FExp2Op, llvm.FLogOp, llvm.FLog2Op),
        *(llvm.FSinOp, llvm.FCosOp, llvm.FPowOp),
    )
    is_required = True

    library: Library

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        (type_,) = op.result_types
        name = c_name(_last_word(op), lane_type(type_))
        call = ext.MapOp if is_vector(type_) else self.library.call
        rewriter.replace(op, call(name, list(op.operands), type_))


def _last_word(op: Operation) -> str:
    return op.name.rpartition(".")[2]


class CastPointerAt64Bits(Pattern):
    """A cast between a pointer and an integer of another width goes through `i64`."""

    roots = (llvm.PtrToIntOp, llvm.IntToPtrOp)
    is_required = True

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        (value,), (type_,), emit = op.operands, op.result_types, PatternEmitter.ahead_of(op)
        if isinstance(op, llvm.PtrToIntOp) and type_ != i64:
            bits = emit(build.unary(llvm.PtrToIntOp, value, i64))
            rewriter.replace(op, (), [emit.resize(bits, type_)])
        elif isinstance(op, llvm.IntToPtrOp) and value.type != i64:
            rewriter.replace(op, build.unary(llvm.IntToPtrOp, emit.resize(value, i64), type_))


RESPELLINGS = (NameSpecialAccess, NameIntrinsic, CallCFunction, CastPointerAt64Bits)
CANDIDATES = frozenset(root for pattern in RESPELLINGS for root in pattern.roots)


def may_need_respelling(op: Operation) -> bool:
    """Of the `CANDIDATES`, this rules out the ordinary accesses and casts, which are most."""
    if type(op) is llvm.LoadOp or type(op) is llvm.StoreOp:
        return abi.has_flag(op, "volatile_") or atomics.ordering_of_access(op) is not None
    if type(op) is llvm.PtrToIntOp:
        (integer,) = op.results
        return integer.type is not i64
    return True


def respellings(library: Library) -> list[Pattern]:
    return [NameSpecialAccess(), NameIntrinsic(), CallCFunction(library), CastPointerAt64Bits()]
