"""Reusing what a dominating op has computed, or a dominating branch has decided."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, i1
from xdsl.ir import Operation, OpResult, Region

from ...analysis.cfg import Edge
from ...analysis.dominators import dominators_of
from ...analysis.program import Program
from ...analysis.value_numbering import ValueNumbering
from ...dialects.interfaces import drop_promises, keep_common_permissions
from ...ir import is_unused, operands_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from .edit.builder import builder_before
from .edit.edges import pruned_cfg, replace_with_jump
from .function_pass import plain_functions
from .simplify import PoolConstant


@dataclass(eq=False, repr=False)
class UseKnownOperands(Pattern):
    """Gives an op the constant that a dominating branch has found an operand to be."""

    numbering: ValueNumbering

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if (known := self.numbering.known_operands.pop(op, None)) is None:
            return
        builder, operands = builder_before(op, rewriter), [*operands_of(op)]
        constants = {
            at: builder.constant(number, operands[at].type) for at, number in known.items()
        }
        for position, constant in constants.items():
            rewriter.set_operand(op, position, constant)


@dataclass(eq=False, repr=False)
class UseDecidedComparison(Pattern):
    """Replaces a comparison with the outcome that a dominating branch implies."""

    numbering: ValueNumbering

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if (truth := self.numbering.decided.get(op)) is not None:
            rewriter.replace(op, (), [builder_before(op, rewriter).constant(truth, i1)])


@dataclass(eq=False, repr=False)
class ReuseEqualOp(Pattern):
    """Replaces an op with an equal one that dominates it, which keeps no promise of its own."""

    numbering: ValueNumbering

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if (leaders := self.numbering.repeated_ops.get(op)) is None:
            return
        for leader in leaders:
            if type(leader) is OpResult and leader.op.properties != op.properties:
                drop_promises(leader.op)
                keep_common_permissions(leader.op, op)
                rewriter.notify_op_modified(leader.op)
        rewriter.replace(op, (), leaders)


@dataclass(eq=False, repr=False)
class ReuseCheckResults(Pattern):
    """Replaces the results of a check that ends a block with those of one that has passed."""

    numbering: ValueNumbering

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if (leaders := self.numbering.repeated_checks.get(op)) is not None:
            for result, leader in zip(op.results, leaders, strict=True):
                rewriter.replace_all_uses_with(result, leader)


@dataclass(eq=False, repr=False)
class SkipRepeatedCheck(Pattern):
    """Replaces such a check with a jump. That changes the CFG, so it comes after the walk."""

    numbering: ValueNumbering

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if op in self.numbering.repeated_checks and is_unused(op):
            replace_with_jump(Edge(op, 0))


_DURING_WALK = (UseKnownOperands, UseDecidedComparison, ReuseEqualOp, ReuseCheckResults)


class ValueNumberingPass(PatternPass):
    """Reuse the result of an equal op that dominates, and what a dominating branch has decided.

    This covers calls of functions that touch no memory, and checks, even those that end a block.
    """

    name = "ssa-gvn"
    patterns = (PoolConstant, *_DURING_WALK, SkipRepeatedCheck)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        program = Program(op)
        for function in plain_functions(op):
            reuse_values(function.regions[0], program)


def reuse_values(region: Region, program: Program | None = None) -> None:
    numbering = ValueNumbering(dominators_of(pruned_cfg(region)), program)
    apply_once(numbering_patterns(numbering), numbering.walk())
    skip_repeated_checks(numbering)


def numbering_patterns(numbering: ValueNumbering) -> list[Pattern]:
    return [PoolConstant(), *(pattern(numbering) for pattern in _DURING_WALK)]


def skip_repeated_checks(numbering: ValueNumbering) -> None:
    checks = numbering.repeated_checks
    if checks and apply_once([SkipRepeatedCheck(numbering)], checks):
        pruned_cfg(numbering.tree.cfg.region)
