"""Letting the translator write code in place of a call."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Block, SSAValue

from ...analysis.cfg import Edge
from ...dialects import hir
from ...dialects.ext import build
from ...frontends.java.translator import Builder, Optimizations
from ...frontends.java.translator.references import References
from ...rewriting import Rewriter


class CallSite:
    """Gives new ops the position and the exception edge of the call that they replace.

    They go behind the call, which stays until `finish`: what is known of a block's arguments must
    count the values that its edges pass.
    """

    def __init__(self, call: hir.Invocation, references: References) -> None:
        method, block = call.parent_op(), call.parent
        assert isinstance(method, hir.FuncOp) and block is not None
        self.builder = Builder(references.program, method, block, Optimizations(), references)
        self._call = call
        self._on_return, on_exception = Edge(call, 0), Edge(call, 1)
        self._catcher = on_exception.target, on_exception.arguments

    def position(self) -> hir.PositionAttr:
        assert self._call.at is not None
        return self._call.at

    def catcher(self) -> tuple[Block, Sequence[SSAValue]]:
        return self._catcher

    def finish(self, result: SSAValue | None, rewriter: Rewriter) -> None:
        """Go on as the call did. Code that never returns has no result, nor needs one."""
        builder = self.builder
        for old in self._call.results:
            rewriter.replace_all_uses_with(old, result or builder.constant(0, old.type))
        if builder.block is not None:
            builder.end(build.br(self._on_return.target, self._on_return.arguments))
        builder.finish()
        rewriter.erase(self._call)
