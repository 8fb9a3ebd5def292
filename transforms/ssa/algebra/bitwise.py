"""Logic and shifts."""

from ....rewriting.rules import *

_both, _either = and_(x, y), or_(x, y)
_masked_alike = single_use(and_(x, y)), single_use(and_(x, z))
_LOGIC = [
    rule("and-zero", and_(x, 0), 0),
    rule("and-ones", and_(x, ones), x),
    rule("and-twice", and_(and_(x, c), d), and_(x, c & d)),
    rule("and-clears-set-bits", and_(or_(x, c), d), and_(x, d), when=c & d == 0),
    rule("and-clears-flipped-bits", and_(xor(x, c), d), and_(x, d), when=c & d == 0),
    rule("and-self", and_(x, x), x),
    rule("and-complement", and_(~x, x), 0),
    rule("and-again", and_(_both, x), _both),
    rule("and-absorbs-or", and_(_either, x), x),
    rule("or-zero", or_(x, 0), x),
    rule("or-ones", or_(x, ones), ones),
    rule("or-twice", or_(or_(x, c), d), or_(x, c | d)),
    rule("or-self", or_(x, x), x),
    rule("or-complement", or_(~x, x), ones),
    rule("or-again", or_(_either, x), _either),
    rule("or-absorbs-and", or_(_both, x), x),
    rule("or-of-masked-parts", or_(and_(x, c), and_(x, d)), and_(x, c | d)),
    rule("xor-zero", xor(x, 0), x),
    rule("xor-twice", xor(xor(x, c), d), xor(x, c ^ d)),
    rule("xor-self", xor(x, x), 0),
    rule("xor-back", xor(xor(x, y), x), y),
    # The rounds of MD5 and SHA are written so.
    rule("or-with-common-mask", or_(*_masked_alike), and_(x, or_(y, z))),
    rule("xor-with-common-mask", xor(*_masked_alike), and_(x, xor(y, z))),
]

_is_register = (bits(x) == 32) | (bits(x) == 64)
_is_whole = (c + d == width, c > 0, d > 0, _is_register)
_ROTATIONS = [
    rule("rotate", or_(shl(x, c), lshr(x, d)), fshl(x, x, c), when=_is_whole),
    rule("rotate-by-xor", xor(shl(x, c), lshr(x, d)), fshl(x, x, c), when=_is_whole),
]
for _side, _first, _second, _rotate in (("left", shl, lshr, fshl), ("right", lshr, shl, fshr)):
    _ROTATIONS += [
        rule(
            f"rotate-{_side}",
            or_(_first(x, y), _second(x, sub(c, y))),
            _rotate(x, x, y),
            when=(c == bits(x), _is_register),
        ),
        rule(
            f"rotate-{_side}-by-word",
            or_(_first(x, zext(y)), _second(x, zext(sub(c, y)))),
            _rotate(x, x, zext(y)),
            when=(c == bits(x), bits(y) >= 8, _is_register),
        ),
        rule(
            f"rotate-{_side}-masked",
            or_(_first(x, and_(y, c)), _second(x, and_(-y, c))),
            _rotate(x, x, y),
            when=(c == bits(x) - 1, _is_register),
        ),
    ]

_in_range = ult(c, width), ult(d, width)
_SHIFTS = [
    rule("shl-by-zero", shl(x, 0), x),
    rule("lshr-by-zero", lshr(x, 0), x),
    rule("ashr-by-zero", ashr(x, 0), x),
    rule("shl-zero", shl(0, x), 0),
    rule("lshr-zero", lshr(0, x), 0),
    rule("ashr-zero", ashr(0, x), 0),
    rule("shl-twice", shl(shl(x, c), d), shl(x, c + d), when=(*_in_range, ult(c + d, width))),
    rule("lshr-twice", lshr(lshr(x, c), d), lshr(x, c + d), when=(*_in_range, ult(c + d, width))),
    rule("ashr-twice", ashr(ashr(x, c), d), ashr(x, umin(c + d, width - 1)), when=_in_range),
    rule("shl-all-out", shl(shl(x, c), d), 0, when=(*_in_range, uge(c + d, width))),
    rule("lshr-all-out", lshr(lshr(x, c), d), 0, when=(*_in_range, uge(c + d, width))),
    rule("shl-product", shl(single_use(mul(x, c)), d), mul(x, c << d)),
    rule("exact-ashr-and-back", shl(exact(ashr(x, c)), c), x),
    rule("exact-lshr-and-back", shl(exact(lshr(x, c)), c), x),
    rule("lshr-and-back", shl(lshr(x, c), c), and_(x, ones << c)),
    rule(
        "lshr-mask-and-back",
        shl(single_use(and_(lshr(x, c), d)), c),
        and_(x, d << c),
        when=ult(c, width),
    ),
    rule("ashr-and-back", shl(ashr(x, c), c), and_(x, ones << c)),
    rule("shl-and-back", lshr(shl(x, c), c), and_(x, ones >> c)),
]

RULES = [*_LOGIC, *_ROTATIONS, *_SHIFTS]
