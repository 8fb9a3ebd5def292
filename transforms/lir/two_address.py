"""From three addresses to two: an instruction overwrites its first source.

Where that source is still needed, a sum becomes a `lea`, which has three addresses, and anything
else works on a copy. Which source of a commutative op to give up depends on liveness, so
allocation decides that.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...dialects.lir import OPS, WORDS, Memory, X86Instr
from ...dialects.mach import COPY, FuncOp
from .flags import LiveFlags
from .function_pass import X86Pass, rewrite

_TIED = {op for op in OPS.values() if len(op.opcode.ties) == 1}
SUMS = {
    OPS[f"{name}{bits}{shape}"]: OPS[f"lea{bits}"]
    for name, shape in (("add", "rr"), ("add", "ri"), ("shl", "ri"))
    for bits in WORDS
}


def sum_of(op: X86Instr) -> tuple[type[X86Instr], Memory] | None:
    """The `lea` that gives the result of `op`, if there is one."""
    if (lea := SUMS.get(type(op))) is None:
        return None
    _, left, right = op.fields
    if op.opcode.commutes:
        return lea, Memory(left, right)
    if type(right) is not int:
        return None
    if op.opcode.mnemonic == "add":
        return lea, Memory(left, displacement=right)
    if right == 1:
        return lea, Memory(left, left)
    return (lea, Memory(None, left, 1 << right)) if right in (2, 3) else None


@dataclass
class KeepSharedSource(RewritePattern):
    live: LiveFlags

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not isinstance(op, X86Instr) or not op.results:
            return
        source = op.fields[1]
        if not isinstance(source, SSAValue) or source.has_one_use():
            return
        if op not in self.live.after and (found := sum_of(op)):
            op.become(found[0], op.result, *found[1])
        elif not op.opcode.commutes:
            op.set_field(1, rewriter.insert(COPY(op.result.type, source)).result)
        rewriter.notify_op_modified(op)


@dataclass(frozen=True)
class TwoAddress(X86Pass):
    """Keep each value that an instruction would overwrite while others still need it."""

    name = "lir-two-address"

    def run(self, function: FuncOp) -> None:
        rewrite(function, _TIED, KeepSharedSource(LiveFlags(function)))
