"""Compares whose answer the flags hold already.

The pass walks each block with what the flags say: that they come from one compare, or describe
one register. That knowledge ends where an input changes, and carries on into a block whose edges
all agree. Flags then live longer than other passes allow, so this one comes last.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.ir import Block, Operation

from ...analysis.cfg import CFG, edges_into
from ...dialects.lir import OPS, TARGET, WIDE_SSE, WORDS, Flags, X86Instr
from ...dialects.mach import DEF, VOLATILE, Field, FuncOp, Instr, Machine, Reg
from ...ir import ops_of
from ...rewriting import Pattern, Rewriter, apply_once
from ..mach.stage import MachinePass
from .flags import LiveFlags, status_of

_AGAINST_ZERO = {"e": "e", "ne": "ne", "s": "s", "ns": "ns", "l": "s", "ge": "ns"}
"""The conditions of `test r, r` that the sign and zero flags alone can answer."""
_TESTS = tuple(OPS[f"test{bits}rr"] for bits in WORDS)


def _without_flags(field: Field) -> object:
    return field.name if type(field) is Reg else field


def _inputs(op: X86Instr) -> list[object]:
    return [_without_flags(field) for field in op.fields]


def _unit(register: Reg) -> str:
    return WIDE_SSE.get(name := str(register.name), name)


def _outdates(op: Operation, setter: X86Instr) -> bool:
    """Whether `op` changes something that the flags of `setter` speak of."""
    if not isinstance(op, X86Instr):
        return not isinstance(op, Instr) or not op.opcode.is_terminator
    if op.opcode.writes_memory and setter.opcode.memory is not None:
        return True
    defined = {_unit(register) for register in op.form.registers if register.flags & DEF}
    return any(_unit(register) in defined for register in setter.form.registers)


def _is_same_compare(first: X86Instr | None, second: X86Instr | None) -> bool:
    if first is None or second is None or first.opcode.status is not Flags.COMPARES:
        return False
    return type(first) is type(second) and _inputs(first) == _inputs(second)


class FlagSetters:
    """Which instruction the flags speak of before a compare. It keeps in step with `compares`."""

    def __init__(self, function: FuncOp) -> None:
        self._function = function
        self._compare: X86Instr | None = None
        self._setter: X86Instr | None = None

    def compares(self) -> Iterator[X86Instr]:
        """Each compare before which the flags are known. It may be erased at its turn."""
        at_end: dict[Block, X86Instr | None] = {}
        for block in CFG(self._function.body).blocks:
            setter, *others = [at_end.get(edge.source) for edge in edges_into(block)] or [None]
            if not all(_is_same_compare(setter, other) for other in others):
                setter = None
            for op in ops_of(block):
                status = status_of(op)
                if not status.writes:
                    if setter is not None and _outdates(op, setter):
                        setter = None
                elif not isinstance(op, X86Instr) or status in (Flags.CLOBBERS, Flags.CARRIES):
                    setter = None
                else:
                    if status is Flags.COMPARES and setter and VOLATILE not in op.flags:
                        self._compare, self._setter = op, setter
                        yield op
                    if op.parent is not None:
                        setter = op
            at_end[block] = setter

    def before(self, compare: X86Instr) -> X86Instr | None:
        return self._setter if compare is self._compare else None

    def tested_by(self, test: X86Instr) -> X86Instr | None:
        """The setter, if `test` is a `test r, r` of its result."""
        setter = self.before(test)
        if setter is None or not setter.opcode.def_count or setter.opcode.bits != test.opcode.bits:
            return None
        return setter if set(_inputs(test)) == {_without_flags(setter.rd)} else None


@dataclass(eq=False, repr=False)
class EraseRepeatedCompare(Pattern):
    """Erases a compare that is the same as the one before it."""

    setters: FlagSetters

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        if _is_same_compare(self.setters.before(op), op):
            rewriter.erase(op)


@dataclass(eq=False, repr=False)
class EraseTestAfterLogic(Pattern):
    """`and`, `or` and `xor` set the flags just as a test of their result does."""

    roots = _TESTS

    setters: FlagSetters

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        setter = self.setters.tested_by(op)
        if setter is not None and setter.opcode.status is Flags.AS_TEST:
            rewriter.erase(op)


@dataclass(eq=False, repr=False)
class EraseTestAfterArithmetic(Pattern):
    """A sum may overflow, so its flags serve only the readers that can do with sign and zero."""

    roots = _TESTS

    setters: FlagSetters
    flags: LiveFlags

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        setter = self.setters.tested_by(op)
        if setter is None or setter.opcode.status is not Flags.SIGN_AND_ZERO:
            return
        readers = self.flags.readers(op)
        if readers is None or any(reader.condition not in _AGAINST_ZERO for reader in readers):
            return
        for reader in readers:
            reader.condition = _AGAINST_ZERO[reader.condition]
            rewriter.notify_op_modified(reader)
        rewriter.erase(op)


class RemoveRedundantCompares(MachinePass):
    """Remove a compare that repeats the last one, and a test of what was just computed."""

    name = "lir-remove-redundant-compares"
    target = TARGET
    patterns = (EraseRepeatedCompare, EraseTestAfterLogic, EraseTestAfterArithmetic)

    def run(self, function: FuncOp, machine: Machine) -> None:
        setters = FlagSetters(function)
        patterns = [
            EraseRepeatedCompare(setters),
            EraseTestAfterLogic(setters),
            EraseTestAfterArithmetic(setters, LiveFlags(function)),
        ]
        apply_once(patterns, setters.compares())
