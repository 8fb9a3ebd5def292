"""From three addresses to two: an instruction overwrites its first source.

Where that source is still needed, a sum becomes a `lea`, which has three addresses, and anything
else works on a copy. Which source of a commutative op to give up depends on liveness, so
allocation decides that.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern

from ...dialects.lir import OPS, TARGET, WORDS, Memory, X86Instr
from ...dialects.mach import COPY, functions
from .flags import LiveFlags

_SUMS = {
    OPS[f"{name}{bits}{shape}"]: OPS[f"lea{bits}"]
    for name, shape in (("add", "rr"), ("add", "ri"), ("shl", "ri"))
    for bits in WORDS
}


def sum_of(op: X86Instr) -> tuple[type[X86Instr], Memory] | None:
    """The `lea` that gives the result of `op`, if there is one."""
    if (lea := _SUMS.get(type(op))) is None:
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
        if not isinstance(op, X86Instr) or len(op.opcode.ties) != 1 or not op.results:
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
class TwoAddress(ModulePass):
    """Keep each value that an instruction would overwrite while others still need it."""

    name = "lir-two-address"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions(op, TARGET):
            pattern = KeepSharedSource(LiveFlags(function))
            PatternRewriteWalker(pattern, apply_recursively=False).rewrite_region(function.body)
