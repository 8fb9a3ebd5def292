"""Compares whose answer the flags hold already.

The pass walks each block with what the flags say: that they come from one compare, or describe
one register. That knowledge ends where an input changes, and carries on into a block whose edges
all agree. Flags then live longer than other passes allow, so this one comes last.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.ir import Operation

from ...analysis.kept import cfg_of
from ...dialects.lir import OPS, TARGET, WIDE_SSE, WORDS, Flags, X86Instr
from ...dialects.mach import DEF, VOLATILE, Field, FuncOp, Instr, Machine, Reg, once_per_form
from ...ir import ops_of
from ...rewriting import Pattern, Rewriter, apply_once
from ..mach.stage import MachinePass
from .flags import LiveFlags, status_of_class

_AGAINST_ZERO = {"e": "e", "ne": "ne", "s": "s", "ns": "ns", "l": "s", "ge": "ns"}
"""The conditions of `test r, r` that the sign and zero flags alone can answer."""
_TESTS = tuple(OPS[f"test{bits}rr"] for bits in WORDS)
_MEMORY = "memory"
"""It stands among the names of registers."""
_OPAQUE = (Flags.CLOBBERS, Flags.CARRIES)


def _without_flags(field: Field) -> object:
    return field.name if type(field) is Reg else field


def _inputs(op: X86Instr) -> list[object]:
    return [*map(_without_flags, op.fields)]


def _unit(register: Reg) -> str:
    return WIDE_SSE.get(name := str(register.name), name)


@once_per_form
def _mentioned(op: X86Instr) -> frozenset[str]:
    """What the flags that it sets speak of."""
    memory = () if op.opcode.memory is None else (_MEMORY,)
    return frozenset((*map(_unit, op.form.registers), *memory))


@once_per_form
def _changed(op: X86Instr) -> frozenset[str]:
    defined = (_unit(register) for register in op.form.registers if register.flags & DEF)
    return frozenset((*defined, _MEMORY) if op.opcode.writes_memory else defined)


def _outdates(op: Operation, setter: X86Instr) -> bool:
    """Whether `op` changes something that the flags of `setter` speak of."""
    if not isinstance(op, X86Instr):
        return not isinstance(op, Instr) or not op.opcode.is_terminator
    changed = _changed(op)
    return bool(changed) and not changed.isdisjoint(_mentioned(setter))


def _is_same_compare(first: X86Instr | None, second: X86Instr | None) -> bool:
    if first is None or second is None or type(first) is not type(second):
        return False
    return first.opcode.status is Flags.COMPARES and _inputs(first) == _inputs(second)


def _may_answer(setter: X86Instr, compare: X86Instr) -> bool:
    is_test_of_result = type(compare) in _TESTS and setter.opcode.def_count > 0
    is_alike = is_test_of_result or _is_same_compare(setter, compare)
    return is_alike and VOLATILE not in compare.flags


class FlagSetters:
    """Which instruction the flags speak of before a compare. It keeps in step with `compares`."""

    def __init__(self, function: FuncOp) -> None:
        self._function = function
        self._compare: X86Instr | None = None
        self._setter: X86Instr | None = None

    def compares(self) -> Iterator[X86Instr]:
        """Each compare that the flags may answer already. It may be erased at its turn."""
        cfg = cfg_of(self._function.body)
        at_end: list[X86Instr | None] = [None] * len(cfg.blocks)
        for number, block in enumerate(cfg.blocks):
            setter, *others = [*map(at_end.__getitem__, cfg.preds[number])] or [None]
            for other in others:
                setter = setter if _is_same_compare(setter, other) else None
            for op in ops_of(block):
                status = status_of_class(type(op))
                if not status.writes:
                    if setter is not None and _outdates(op, setter):
                        setter = None
                elif not isinstance(op, X86Instr) or status in _OPAQUE:
                    setter = None
                else:
                    if setter is not None and status is Flags.COMPARES and _may_answer(setter, op):
                        self._compare, self._setter = op, setter
                        yield op
                    if op.parent is not None:
                        setter = op
            at_end[number] = setter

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
