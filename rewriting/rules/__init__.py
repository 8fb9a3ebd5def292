"""Rules: local identities as data, each a source term, a target term and a guard.

    rule("shift-out-and-back", lshr(shl(x, c), c), and_(x, ones >> c), when=ult(c, width))

A rule is a `RewritePattern`, and `checkers.rules` proves it from the same terms.
"""

from .notation import *
from .rule import Rule, rule
