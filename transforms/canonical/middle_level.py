"""The canonical forms of `ext` and `hir` ops: those that `ssa-simplify` gives them."""

from ...dialects import ext
from ...dialects.interfaces import constant_of
from ...rewriting import Pattern, Rewriter
from ..ssa.algebra import RULES
from ..ssa.simplify import FoldConstants, MoveConstantRight
from .patterns import CanonicalPatterns


class DropNeedlessFreeze(Pattern):
    """A constant, or what is frozen already, has one value anyway."""

    roots = (ext.FreezeOp,)

    def rewrite(self, op: ext.FreezeOp, rewriter: Rewriter) -> None:
        is_frozen = isinstance(op.arg.owner, ext.FreezeOp) and op.arg is not op.result
        if is_frozen or constant_of(op.arg) is not None:
            rewriter.replace(op, (), [op.arg])


PATTERNS = CanonicalPatterns([DropNeedlessFreeze(), FoldConstants(), MoveConstantRight(), *RULES])
