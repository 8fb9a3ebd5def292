"""Two comparisons of one value with constants, as one."""

from collections.abc import Iterator
from itertools import product

from ....analysis.folding import NEGATED
from ....dialects.interfaces import Operator as Op
from ....rewriting.rules import *

_ORDERS = ((Op.SGE, Op.SGT, Op.SLE, Op.SLT), (Op.UGE, Op.UGT, Op.ULE, Op.ULT))


def _between(at_least: Op, above: Op, at_most: Op, below: Op) -> Iterator[Rule]:
    """Numbers below the lower bound wrap round, and so come out above the upper one."""
    for lower, upper in product((at_least, above), (at_most, below)):
        first, last = c + 1 if lower is above else c, d - 1 if upper is below else d
        is_ordered = operator(below)(c, d)
        if lower is above and upper is below:
            is_ordered &= first != d
        inside = [single_use(operator(lower)(x, c)), single_use(operator(upper)(x, d))]
        outside = [
            single_use(operator(NEGATED[kind])(x, n)) for kind, n in ((lower, c), (upper, d))
        ]
        distance, length = add(x, 0 - first), last - first
        yield rule(f"within-{lower}-{upper}", and_(*inside), ule(distance, length), when=is_ordered)
        yield rule(
            f"outside-{lower}-{upper}", or_(*outside), ugt(distance, length), when=is_ordered
        )


_either = or_(single_use(eq(x, c)), single_use(eq(x, d)))
_neither = and_(single_use(ne(x, c)), single_use(ne(x, d)))

_flags = single_use(zext(flag)), single_use(zext(y))

RULES = [
    # C's `&` and `|` join comparisons as `int`s.
    rule("and-of-flags", and_(*_flags), zext(and_(flag, y)), when=bits(y) == 1),
    rule("or-of-flags", or_(*_flags), zext(or_(flag, y)), when=bits(y) == 1),
    *(each for kinds in _ORDERS for each in _between(*kinds)),
    rule("either-neighbour", _either, ule(add(x, 0 - c), 1), when=d - c == 1),
    rule("neither-neighbour", _neither, ugt(add(x, 0 - c), 1), when=d - c == 1),
    rule("either-but-for-a-bit", _either, eq(or_(x, c ^ d), c | d), when=is_power_of_two(c ^ d)),
    rule("neither-but-for-a-bit", _neither, ne(or_(x, c ^ d), c | d), when=is_power_of_two(c ^ d)),
]
