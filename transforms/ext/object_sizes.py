"""Answers `ext.object_size`, from which `_FORTIFY_SOURCE` gets the bounds that it checks."""

from dataclasses import dataclass
from functools import partial, reduce
from math import prod

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, ModuleOp, i8, i32, i64
from xdsl.ir import Operation, SSAValue

from ...analysis.contents import ops_among
from ...dialects import ext
from ...dialects.ext import abi, build, layout
from ...dialects.ext.linkage import has_definition, section_of
from ...dialects.interfaces import functions_in
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from .emitter import PatternEmitter
from .library import Library

_UNKNOWN = -1
_ALLOCATORS = {
    "malloc": slice(0, 1),
    "calloc": slice(0, 2),
    "realloc": slice(1, 2),
    "reallocarray": slice(1, 3),
    "aligned_alloc": slice(1, 2),
}
"""The arguments whose product is the size."""
_CHECKED = {"__memcpy_chk": build.PTR, "__memmove_chk": build.PTR, "__memset_chk": i32}
"""With the type of the second argument."""

Factor = SSAValue | int


def _library_callee(op: object, library: Library) -> str | None:
    if type(op) is not llvm.CallOp or op.callee is None:
        return None
    callee = library.symbols.get(name := op.callee.string_value())
    return name if isinstance(callee, llvm.FuncOp) and not has_definition(callee) else None


def _number(factor: Factor) -> int | None:
    if isinstance(factor, int):
        return factor
    number = build.integer_value(factor)
    return None if number is None or number < 0 else number


@dataclass
class AnswerObjectSize(Pattern):
    """Gives the bytes that are left of a slot, a global or a block from `malloc` and its kin, and
    all ones for any other object."""

    roots = (ext.ObjectSizeOp,)
    is_required = True

    library: Library

    def rewrite(self, op: ext.ObjectSizeOp, rewriter: Rewriter) -> None:
        from ...analysis.addresses import address_of

        address, emit = address_of(op.ptr), PatternEmitter.ahead_of(op)
        factors = self._factors_of_size(address.base)
        numbers = [number for number in map(_number, factors) if number is not None]
        if factors and len(numbers) == len(factors) and not address.terms:
            size = min(prod(numbers), (1 << 63) - 1)
            left = emit.constant(
                size - address.constant if 0 <= address.constant <= size else 0, i64
            )
        elif factors and op.dynamic is not None:
            left = _worked_out(emit, op.ptr, address.base, factors)
        else:
            left = emit.constant(_UNKNOWN, i64)
        rewriter.replace(op, (), [left])

    def _factors_of_size(self, base: SSAValue | str) -> list[Factor]:
        """An unknown object has none."""
        if isinstance(base, str):
            found = self.library.symbols.get(base)
            if not isinstance(found, llvm.GlobalOp) or found.value is None or abi.is_weak(found):
                return []
            # A program may walk from one global of a named section to the next.
            return [] if section_of(found) else [layout.size_of(found.global_type)]
        maker = base.owner
        if isinstance(maker, llvm.AllocaOp):
            return [layout.size_of(maker.elem_type), maker.size]
        which = _ALLOCATORS.get(_library_callee(maker, self.library) or "")
        if which is None or not isinstance(maker, Operation) or len(maker.operands) != which.stop:
            return []
        sizes = list(maker.operands)[which]
        return [*sizes] if all(type(each.type) is IntegerType for each in sizes) else []


def _worked_out(
    emit: build.Emitter, pointer: SSAValue, base: SSAValue | str, factors: list[Factor]
) -> SSAValue:
    wide = (emit.constant(x, i64) if isinstance(x, int) else emit.resize(x, i64) for x in factors)
    size = reduce(partial(emit.binary, llvm.MulOp), wide)
    if pointer is base:
        return size
    start = emit(build.address_of(base)) if isinstance(base, str) else base
    ends = (emit(build.unary(llvm.PtrToIntOp, each, i64)) for each in (pointer, start))
    offset = emit.binary(llvm.SubOp, *ends)
    return emit.select(emit.compare("ule", offset, size), emit.binary(llvm.SubOp, size, offset), 0)


@dataclass
class DropIdleCheck(Pattern):
    """`__memcpy_chk` or the like is the plain operation, if its check cannot fail."""

    roots = (llvm.CallOp,)

    library: Library

    def rewrite(self, op: llvm.CallOp, rewriter: Rewriter) -> None:
        name = _library_callee(op, self.library) or ""
        types = [each.type for each in (*op.operands, *op.results)]
        if name not in _CHECKED or types != [build.PTR, _CHECKED[name], i64, i64, build.PTR]:
            return
        destination, source, length, room = op.operands
        size, limit = _number(length), _number(room)
        fits = size is not None and limit is not None and size <= limit
        if not (fits or length is room or build.integer_value(room) == _UNKNOWN):
            return
        if name == "__memset_chk":
            plain = ext.MemSetOp(
                destination, PatternEmitter.ahead_of(op).resize(source, i8), length
            )
        elif name == "__memcpy_chk" and size:
            plain = ext.MemCpyOp(destination, source, size)
        else:
            plain = ext.MemMoveOp(destination, source, length, name == "__memcpy_chk")
        rewriter.replace(op, plain, [destination])


@dataclass(frozen=True)
class ObjectSizesPass(PatternPass):
    """Answer each `ext.object_size`, and drop the checks of copies and fills that the answers
    settle. After inlining, more sizes are known."""

    name = "ext-object-sizes"
    patterns = (AnswerObjectSize, DropIdleCheck)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        functions, library = list(functions_in(op)), Library(op)

        def every(kind: type[Operation]) -> list[Operation]:
            return [each for function in functions for each in ops_among(function, (kind,))]

        apply_once([AnswerObjectSize(library)], every(ext.ObjectSizeOp))
        if not library.symbols.keys().isdisjoint(_CHECKED):
            apply_once([DropIdleCheck(library)], every(llvm.CallOp))
