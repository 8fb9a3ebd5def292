"""The functions of `string.h`, where a length is small or a string is constant."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial, reduce
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, i8, i32, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...analysis.addresses import address_of
from ...analysis.contents import ops_among
from ...analysis.program import Program
from ...dialects import ext
from ...dialects.ext import abi, build, linkage
from ...dialects.interfaces import (
    GLOBAL,
    Operator,
    integer_of,
    integer_type,
    operator_of,
    wants_small_code,
)
from ...ir import operands_of, users_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from ..ssa.edit.builder import Builder, builder_before
from ..ssa.function_pass import plain_functions
from .library import Library

_LONGEST_STRING = 1024
_LONGEST_IN_REGISTERS = 16
_LONGEST_FILL = 32
_LONGEST_BLOCK, _LONGEST_SMALL_BLOCK = 384, 48
"""Beyond this, the library's function is as fast as the moves that we would make, or shorter."""
_SIGNATURES: dict[str, tuple[Attribute, ...]] = {
    "strlen": (build.PTR, i64),
    "strchr": (build.PTR, i32, build.PTR),
    "strcpy": (build.PTR, build.PTR, build.PTR),
    "strcmp": (build.PTR, build.PTR, i32),
    **dict.fromkeys(("strncmp", "memcmp", "bcmp"), (build.PTR, build.PTR, i64, i32)),
}
"""The parameters, and then the result."""


def _function_of(op: Operation) -> str | None:
    if type(op) is not llvm.CallOp or abi.BUILTIN not in op.attributes or op.callee is None:
        return None
    name = op.callee.string_value()
    return name if _SIGNATURES.get(name) == (*op.operand_types, *op.result_types) else None


def _length(value: SSAValue) -> int | None:
    number = integer_of(value)
    return None if number is None or number < 0 else number


def _longest_block(op: Operation) -> int:
    function = op.parent_op()
    return _LONGEST_SMALL_BLOCK if function and wants_small_code(function) else _LONGEST_BLOCK


class _Word(NamedTuple):
    offset: int
    size: int

    def load(self, start: SSAValue, builder: Builder) -> SSAValue:
        address = builder.offset(start, self.offset)
        return builder.value(build.load(address, integer_type(8 * self.size), 1))

    def store(self, value: SSAValue, start: SSAValue, builder: Builder) -> None:
        builder.insert(build.store(value, builder.offset(start, self.offset), 1))


def _words(length: int) -> list[_Word]:
    """As few as cover the bytes, all of one size. The last may overlap the one before."""
    size = min(8, 1 << length.bit_length() - 1) if length else 1
    return [_Word(min(offset, length - size), size) for offset in range(0, length, size)]


@dataclass(eq=False, repr=False)
class FoldCallOnConstants(Pattern):
    """Works out `strlen`, `strchr` or a comparison of constants, and copies a known length."""

    roots = (llvm.CallOp,)

    program: Callable[[], Program]

    def rewrite(self, op: llvm.CallOp, rewriter: Rewriter) -> None:
        if (name := _function_of(op)) is None:
            return
        builder = builder_before(op, rewriter)
        if name == "strlen":
            text = self._string(op.operands[0])
            result = None if text is None else builder.constant(len(text) - 1, i64)
        elif name == "strchr":
            result = self._find(op.operands[0], op.operands[1], builder)
        elif name == "strcpy":
            result = self._copy(op.operands[0], op.operands[1], builder)
        else:
            result = self._compare(op, name, builder)
        if result is not None:
            rewriter.replace(op, (), [result])

    def _bytes(self, pointer: SSAValue) -> Iterator[int]:
        """As far as they are known."""
        address = address_of(pointer)
        if address.terms or not isinstance(address.base, str) or address.constant < 0:
            return
        if not self.program().is_constant(address.base):
            return
        variable = self.program().graph.nodes[address.base].op
        facts = GLOBAL[type(variable)]
        assert facts is not None
        for offset in range(address.constant, address.constant + _LONGEST_STRING):
            if not isinstance(byte := facts.initial_value(variable, offset, i8), int):
                return
            yield byte & 0xFF

    def _string(self, pointer: SSAValue) -> bytes | None:
        """With its final zero."""
        text = bytearray()
        for byte in self._bytes(pointer):
            text.append(byte)
            if not byte:
                return bytes(text)
        return None

    def _find(self, start: SSAValue, wanted: SSAValue, builder: Builder) -> SSAValue | None:
        if (byte := integer_of(wanted)) is None or (text := self._string(start)) is None:
            return None
        position = text.find(byte & 0xFF)
        return builder.constant(0, build.PTR) if position < 0 else builder.offset(start, position)

    def _copy(self, target: SSAValue, source: SSAValue, builder: Builder) -> SSAValue | None:
        if (text := self._string(source)) is None or len(text) > _LONGEST_SMALL_BLOCK:
            return None
        builder.insert(ext.MemCpyOp(target, source, len(text)))
        return target

    def _compare(self, op: Operation, name: str, builder: Builder) -> SSAValue | None:
        left, right, *limit = operands_of(op)
        most = _length(limit[0]) if limit else _LONGEST_STRING + 1
        if most is None:
            return None
        pairs = zip(self._bytes(left), self._bytes(right), strict=False)
        for count, (first, second) in enumerate(pairs, 1):
            if count > most:
                break
            if first != second or count == most or (not first and name.startswith("str")):
                return builder.constant((first > second) - (first < second), i32)
        return None


