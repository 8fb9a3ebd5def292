"""Functions of `mach` and `rv`, as `sextw-removal` reads and changes them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import cast

from xdsl.dialects.builtin import DictionaryAttr, StringAttr
from xdsl.ir import Operation, SSAValue

from ...analysis.cfg import ops_in
from ...analysis.rv.calls import CallGraph
from ...analysis.rv.code import Code, MachineCode, is_integer
from ...diagnostics.ir import error_at
from ...dialects import mach, rv
from ...dialects.mach import FuncOp, Instr
from ...dialects.mach.mir import ENVELOPE, NO_TRIPLE
from ...rewriting import Rewriter
from .extensions import Extension, may_be_extension
from .unit import Unit, replace_keeping_name

_BIG_ENDIAN = "riscv64be"
_PROMISES = ("nsw", "nuw", "exact", "disjoint")
_BY_NAME = {row.name.removeprefix("rv."): row for row in rv.INSTRUCTIONS}
_CANDIDATES = frozenset(filter(may_be_extension, rv.INSTRUCTIONS))


class MachineUnit(Unit):
    """The RV64 ones among `functions`. With `is_whole_module`, their calls carry ranges."""

    def __init__(self, functions: Sequence[FuncOp], is_whole_module: bool) -> None:
        self._functions = list(filter(_is_rv64, functions))
        self._is_whole_module = is_whole_module
        self._is_big_endian = any(each.target.data == _BIG_ENDIAN for each in functions)

    def read(self) -> Code:
        return MachineCode()

    def candidates(self) -> Iterator[Operation]:
        for function in self._functions:
            for op in ops_in(function.body):
                if type(op) in _CANDIDATES and (type(op) is not rv.ADDIW or op.immediate == 0):
                    yield op
                if isinstance(op, Instr):
                    for register in op.form.registers:
                        if register.is_virtual and register.flags & mach.DEF:
                            raise _not_ssa(op, function)
            if _has_left_ssa(function):
                raise _not_ssa(function, function)

    @cached_property
    def calls(self) -> CallGraph | None:  # pyright: ignore[reportIncompatibleMethodOverride]
        return CallGraph(self._functions) if self._is_whole_module else None

    def can_remove(self, extension: Extension) -> bool:
        op = cast(Instr, extension.op)
        is_plain = mach.VOLATILE not in op.flags and op.form.explicit_count == len(op.form.data)
        return is_plain and all(map(is_integer, op.results))

    def bypass(self, extension: Extension, rewriter: Rewriter) -> None:
        op, source = cast(Instr, extension.op), extension.source
        if extension.shift:
            _rebuild(op, rv.SLLI, (source, extension.shift), rewriter)
        elif op.results and _registers_for(source) <= _registers_for(op.result):
            rewriter.replace(op, (), (source,))
        else:
            _rebuild(op, mach.COPY, (source,), rewriter)

    def can_narrow(self, op: Operation, name: str) -> bool:
        moves_the_word = self._is_big_endian and type(op) is rv.LD
        is_pinned = mach.VOLATILE in cast(Instr, op).flags and type(op) is not rv.LWU
        return not (moves_the_word or is_pinned)

    def narrow(self, op: Operation, name: str, rewriter: Rewriter) -> None:
        op = cast(Instr, op)
        _, *sources = op.flagged_fields
        _rebuild(op, _BY_NAME[name], sources, rewriter)


def define_as_zero(value: SSAValue, rewriter: Rewriter) -> None:
    op = cast(Instr, value.owner)
    if 0 in _registers_for(value):
        _rebuild(op, mach.COPY, (rv.X0,), rewriter)
    else:
        _rebuild(op, rv.ADDI, (rv.X0, 0), rewriter)


def _rebuild(
    op: Instr, op_class: type[Instr], sources: Sequence[mach.Field], rewriter: Rewriter
) -> None:
    destination, *_ = op.flagged_fields
    new = op.derive(op_class, destination, *sources)
    new.set_words("flags", [flag for flag in op.flags if flag not in _PROMISES])
    replace_keeping_name(op, new, rewriter)


def _registers_for(value: SSAValue) -> frozenset[int]:
    assert isinstance(value.type, mach.RegClass)
    return rv.class_members(value.type.data) or frozenset()


def _is_rv64(function: FuncOp) -> bool:
    """Other machines are left alone, but RV32, and what may be RV32, is refused."""
    if function.target.data == "riscv32":
        raise error_at(function, f"sextw-removal needs RV64, but {_name(function)} is RV32")
    if NO_TRIPLE in function.attributes:
        cause = (
            "sextw-removal needs RV64, and this MIR names no triple; "
            "give one with -f 'mir{triple=riscv64}'"
        )
        raise error_at(function, cause)
    return function.target.data in (rv.TARGET, _BIG_ENDIAN)


def _has_left_ssa(function: FuncOp) -> bool:
    envelope = function.attributes.get(ENVELOPE)
    return isinstance(envelope, DictionaryAttr) and envelope.data.get("isSSA") == StringAttr(
        "false"
    )


def _not_ssa(op: Operation, function: FuncOp) -> Exception:
    return error_at(op, f"sextw-removal needs SSA form, and {_name(function)} is not in it")


def _name(function: FuncOp) -> str:
    return f"the function {function.sym_name.data}"
