"""Sums, products, quotients and remainders. A rule that keeps `nsw` precedes one that drops it."""

from ....rewriting.rules import *

_SUMS = [
    rule("add-zero", add(x, 0), x),
    rule("add-twice-nsw", nsw(add(nsw(add(x, c)), d)), nsw(add(x, c + d)), when=sum_fits(c, d)),
    rule("add-twice", add(add(x, c), d), add(x, c + d)),
    rule("add-to-difference", add(sub(c, x), d), sub(c + d, x)),
    rule("add-to-complement", add(~x, c), sub(c - 1, x)),
    rule("add-self-nsw", nsw(add(x, x)), nsw(shl(x, 1)), when=bits(x) > 1),
    rule("add-self", add(x, x), shl(x, 1), when=bits(x) > 1),
    rule("add-back", add(sub(x, y), y), x),
    rule("add-negation", add(-x, y), sub(y, x)),
]

_DIFFERENCES = [
    rule("sub-constant-nsw", nsw(sub(x, c)), nsw(add(x, -c)), when=c != smallest),
    rule("sub-constant", sub(x, c), add(x, -c)),
    rule("sub-self", sub(x, x), 0),
    rule("sub-negation", sub(x, -y), add(x, y)),
    rule("sub-addend", sub(add(x, y), x), y),
    rule("sub-own-sum", sub(x, add(x, y)), -y),
    rule("sub-own-difference", sub(x, sub(x, y)), y),
    rule("sub-sum-from-constant", sub(c, add(x, d)), sub(c - d, x)),
    rule("negate-difference", -single_use(sub(x, y)), sub(y, x)),
    rule("remainder-by-hand", sub(x, mul(single_use(sdiv(x, c)), c)), srem(x, c), when=c > 1),
    rule(
        "remainder-by-shift",
        sub(x, shl(single_use(sdiv(x, c)), d)),
        srem(x, c),
        when=(c > 1, c == 1 << d),
    ),
]

_PRODUCTS = [
    rule("mul-zero", mul(x, 0), 0),
    rule("mul-one", mul(x, 1), x),
    rule("mul-minus-one", mul(x, -1), -x),
    rule("mul-twice", mul(mul(x, c), d), mul(x, c * d)),
    rule("mul-shifted", mul(shl(x, c), d), mul(x, d << c)),
    rule("mul-negation", mul(-x, c), mul(x, -c)),
    rule("mul-power-nsw", nsw(mul(x, c)), nsw(shl(x, cttz(c))), when=(is_power_of_two(c), c > 0)),
    rule("mul-power", mul(x, c), shl(x, cttz(c)), when=is_power_of_two(c)),
]


def _inverse_of_odd_part(number: int) -> int | None:
    return pow(number // (number & -number), -1, 1 << 64) if number else None


_QUOTIENTS = [
    rule("sdiv-one", sdiv(x, 1), x),
    rule("sdiv-minus-one", sdiv(x, -1), -x),
    rule(
        "sdiv-twice", sdiv(sdiv(x, c), d), sdiv(x, c * d), when=(c > 0, d > 0, product_fits(c, d))
    ),
    rule(
        "sdiv-multiple",
        sdiv(nsw(mul(x, c)), d),
        nsw(mul(x, sdiv(c, d))),
        when=(d > 0, srem(c, d) == 0),
    ),
    rule(
        "sdiv-shifted",
        sdiv(nsw(shl(x, c)), d),
        nsw(shl(x, c - cttz(d))),
        when=(d > 0, is_power_of_two(d), ule(cttz(d), c)),
    ),
    rule(
        "sdiv-exact-power",
        exact(sdiv(x, c)),
        exact(ashr(x, cttz(c))),
        when=(c > 0, is_power_of_two(c)),
    ),
    rule(
        "sdiv-exact",
        exact(sdiv(x, c)),
        mul(exact(ashr(x, cttz(c))), computed(_inverse_of_odd_part, c)),
        when=(c > 0, bits(x) <= 64),
    ),
    rule("udiv-power", udiv(x, c), lshr(x, cttz(c)), when=is_power_of_two(c)),
    rule("udiv-shifted-one", udiv(x, shl(1, y)), lshr(x, y)),
]

_reduced = srem(x, c)
_REMAINDERS = [
    rule("srem-one", srem(x, 1), 0),
    rule("srem-minus-one", srem(x, -1), 0),
    rule("srem-negative", srem(x, c), srem(x, -c), when=(c < 0, c != smallest)),
    rule("srem-already-smaller", srem(_reduced, d), _reduced, when=(c > 0, c <= d)),
    rule("srem-twice", srem(srem(x, c), d), srem(x, d), when=(c > 0, d > 0, srem(c, d) == 0)),
    rule("urem-power", urem(x, c), and_(x, c - 1), when=is_power_of_two(c)),
]

_EXTREMES = [
    rule("smin-self", smin(x, x), x),
    rule("smax-self", smax(x, x), x),
    rule("umin-self", umin(x, x), x),
    rule("umax-self", umax(x, x), x),
]

RULES = [*_SUMS, *_DIFFERENCES, *_PRODUCTS, *_QUOTIENTS, *_REMAINDERS, *_EXTREMES]
