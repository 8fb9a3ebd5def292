"""Rewrites the ops that a CPU has no instruction for."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, ModuleOp, i32
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...analysis.cfg import ops_in
from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import build
from ...dialects.ext.intrinsics import INTRINSICS
from ...dialects.interfaces import Operator, functions_in
from ..ssa.edit.builder import Builder
from ..ssa.edit.ops import erase, replace
from .formulas import FORMULAS, WORD_WIDTHS, expand
from .library import Library, c_name

_VIEWS = (ext.GlobalFixOp, ext.NumP2CharPOp)
_CANDIDATES = frozenset({*_VIEWS, ext.IntrinsicOp, ext.MemMoveOp, ext.MemSetOp, llvm.FRemOp})
_C_NAMES = {ext.Intrinsic.MINNUM: "fmin", ext.Intrinsic.MAXNUM: "fmax"}


@dataclass(frozen=True)
class ExpandPass(ModulePass):
    """Leave a back end only the ops that its CPU has instructions for.

    `native` lists the intrinsics that it has, on 32 and 64 bits. The other integer intrinsics
    become plain arithmetic. The other float intrinsics, `llvm.frem`, `ext.memmove` and
    `ext.memset` become calls to the C library. `ext.global_fix` and `ext.nump2charp` go.
    """

    name = "ext-expand"

    native: tuple[str, ...] = ()

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if unknown := set(self.native) - INTRINSICS.keys():
            raise Error(f"there is no intrinsic '{min(unknown)}'")
        library = Library(op)
        for function in functions_in(op):
            region = function.regions[0]
            if found := [each for each in ops_in(region) if type(each) in _CANDIDATES]:
                builder = Builder(region)
                for each in found:
                    self._rewrite(each, builder.before(each), library)

    def _is_native(self, op: ext.IntrinsicOp) -> bool:
        type_ = op.result.type
        is_word = type(type_) is not IntegerType or type_.width.data in WORD_WIDTHS
        return is_word and op.intrinsic in self.native

    def _rewrite(self, op: Operation, builder: Builder, library: Library) -> None:
        def call_float_function(name: str) -> None:
            type_ = op.results[0].type
            call = library.call(c_name(name, type_), list(op.operands), type_)
            replace(op, [builder.value(call)])

        if isinstance(op, _VIEWS):
            replace(op, [op.ptr])
        elif isinstance(op, ext.MemMoveOp):
            name = "memmove" if op.disjoint is None else "memcpy"
            builder.insert(library.call(name, list(op.operands), build.PTR))
            erase(op)
        elif isinstance(op, ext.MemSetOp):
            value = builder.resize(op.value, i32, Operator.ZEXT)
            builder.insert(library.call("memset", [op.destination, value, op.length], build.PTR))
            erase(op)
        elif not isinstance(op, ext.IntrinsicOp):
            call_float_function("fmod")
        elif self._is_native(op):
            return
        elif op.intrinsic in FORMULAS:
            expand(op, builder, keeps=self._is_native)
        else:
            call_float_function(_C_NAMES.get(op.intrinsic, op.intrinsic.value))
