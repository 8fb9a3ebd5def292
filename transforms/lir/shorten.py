"""Shorter forms that only the allocated registers, or dead flags, make possible."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...dialects.lir import OPS, ZERO, Memory, X86Instr
from ...dialects.mach import Field, FuncOp, Reg
from .flags import LiveFlags
from .function_pass import X86Pass, rewrite
from .two_address import SUMS, sum_of

_LEAS = {OPS["lea32"]: 32, OPS["lea64"]: 64}
_CONSTANTS = (OPS["mov32ri"], OPS["mov64ri"])


def _same(first: Field, second: Field) -> bool:
    return type(first) is Reg and type(second) is Reg and first.name == second.name


@dataclass
class Shorten(RewritePattern):
    live: LiveFlags

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not isinstance(op, X86Instr) or op.results or op in self.live.after:
            return
        if type(op) in _CONSTANTS:
            changed = self.clear(op)
        elif type(op) in _LEAS:
            changed = self.add_in_place(op, _LEAS[type(op)])
        else:
            changed = self.absorb_move(op, rewriter) or self.double(op)
        if changed:
            rewriter.notify_op_modified(op)

    def clear(self, op: X86Instr) -> bool:
        destination, value = op.fields
        if value == 0:
            op.become(ZERO, destination)
        return value == 0

    def add_in_place(self, op: X86Instr, bits: int) -> bool:
        """`lea a, [a + b]` is `add a, b`."""
        destination = op.fields[0]
        base, index, scale, displacement = op.memory
        if index is None and _same(destination, base) and isinstance(displacement, int):
            shape, amount = "ri", displacement
        elif base is None or index is None or (scale, displacement) != (1, 0):
            return False
        elif _same(destination, base):
            shape, amount = "rr", index
        elif _same(destination, index):
            shape, amount, base = "rr", base, index
        else:
            return False
        op.become(OPS[f"add{bits}{shape}"], destination, base, amount)
        return True

    def double(self, op: X86Instr) -> bool:
        """More of the CPU's units can add than can shift."""
        destination, source, amount = op.fields
        if op.opcode.mnemonic != "shl" or amount != 1:
            return False
        op.become(OPS[f"add{op.opcode.operands[0].bits}rr"], destination, source, source)
        return True

    def absorb_move(self, op: X86Instr, rewriter: PatternRewriter) -> bool:
        """`mov a, b` and `add a, c` are `lea a, [b + c]`."""
        move = op.prev_op
        if type(move) is not OPS["mov64rr"] or (found := sum_of(op)) is None:
            return False
        assert isinstance(move, X86Instr)
        lea, (base, index, scale, displacement) = found
        destination, source = move.fields
        if not _same(destination, op.fields[0]) or _same(source, Reg("rsp")):
            return False
        base, index = (source if _same(part, destination) else part for part in (base, index))
        op.become(lea, destination, *Memory(base, index, scale, displacement))
        rewriter.erase(move)
        return True


@dataclass(frozen=True)
class ShortenInstructions(X86Pass):
    """After allocation, clear registers with `xor`, and add with the shorter of `add` and `lea`."""

    name = "lir-shorten"

    def run(self, function: FuncOp) -> None:
        rewrite(function, {*_CONSTANTS, *_LEAS, *SUMS}, Shorten(LiveFlags(function)))
