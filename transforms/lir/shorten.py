"""Shorter forms that only the allocated registers, or dead flags, make possible."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass

from xdsl.ir import Operation

from ...dialects.interfaces import wants_small_code
from ...dialects.lir import OPS, SETCC, SETCC_INTO, TARGET, WORDS, ZERO, Flags, X86Instr
from ...dialects.mach import Field, FuncOp, Machine, Reg, once_per_form
from ...ir.walking import ops_whose_class
from ...rewriting import Pattern, Rewriter, apply_once
from ..mach.stage import MachinePass
from .flags import LiveFlags
from .two_address import LEA_FOR, as_sum

_LEAS = tuple(OPS[f"lea{bits}"] for bits in WORDS)


def _same(first: Field, second: Field) -> bool:
    return type(first) is Reg and type(second) is Reg and first.name == second.name


@dataclass(eq=False, repr=False)
class _Shortening(Pattern):
    """Each of these changes what an instruction does to the flags, so nothing may read them."""

    flags: LiveFlags

    def accepts(self, op_class: type[Operation]) -> bool:
        return op_class in self.roots

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        if not op.results and self.flags.are_dead_after(op):
            self.shorten(op, rewriter)

    @abstractmethod
    def shorten(self, op: X86Instr, rewriter: Rewriter) -> None: ...


class ClearWithXor(_Shortening):
    """`mov a, 0` is `xor a, a`."""

    roots = (OPS["mov32ri"], OPS["mov64ri"])

    def shorten(self, op: X86Instr, rewriter: Rewriter) -> None:
        if op.immediate == 0:
            op.become(ZERO, op.rd)
            rewriter.notify_op_modified(op)


class AddConstantInPlace(_Shortening):
    """`lea a, [a + 8]` is `add a, 8`."""

    roots = _LEAS

    def shorten(self, op: X86Instr, rewriter: Rewriter) -> None:
        if op.index is None and _same(op.rd, op.base) and isinstance(op.offset, int):
            op.become(OPS[f"add{op.opcode.bits}ri"], op.rd, op.base, op.offset)
            rewriter.notify_op_modified(op)


class AddRegisterInPlace(_Shortening):
    """`lea a, [a + b]` and `lea a, [b + a]` are `add a, b`."""

    roots = _LEAS

    def shorten(self, op: X86Instr, rewriter: Rewriter) -> None:
        base, index, scale, offset = op.memory
        if base is None or index is None or scale != 1 or offset != 0:
            return
        first, second = (base, index) if _same(op.rd, base) else (index, base)
        if _same(op.rd, first):
            op.become(OPS[f"add{op.opcode.bits}rr"], op.rd, first, second)
            rewriter.notify_op_modified(op)


class MergeMoveAndSum(_Shortening):
    """`mov a, b` and `add a, c` are `lea a, [b + c]`."""

    roots = tuple(LEA_FOR)

    def shorten(self, op: X86Instr, rewriter: Rewriter) -> None:
        move = op.prev_op
        if type(move) is not OPS["mov64rr"] or (sum_ := as_sum(op)) is None:
            return
        assert isinstance(move, X86Instr)
        if not _same(move.rd, op.rd) or _same(move.rs1, Reg("rsp")):
            return
        parts = (move.rs1 if _same(part, move.rd) else part for part in sum_)
        op.become(LEA_FOR[type(op)], move.rd, *parts)
        rewriter.notify_op_modified(op)
        rewriter.erase(move)


class DoubleByAdding(_Shortening):
    """`shl a, 1` is `add a, a`, and more of the CPU's units can add than can shift."""

    roots = (OPS["shl32ri"], OPS["shl64ri"])

    def shorten(self, op: X86Instr, rewriter: Rewriter) -> None:
        if op.immediate == 1:
            op.become(OPS[f"add{op.opcode.bits}rr"], op.rd, op.rs1, op.rs1)
            rewriter.notify_op_modified(op)


class StepByOne(_Shortening):
    """`add a, 1` is `inc a`, which is a byte shorter but slower on some CPUs."""

    roots = tuple(OPS[f"add{bits}ri"] for bits in WORDS)

    def shorten(self, op: X86Instr, rewriter: Rewriter) -> None:
        if op.immediate in (1, -1):
            name = "inc" if op.immediate == 1 else "dec"
            op.become(OPS[f"{name}{op.opcode.bits}r"], op.rd, op.rs1)
            rewriter.notify_op_modified(op)


class TestLowByte(Pattern):
    """A mask below 128 sets the same flags from the low byte, and then takes one byte itself."""

    roots = tuple(OPS[f"test{bits}ri"] for bits in (16, *WORDS))

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        if type(op.rs1) is Reg and isinstance(op.immediate, int) and 0 <= op.immediate < 128:
            op.become(OPS["test8ri"], op.rs1, op.immediate)
            rewriter.notify_op_modified(op)


class ClearBeforeSetting(_Shortening):
    """`cmp`, `setcc a` and `movzx a, a` are `xor a, a`, `cmp` and `setcc a`, which waits neither
    for the old `a` nor for the extension."""

    roots = (OPS["movzx32_8rr"],)

    def shorten(self, op: X86Instr, rewriter: Rewriter) -> None:
        setter = op.prev_op
        if not isinstance(setter, SETCC) or not _same(setter.rd, op.rs1):
            return
        compare = setter.prev_op
        if not isinstance(compare, X86Instr) or compare.opcode.status is not Flags.COMPARES:
            return
        if _same(op.rd, op.rs1) and not any(_same(each, op.rd) for each in compare.form.registers):
            rewriter.insert_before(ZERO(op.rd), compare)
            rewriter.replace(setter, SETCC_INTO(op.rd, op.rs1, setter.condition))
            rewriter.erase(op)


_SHORTENINGS = (
    *(ClearWithXor, AddConstantInPlace, AddRegisterInPlace),
    *(MergeMoveAndSum, DoubleByAdding, ClearBeforeSetting),
)
_ROOTS = {root for pattern in (*_SHORTENINGS, TestLowByte) for root in pattern.roots}


@once_per_form
def _may_shorten(op: X86Instr) -> bool:
    """Rules out the commonest of `_ROOTS`, by their fields alone."""
    if type(op) in ClearWithXor.roots:
        return op.immediate == 0
    return type(op) not in _LEAS or _same(op.rd, op.base) or _same(op.rd, op.index)


class ShortenInstructions(MachinePass):
    """After allocation, clear registers with `xor`, and add with the shorter of `add` and `lea`.

    It also tests only the low byte where that will do, and for size uses `inc` and `dec`.
    """

    name = "lir-shorten"
    target = TARGET
    patterns = (*_SHORTENINGS, TestLowByte, StepByOne)

    def run(self, function: FuncOp, machine: Machine) -> None:
        flags = LiveFlags(function)
        candidates = filter(_may_shorten, ops_whose_class(function.body, _ROOTS.__contains__))
        apply_once([TestLowByte(), *(pattern(flags) for pattern in _SHORTENINGS)], candidates)
        if wants_small_code(function):
            apply_once([StepByOne(flags)], function.instructions())
