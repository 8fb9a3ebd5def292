"""What xDSL's lowerings leave in a function that is not yet instructions in blocks."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count

from xdsl.backend.register_type import RegisterType
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import RewritePattern

from ...rewriting import Pattern, Rewriter

CASTS = ("builtin.unrealized_conversion_cast", "asm.to_reg", "asm.from_reg")


def _is_cast(op: Operation) -> bool:
    return op.name in CASTS and len(op.operands) == len(op.results) == 1


class RemoveRegisterCasts(Pattern):
    """Casts that lead from a register back to one of its type go, and so does an unused cast.

    xDSL's way to x86 mixes two kinds of cast, which none of its passes reconciles.
    """

    is_required = True

    def accepts(self, op_class: type[Operation]) -> bool:
        return op_class.name in CASTS

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if not _is_cast(op):
            return
        if op.results[0].first_use is None:
            rewriter.erase(op)
        elif isinstance(wanted := op.results[0].type, RegisterType):
            source: SSAValue = op.operands[0]
            seen = {op}
            while source.type != wanted and isinstance(source, OpResult):
                if not _is_cast(source.op) or source.op in seen:  # Unreachable code may go round.
                    break
                seen.add(source.op)
                source = source.op.operands[0]
            if source.type == wanted:
                rewriter.replace(op, (), [source])


@dataclass(eq=False, repr=False)
class LowerStockLoop(Pattern):
    """A `riscv_scf.for` or an `x86_scf.for` becomes blocks, by xDSL's own lowering."""

    is_required = True

    labels_in_use: set[str]

    def __post_init__(self) -> None:
        self._numbers = (n for n in count() if f"scf_body_{n}_for" not in self.labels_in_use)

    def accepts(self, op_class: type[Operation]) -> bool:
        return op_class.name in ("riscv_scf.for", "x86_scf.for")

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        self._lowering(op).match_and_rewrite(op, rewriter)

    def _lowering(self, op: Operation) -> RewritePattern:
        if op.dialect_name() == "riscv_scf":
            from xdsl.backend.riscv.lowering import convert_riscv_scf_to_riscv_cf

            pattern = convert_riscv_scf_to_riscv_cf.LowerRiscvScfForPattern()
        else:
            from xdsl.transforms import convert_x86_scf_to_x86

            pattern = convert_x86_scf_to_x86.LowerX86ScfForPattern()
        pattern.for_idx = next(self._numbers) - 1
        return pattern
