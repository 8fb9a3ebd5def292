"""What the passes over x86-64 functions share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Container
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...dialects.lir import TARGET
from ...dialects.lir.sites import is_managed
from ...dialects.mach import FuncOp, functions


@dataclass(frozen=True)
class X86Pass(ModulePass):
    """A pass that treats each x86-64 function alone."""

    @abstractmethod
    def run(self, function: FuncOp) -> None: ...

    def applies_to(self, function: FuncOp) -> bool:
        return function.body.first_block is not None

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in filter(self.applies_to, functions(op, TARGET)):
            self.run(function)


@dataclass(frozen=True)
class JavaPass(X86Pass):
    """A pass that leaves all but Java methods alone."""

    def applies_to(self, function: FuncOp) -> bool:
        return is_managed(function) and super().applies_to(function)


def rewrite(function: FuncOp, kinds: Container[type], pattern: RewritePattern) -> None:
    """Try a pattern once on each instruction of these classes, in layout order."""
    for op in function.instructions():
        if type(op) in kinds:
            pattern.match_and_rewrite(op, PatternRewriter(op))