class ExpandShortComparison(Pattern):
    """Compares one byte in line, or up to 16 if it only matters whether they are equal."""

    roots = (llvm.CallOp,)

    def rewrite(self, op: llvm.CallOp, rewriter: Rewriter) -> None:
        if (name := _function_of(op)) not in ("memcmp", "bcmp", "strncmp"):
            return
        left, right, limit = operands_of(op)
        if (length := _length(limit)) is None or length > _LONGEST_IN_REGISTERS:
            return
        builder = builder_before(op, rewriter)
        pairs = ((each.load(left, builder), each.load(right, builder)) for each in _words(length))
        if length == 0:
            result = builder.constant(0, i32)
        elif length == 1:
            widened = (builder.resize(each, i32, Operator.ZEXT) for each in next(pairs))
            result = builder.compute(Operator.SUB, *widened)
        elif name != "strncmp" and all(map(_tests_for_zero, users_of(op.results[0]))):
            differences = [builder.compute(Operator.XOR, *pair) for pair in pairs]
            combined = reduce(partial(builder.compute, Operator.OR), differences)
            result = builder.resize(builder.compute(Operator.NE, combined, 0), i32, Operator.ZEXT)
        else:
            return
        rewriter.replace(op, (), [result])


def _tests_for_zero(op: Operation) -> bool:
    return operator_of(op) in (Operator.EQ, Operator.NE) and integer_of(op.operands[1]) == 0


class ExpandShortCopy(Pattern):
    """A copy whose length is small and known needs no call, and one of a word is a plain move."""

    roots = (ext.MemCpyOp, ext.MemMoveOp)

    def rewrite(self, op: ext.MemCpyOp | ext.MemMoveOp, rewriter: Rewriter) -> None:
        is_fixed = isinstance(op, ext.MemCpyOp)
        length = op.byte_count if is_fixed else _length(op.length)
        if length is None or length > _longest_block(op):
            return
        words, may_overlap = _words(length), not is_fixed and op.disjoint is None
        if len(words) <= 1 or (may_overlap and length <= _LONGEST_IN_REGISTERS):
            builder = builder_before(op, rewriter)
            values = [word.load(op.source, builder) for word in words]
            for word, value in zip(words, values, strict=True):
                word.store(value, op.destination, builder)
            rewriter.erase(op)
        elif not is_fixed and not may_overlap:
            rewriter.replace(op, ext.MemCpyOp(op.destination, op.source, length))


class ExpandShortFill(Pattern):
    """A fill whose length is small and known needs no call."""

    roots = (ext.MemSetOp,)

    def rewrite(self, op: ext.MemSetOp, rewriter: Rewriter) -> None:
        if (length := _length(op.length)) is None:
            return
        if integer_of(op.value) == 0 and 0 < length <= _longest_block(op):
            rewriter.replace(op, ext.MemClearOp(op.destination, length))
        elif length <= _LONGEST_FILL:
            builder, words = builder_before(op, rewriter), _words(length)
            if words:
                size = words[0].size
                byte = builder.resize(op.value, integer_type(8 * size), Operator.ZEXT)
                pattern = builder.compute(Operator.MUL, byte, int.from_bytes(b"\1" * size))
                for word in words:
                    word.store(pattern, op.destination, builder)
            rewriter.erase(op)


@dataclass(eq=False, repr=False)
class LeaveLongBlockToLibrary(Pattern):
    """Gives a long copy or clear its length as an operand, so that it becomes a call."""

    roots = (ext.MemCpyOp, ext.MemClearOp)

    library: Library

    def rewrite(self, op: ext.MemCpyOp | ext.MemClearOp, rewriter: Rewriter) -> None:
        if op.byte_count <= _longest_block(op) or not self._may_call(op):
            return
        builder = builder_before(op, rewriter)
        length = builder.constant(op.byte_count, i64)
        if isinstance(op, ext.MemCpyOp):
            rewriter.replace(op, ext.MemMoveOp(op.destination, op.source, length, disjoint=True))
        else:
            rewriter.replace(op, ext.MemSetOp(op.destination, builder.constant(0, i8), length))

    def _may_call(self, op: Operation) -> bool:
        """Only code from a C compiler is sure to have the library, unless it defines its own."""
        function = op.parent_op()
        if abi.WITHOUT_CALL in op.attributes or abi.TRIPLE not in self.library.module.attributes:
            return False
        if function is None or abi.NO_BUILTINS in function.attributes:
            return False
        own = self.library.symbols.get("memcpy" if isinstance(op, ext.MemCpyOp) else "memset")
        return own is None or (isinstance(own, llvm.FuncOp) and not linkage.has_definition(own))


class FoldStringsPass(PatternPass):
    """Work out `strlen`, `strchr`, `strcmp`, `strncmp` and `memcmp` on constants, and turn short
    copies, fills and comparisons into loads and stores. It takes calls marked `ext.builtin`. Long
    copies and clears are left to the C library."""

    name = "ext-fold-strings"
    patterns = (
        FoldCallOnConstants,
        ExpandShortComparison,
        ExpandShortCopy,
        ExpandShortFill,
        LeaveLongBlockToLibrary,
    )

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        on_constants = FoldCallOnConstants(cache(partial(Program, op)))
        patterns = [on_constants, ExpandShortComparison(), ExpandShortCopy(), ExpandShortFill()]
        patterns.append(LeaveLongBlockToLibrary(Library(op)))
        roots = {root for pattern in patterns for root in pattern.roots}
        found = [each for function in plain_functions(op) for each in ops_among(function, roots)]
        apply_once(patterns, found)
