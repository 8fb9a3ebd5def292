"""Selects."""

from ....rewriting.rules import *

_is_integer = bits(x) > 0
"""Equal pointers may still belong to different objects."""

RULES = [
    rule("select-true", select(true, x, y), x),
    rule("select-false", select(false, x, y), y),
    rule("select-same", select(flag, x, x), x),
    rule("select-negated", select(~flag, x, y), select(flag, y, x)),
    rule("select-twice-true", select(flag, select(flag, x, y), z), select(flag, x, z)),
    rule("select-twice-false", select(flag, x, select(flag, y, z)), select(flag, x, z)),
    rule("select-if-equal", select(eq(x, y), x, y), y, when=_is_integer),
    rule("select-unless-equal", select(ne(x, y), x, y), x, when=_is_integer),
    rule("select-flag", select(flag, true, false), flag),
    rule("select-not-flag", select(flag, false, true), ~flag),
    # Where the arms differ by one, add the condition.
    rule("select-zero-or-one", select(flag, 0, 1), zext(~flag)),
    rule("select-next", select(flag, c, d), add(d, zext(flag)), when=c - d == 1),
    rule("select-previous", select(flag, c, d), sub(d, zext(flag)), when=d - c == 1),
    rule("select-increment", select(flag, single_use(add(x, 1)), x), add(x, zext(flag))),
    rule("select-decrement", select(flag, single_use(add(x, -1)), x), sub(x, zext(flag))),
]
