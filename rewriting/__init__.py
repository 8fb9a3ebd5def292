"""How IR is changed: patterns, the rewriter that they edit with, and the driver that runs them.

Rules, which are patterns written as data, are in `rewriting.rules`.
"""

from .driver import apply_once, apply_to_fixpoint
from .passes import PatternPass
from .patterns import Pattern, PatternSet
from .rewriter import Rewriter, current_rewriter

__all__ = [
    "Pattern",
    "PatternPass",
    "PatternSet",
    "Rewriter",
    "apply_once",
    "apply_to_fixpoint",
    "current_rewriter",
]
