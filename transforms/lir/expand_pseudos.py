"""Division, wide multiplication and variable shifts move into the registers that the CPU fixes."""

from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern

from ...dialects.lir import GPR, OPS, TARGET, X86Instr
from ...dialects.mach import COPY, Field, Instr, Reg, functions

_SIGN_FILLS = {32: "cdq", 64: "cqo"}


def _instruction(name: str, *fields: Field) -> Instr:
    return OPS[name](*fields, *OPS[name].opcode.implicit_fields)


@dataclass
class ExpandPseudo(RewritePattern):
    pairs: dict[tuple[object, ...], list[Instr]] = field(default_factory=lambda: {})
    """The copies of `rax` and `rdx` after each division or product, for its twin to reuse."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not isinstance(op, X86Instr) or not op.opcode.is_pseudo:
            return
        if len(op.results) == 1:
            self.expand_shift(op, rewriter)
        elif len(op.results) == 2:
            self.expand_pair(op, rewriter)

    def expand_shift(self, op: X86Instr, rewriter: PatternRewriter) -> None:
        *fields, count = op.fields
        rewriter.insert(COPY(Reg("rcx"), count))
        shift = OPS[op.opcode.short_name[:-1] + "c"]
        op.become(shift, *fields, *shift.opcode.implicit_fields)

    def expand_pair(self, op: X86Instr, rewriter: PatternRewriter) -> None:
        _, _, left, right = op.fields
        key = (op.parent, type(op), left, right)
        code: list[Instr] = []
        if key not in self.pairs:
            code.append(COPY(Reg("rax"), left))
            if op.opcode.mnemonic == "idiv":
                code.append(_instruction(_SIGN_FILLS[op.opcode.operands[0].bits]))
            elif op.opcode.mnemonic == "div":
                zero = OPS["mov32ri"](GPR, 0)
                code = [zero, *code, COPY(Reg("rdx"), zero.result)]
            self.pairs[key] = [COPY(GPR, Reg("rax")), COPY(GPR, Reg("rdx"))]
            code += [_instruction(op.opcode.short_name[:-1], right), *self.pairs[key]]
        rewriter.replace(op, code, [copy.result for copy in self.pairs[key]])


@dataclass(frozen=True)
class ExpandPseudos(ModulePass):
    """Expand the three-address divisions, wide products and variable shifts.

    The quotient and the remainder of the same values in one block come from one division.
    """

    name = "lir-expand-pseudos"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions(op, TARGET):
            walker = PatternRewriteWalker(ExpandPseudo(), apply_recursively=False)
            walker.rewrite_region(function.body)
