"""The bridge from xDSL's walker to our driver."""

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from ...rewriting import PatternSet, Rewriter, apply_once
from ...rewriting.rewriter import made_current


class CanonicalPatterns(PatternSet):
    """Our driver tries them, so that `--stats` and `--disable-pattern` reach `canonicalize` too."""

    def applies_to(self, op: Operation) -> bool:
        return True

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if self.candidates(op) and self.applies_to(op):
            with made_current(Rewriter(rewriter)):
                rewriter.has_done_action |= apply_once(self, [op])
