"""Rewrites the ops that a CPU has no instruction for."""

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, ModuleOp, i32

from ...analysis.cfg import ops_in
from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import Intrinsic, build, layout
from ...dialects.ext.intrinsics import INTRINSICS
from ...dialects.interfaces import Operator, functions_in, operator_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_to_fixpoint
from ..ssa.edit.builder import Builder
from ..ssa.edit.term_builder import TermBuilder
from .emitter import PatternEmitter
from .formulas import FORMULAS, WORD_WIDTHS, with_sign
from .library import Library, c_name, function_for
from .object_sizes import AnswerObjectSize

_ON_SIGN_BIT = (Intrinsic.FABS, Intrinsic.COPYSIGN)

IsKept = Callable[[ext.IntrinsicOp], bool]


class DropView(Pattern):
    """Replaces a view of a pointer with that pointer."""

    roots = (ext.GlobalFixOp, ext.NumP2CharPOp)
    is_required = True

    def rewrite(self, op: ext.GlobalFixOp | ext.NumP2CharPOp, rewriter: Rewriter) -> None:
        rewriter.replace(op, (), [op.ptr])


@dataclass(eq=False, repr=False)
class CallMemoryFunction(Pattern):
    """Calls `memmove`, `memcpy` or `memset`."""

    roots = (ext.MemMoveOp, ext.MemSetOp)
    is_required = True

    library: Library

    def rewrite(self, op: ext.MemMoveOp | ext.MemSetOp, rewriter: Rewriter) -> None:
        if isinstance(op, ext.MemMoveOp):
            name, arguments = "memmove" if op.disjoint is None else "memcpy", list(op.operands)
        else:
            value = PatternEmitter.ahead_of(op).resize(op.value, i32)
            name, arguments = "memset", [op.destination, value, op.length]
        rewriter.replace(op, self.library.call(name, arguments, build.PTR), ())


@dataclass(eq=False, repr=False)
class CallFloatFunction(Pattern):
    """Calls the function of `math.h` for a float intrinsic, or for `llvm.frem`."""

    roots = (ext.IntrinsicOp, llvm.FRemOp)
    is_required = True

    library: Library
    is_kept: IsKept

    def rewrite(self, op: ext.IntrinsicOp | llvm.FRemOp, rewriter: Rewriter) -> None:
        if isinstance(op, ext.IntrinsicOp) and (
            not op.intrinsic.on_floats or op.intrinsic in _ON_SIGN_BIT or self.is_kept(op)
        ):
            return
        name, (type_,) = function_for(op), op.result_types
        rewriter.replace(op, self.library.call(c_name(name, type_), list(op.operands), type_))


@dataclass(eq=False, repr=False)
class ExpandIntrinsic(Pattern):
    """Replaces an integer intrinsic with its formula, which may hold simpler intrinsics."""

    roots = (ext.IntrinsicOp,)
    is_required = True

    builder: Builder
    is_kept: IsKept

    def rewrite(self, op: ext.IntrinsicOp, rewriter: Rewriter) -> None:
        operator = operator_of(op)
        if operator is None or operator not in FORMULAS or self.is_kept(op):
            return
        if op.parent_region() is self.builder.region:
            terms = TermBuilder(self.builder.before(op))
            rewriter.replace(op, (), [terms.build(FORMULAS[operator](*map(terms.term, op.args)))])


@dataclass(eq=False, repr=False)
class ChangeSignBit(Pattern):
    """Does `fabs` and `copysign` on the bits of their floats."""

    roots = (ext.IntrinsicOp,)
    is_required = True

    builder: Builder
    is_kept: IsKept

    def rewrite(self, op: ext.IntrinsicOp, rewriter: Rewriter) -> None:
        if op.intrinsic not in _ON_SIGN_BIT or self.is_kept(op):
            return
        if op.parent_region() is self.builder.region:
            terms, type_ = TermBuilder(self.builder.before(op)), op.result.type
            word = build.integer_type(8 * layout.size_of(type_))
            bits = [terms.term(terms.compute(Operator.BITCAST, [each], word)) for each in op.args]
            result = terms.build(with_sign(*bits))
            rewriter.replace(op, (), [terms.compute(Operator.BITCAST, [result], type_)])


_PATTERNS = (
    AnswerObjectSize,
    DropView,
    CallMemoryFunction,
    CallFloatFunction,
    ExpandIntrinsic,
    ChangeSignBit,
)
_CANDIDATES = frozenset(root for pattern in _PATTERNS for root in pattern.roots)


@dataclass(frozen=True)
class ExpandPass(PatternPass):
    """Leave a back end only the ops that its CPU has instructions for.

    `native` lists the intrinsics that it has, on 32 and 64 bits. The other integer intrinsics
    become plain arithmetic. The other float intrinsics, `llvm.frem`, `ext.memmove` and
    `ext.memset` become calls to the C library. `ext.global_fix` and `ext.nump2charp` go,
    and so does an `ext.object_size` that is left.
    """

    name = "ext-expand"
    patterns = _PATTERNS

    native: tuple[str, ...] = ()

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if unknown := set(self.native) - INTRINSICS.keys():
            raise Error(f"there is no intrinsic '{min(unknown)}'")
        library = Library(op)
        for function in functions_in(op):
            region = function.regions[0]
            if found := [each for each in ops_in(region) if type(each) in _CANDIDATES]:
                apply_to_fixpoint(self._patterns(Builder(region), library), found)

    def _patterns(self, builder: Builder, library: Library) -> list[Pattern]:
        return [
            AnswerObjectSize(library),
            DropView(),
            CallMemoryFunction(library),
            CallFloatFunction(library, self._is_native),
            ExpandIntrinsic(builder, self._is_native),
            ChangeSignBit(builder, self._is_native),
        ]

    def _is_native(self, op: ext.IntrinsicOp) -> bool:
        type_ = op.result.type
        is_word = type(type_) is not IntegerType or type_.width.data in WORD_WIDTHS
        return is_word and op.intrinsic in self.native
