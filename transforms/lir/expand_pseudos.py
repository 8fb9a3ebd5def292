"""Division, wide multiplication and variable shifts move into the registers that the CPU fixes."""

from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...dialects.lir import GPR, OPS, X86Instr
from ...dialects.mach import COPY, Field, FuncOp, Instr, Reg
from .function_pass import X86Pass, rewrite

_PSEUDOS = {op for op in OPS.values() if op.opcode.is_pseudo}
_SIGN_FILLS = {32: "cdq", 64: "cqo"}


def _instruction(name: str, *fields: Field) -> Instr:
    return OPS[name](*fields, *OPS[name].opcode.implicit_fields)


@dataclass
class ExpandPseudo(RewritePattern):
    pairs: dict[tuple[object, ...], list[Instr]] = field(default_factory=lambda: {})
    """The copies of `rax` and `rdx` after each division or product, for its twin to reuse."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        assert isinstance(op, X86Instr)
        if len(op.results) == 1:
            self.expand_shift(op, rewriter)
        elif len(op.results) == 2:
            self.expand_pair(op, rewriter)
        elif not op.form.data:
            rewriter.erase(op)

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
class ExpandPseudos(X86Pass):
    """Expand the three-address divisions, wide products and variable shifts, and drop marks.

    The quotient and the remainder of the same values in one block come from one division.
    """

    name = "lir-expand-pseudos"

    def run(self, function: FuncOp) -> None:
        rewrite(function, _PSEUDOS, ExpandPseudo())
