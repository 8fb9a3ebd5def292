"""Rewrites the atomic ops that a CPU has no instruction for."""

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, ModuleOp, i64
from xdsl.ir import Attribute, SSAValue

from ...analysis.contents import ops_among
from ...diagnostics import Error
from ...dialects.ext import build, layout
from ...dialects.ext.atomics import (
    AtomicAccess,
    AtomicLoadOp,
    AtomicStoreOp,
    AtomicUpdateOp,
    CompareExchangeOp,
    Ordering,
    Update,
)
from ...dialects.ext.build import Emitter
from ...dialects.ext.updates import same_bits, updated, word_for
from ...dialects.interfaces import functions_in
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from ..ssa.edit.edges import new_block, split_block
from .emitter import PatternEmitter

_ACCESSES = frozenset({AtomicLoadOp, AtomicStoreOp, AtomicUpdateOp, CompareExchangeOp})


def _new_value(emit: Emitter, op: AtomicUpdateOp | CompareExchangeOp, old: SSAValue) -> SSAValue:
    if isinstance(op, AtomicUpdateOp):
        return updated(emit, op.update.data, old, op.value)
    return emit.select(emit.compare("eq", old, op.expected), op.desired, old)


@dataclass(eq=False, repr=False)
class RetryUntilExchanged(Pattern):
    """Computes the new value from a load, and exchanges it in unless memory has changed since.

    An access below `narrowest` bits works on the aligned word around it, which is little-endian.
    """

    roots = (AtomicUpdateOp, CompareExchangeOp)
    is_required = True

    is_native: Callable[[AtomicUpdateOp | CompareExchangeOp], bool]
    narrowest: int

    def rewrite(self, op: AtomicUpdateOp | CompareExchangeOp, rewriter: Rewriter) -> None:
        if self.is_native(op):
            return
        entry, own = op.parent, word_for(op.result.type)
        assert entry is not None
        word = build.integer_type(max(own.width.data, self.narrowest))
        done, loop = split_block(op), new_block(entry, [word])

        emit = PatternEmitter(entry, location=op.location)
        pointer, shift = (op.ptr, None) if word == own else self._surrounding(emit, op.ptr, word)
        emit.insert(build.br(loop, [emit(AtomicLoadOp(pointer, word, Ordering.MONOTONIC))]))

        emit, (seen,) = PatternEmitter(loop, location=op.location), loop.args
        bits = seen if shift is None else emit.resize(emit.binary(llvm.LShrOp, seen, shift), own)
        old = same_bits(emit, bits, op.result.type)
        new = same_bits(emit, _new_value(emit, op, old), own)
        if shift is not None:
            flipped = emit.resize(emit.binary(llvm.XOrOp, bits, new), word)
            new = emit.binary(llvm.XOrOp, seen, emit.binary(llvm.ShlOp, flipped, shift))
        found = emit(CompareExchangeOp(pointer, seen, new, op.ordering.data))
        emit.insert(build.cond_br(emit.compare("eq", found, seen), done, loop, (), [found]))
        rewriter.replace(op, [], [old])

    def _surrounding(
        self, emit: Emitter, pointer: SSAValue, word: Attribute
    ) -> tuple[SSAValue, SSAValue]:
        """The word's address, and how many of its bits lie below `pointer`."""
        address, size = same_bits(emit, pointer, i64), layout.size_of(word)
        offset = emit.resize(emit.binary(llvm.AndOp, address, size - 1), word)
        start = same_bits(emit, emit.binary(llvm.AndOp, address, -size), build.PTR)
        return start, emit.binary(llvm.ShlOp, offset, 3)


class AccessAsInteger(Pattern):
    """Makes an access to a float or a pointer one to its bits."""

    roots = (AtomicAccess,)
    is_required = True

    def rewrite(self, op: AtomicAccess, rewriter: Rewriter) -> None:
        if isinstance(op.accessed_type, IntegerType):
            return
        emit, word = PatternEmitter.ahead_of(op), word_for(op.accessed_type)
        pointer, *values = op.operands
        operands = [pointer, *(same_bits(emit, value, word) for value in values)]
        types = [word for _ in op.results]
        new = type(op).create(operands=operands, result_types=types, properties=op.properties)
        results = [same_bits(emit, bits, op.accessed_type) for bits in emit.insert(new).results]
        rewriter.replace(op, [], results)


@dataclass(frozen=True)
class ExpandAtomicsPass(PatternPass):
    """Leave a back end only atomic accesses to integers, and of the updates only its own.

    `native` lists the updates that the CPU has, and `native_if_unused` those that it has without a
    result. `narrowest` is the fewest bits that it updates or exchanges. All else becomes a loop
    round `ext.compare_exchange`.
    """

    name = "ext-expand-atomics"
    patterns = (RetryUntilExchanged, AccessAsInteger)

    native: tuple[str, ...] = ()
    native_if_unused: tuple[str, ...] = ()
    narrowest: int = 8

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if unknown := {*self.native, *self.native_if_unused} - {*Update}:
            raise Error(f"there is no atomic update '{min(unknown)}'")
        if self.narrowest not in (8, 16, 32, 64):
            raise Error("'narrowest' must be 8, 16, 32 or 64")
        patterns = RetryUntilExchanged(self._is_native, self.narrowest), AccessAsInteger()
        for function in functions_in(op):
            if found := ops_among(function, _ACCESSES):
                # From the last, so that splitting a block moves each op once.
                apply_once(patterns, reversed(found))

    def _is_native(self, op: AtomicUpdateOp | CompareExchangeOp) -> bool:
        if word_for(op.result.type).width.data < self.narrowest:
            return False
        if isinstance(op, CompareExchangeOp) or op.update.data in self.native:
            return True
        return op.update.data in self.native_if_unused and op.result.first_use is None
