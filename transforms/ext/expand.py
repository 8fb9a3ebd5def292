"""Rewrites the ops that a CPU has no instruction for."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, ModuleOp, i32
from xdsl.ir import SSAValue

from ...analysis.contents import ops_among
from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import Intrinsic, build, layout
from ...dialects.ext.intrinsics import INTRINSICS
from ...dialects.ext.lanes import is_vector, lane_bits, lane_type, number_of, with_lanes
from ...dialects.ext.march import has_feature
from ...dialects.interfaces import Operator, constant_of, functions_in
from ...rewriting import Pattern, PatternPass, Rewriter, apply_to_fixpoint
from ..ssa.edit.builder import Builder
from ..ssa.edit.term_builder import TermBuilder
from .emitter import PatternEmitter
from .formulas import WORD_WIDTHS, formula_for, with_sign
from .library import Library, c_name, function_for
from .object_sizes import AnswerObjectSize

_ON_SIGN_BIT = (Intrinsic.FABS, Intrinsic.COPYSIGN)
_PASSING_NANS_ON = (Intrinsic.MINIMUM, Intrinsic.MAXIMUM)
_WITHOUT_CALL = (*_ON_SIGN_BIT, *_PASSING_NANS_ON)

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
            not op.intrinsic.on_floats or op.intrinsic in _WITHOUT_CALL or self.is_kept(op)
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
        if (formula := formula_for(op.intrinsic)) is None or self.is_kept(op):
            return
        if op.parent_region() is self.builder.region:
            terms = TermBuilder(self.builder.before(op))
            rewriter.replace(op, (), [terms.build(formula(*map(terms.term, op.args)))])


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


def _number_in_all_lanes(value: SSAValue) -> float | None:
    if (bits := build.constant_bits(value)) is None:
        return constant_of(value)
    return number_of(bits[0], lane_type(value.type)) if len(set(bits)) == 1 else None


def float_extreme(emit: build.Emitter, intrinsic: Intrinsic, a: SSAValue, b: SSAValue) -> SSAValue:
    """`minimum` or `maximum`: a NaN wins, and -0.0 is less than 0.0."""
    is_least = intrinsic is Intrinsic.MINIMUM
    for value, limit in ((a, b), (b, a)):
        if (number := _number_in_all_lanes(limit)) is not None and not math.isnan(number):
            # Only zeros are equal and yet differ, and then the constant's sign says which wins.
            wins_ties = number == 0 and (math.copysign(1, number) < 0) == is_least
            predicate = ("ol" if is_least else "og") + ("e" if wins_ties else "t")
            return emit.select(emit.compare(predicate, limit, value), limit, value)
    word = with_lanes(a.type, build.integer_type(lane_bits(a.type)))
    merge = llvm.OrOp if is_least else llvm.AndOp
    if_equal = emit.binary(merge, emit.bitcast(a, word), emit.bitcast(b, word))
    chosen = emit.select(emit.compare("olt" if is_least else "ogt", a, b), a, b)
    chosen = emit.select(emit.compare("oeq", a, b), emit.bitcast(if_equal, a.type), chosen)
    return emit.select(emit.compare("uno", a, b), emit.binary(llvm.FAddOp, a, b), chosen)


@dataclass(eq=False, repr=False)
class ChooseFloatExtreme(Pattern):
    """Does `minimum` and `maximum` with comparisons."""

    roots = (ext.IntrinsicOp,)
    is_required = True

    is_kept: IsKept

    def rewrite(self, op: ext.IntrinsicOp, rewriter: Rewriter) -> None:
        if op.intrinsic in _PASSING_NANS_ON and not self.is_kept(op):
            emit = PatternEmitter.ahead_of(op)
            rewriter.replace(op, (), [float_extreme(emit, op.intrinsic, *op.args)])


_PATTERNS = (
    AnswerObjectSize,
    DropView,
    CallMemoryFunction,
    CallFloatFunction,
    ExpandIntrinsic,
    ChangeSignBit,
    ChooseFloatExtreme,
)
_CANDIDATES = frozenset(root for pattern in _PATTERNS for root in pattern.roots)


@dataclass(frozen=True)
class ExpandPass(PatternPass):
    """Leave a back end only the ops that its CPU has instructions for.

    `native` lists the intrinsics that it has, on 32 and 64 bits; `"ctpop@zbb"` is one that it has
    only if the module's `ext.march` has that feature. The other integer intrinsics
    become plain arithmetic. The other float intrinsics, `llvm.frem`, `ext.memmove` and
    `ext.memset` become calls to the C library. `ext.global_fix` and `ext.nump2charp` go,
    and so does an `ext.object_size` that is left. Vectors are `ext-legalize-vectors`' concern.
    """

    name = "ext-expand"
    patterns = _PATTERNS

    native: tuple[str, ...] = ()

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if unknown := {each.partition("@")[0] for each in self.native} - INTRINSICS.keys():
            raise Error(f"there is no intrinsic '{min(unknown)}'")
        library = Library(op)
        for function in functions_in(op):
            region = function.regions[0]
            found = ops_among(function, _CANDIDATES)
            if found := [each for each in found if not any(map(is_vector, each.result_types))]:
                apply_to_fixpoint(self._patterns(Builder(region), library), found)

    def _patterns(self, builder: Builder, library: Library) -> list[Pattern]:
        return [
            AnswerObjectSize(library),
            DropView(),
            CallMemoryFunction(library),
            CallFloatFunction(library, self._is_native),
            ExpandIntrinsic(builder, self._is_native),
            ChangeSignBit(builder, self._is_native),
            ChooseFloatExtreme(self._is_native),
        ]

    def _is_native(self, op: ext.IntrinsicOp) -> bool:
        type_ = op.result.type
        is_word = type(type_) is not IntegerType or type_.width.data in WORD_WIDTHS
        entries = (each.partition("@") for each in self.native)
        return is_word and any(
            name == op.intrinsic and (not feature or has_feature(op, feature))
            for name, _, feature in entries
        )
