"""Integers of any width, as limbs of the widths that CPUs have.

An integer of up to 64 bits is one limb of the next such width; a wider one is limbs of 64 bits,
the lowest first. Bits beyond the integer's own width are always zero.
"""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from ....dialects.ext import Intrinsic
from ....dialects.interfaces import Operator
from ..terms import Term

LEGAL_WIDTHS = (1, 8, 16, 32, 64)
Limbs = Sequence[Term]

_UNSIGNED = {"slt": "ult", "sle": "ule", "sgt": "ugt", "sge": "uge"}


def limb_widths(width: int) -> list[int]:
    if width > 64:
        return [64] * -(-width // 64)
    return [next(legal for legal in LEGAL_WIDTHS if legal >= width)]


def _spare(limbs: Limbs, width: int) -> int:
    return len(limbs) * limbs[0].width - width


def cleared(limbs: Limbs, width: int) -> Limbs:
    """With zeros beyond `width`."""
    spare, top = _spare(limbs, width), limbs[-1]
    return [*limbs[:-1], top & ((1 << (top.width - spare)) - 1)] if spare else limbs


def sign_filled(limbs: Limbs, width: int) -> Limbs:
    """With copies of the sign beyond `width`."""
    spare = _spare(limbs, width)
    return [*limbs[:-1], (limbs[-1] << spare).ashr(spare)]


def resize(limbs: Limbs, width: int, new_width: int, signed: bool) -> Limbs:
    widths = limb_widths(new_width)
    signed = signed and new_width > width
    if signed:
        limbs = sign_filled(limbs, width)
    kept = [limb.resize(widths[0], signed) for limb in limbs[: len(widths)]]
    if missing := len(widths) - len(kept):
        kept += [kept[-1].ashr(63) if signed else kept[-1].like(0)] * missing
    return cleared(kept, new_width) if signed or new_width < width else kept


def add(a: Limbs, b: Limbs, subtract: bool = False) -> Limbs:
    def step(x: Term, y: Term, is_last: bool) -> tuple[Term, Term]:
        total = x - y if subtract else x + y
        if is_last or y.known == 0:
            return total, x.like(0)
        return total, (x.compare("ult", y) if subtract else total.compare("ult", x)).resize(x.width)

    result: list[Term] = []
    carry = a[0].like(0)
    for x, y in zip(a, b, strict=True):
        is_last = len(result) == len(a) - 1
        total, first = step(x, y, is_last)
        total, second = step(total, carry, is_last)
        result.append(total)
        carry = first | second
    return result


def multiply(a: Limbs, b: Limbs) -> Limbs:
    zero, count = a[0].like(0), len(a)
    total: Limbs = [zero] * count
    for at, x in enumerate(a):
        row = b[: count - at]
        lows = [x * y for y in row]
        highs = [zero if 0 in (x.known, y.known) else x.call(Intrinsic.UMULH, y) for y in row[:-1]]
        total = [*total[:at], *add(total[at:], lows)] if at else lows
        if highs:
            total = [*total[: at + 1], *add(total[at + 1 :], highs)]
    return total


def shift(operator: Operator, limbs: Limbs, amount: Term) -> Limbs:
    """For `ASHR`, the limbs must be sign-filled."""
    if len(limbs) == 1:
        return [limbs[0].apply(operator, amount)]
    to_left = operator is Operator.SHL
    fill = limbs[-1].ashr(63) if operator is Operator.ASHR else amount.like(0)
    moved = list(reversed(limbs) if to_left else limbs)  # Limbs move toward index 0.
    for step in (1 << bit for bit in range((len(limbs) - 1).bit_length())):
        is_set = (amount & (64 * step)).compare("ne", 0)
        further = moved[step:] + [fill] * step
        moved = [is_set.select(new, old) for new, old in zip(further, moved, strict=True)]
    bits = amount & 63

    def joined(limb: Term, next_limb: Term) -> Term:
        if bits.known == 0:
            return limb
        first, rest = (0, 64 - bits.known) if bits.known else (1, bits ^ 63)
        if to_left:
            return (limb << bits) | ((next_limb >> first) >> rest)
        return (limb >> bits) | ((next_limb << first) << rest)

    result = [*map(joined, moved, moved[1:]), moved[-1].apply(operator, bits)]
    return result[::-1] if to_left else result


def compare(predicate: str, a: Limbs, b: Limbs, width: int) -> Term:
    if predicate in _UNSIGNED:
        a, b = sign_filled(a, width), sign_filled(b, width)
    if len(a) == 1:
        return a[0].compare(predicate, b[0])
    if predicate in ("eq", "ne"):
        return reduce(or_, (x ^ y for x, y in zip(a, b, strict=True))).compare(predicate, 0)
    unsigned = _UNSIGNED.get(predicate, predicate)
    result = a[0].compare(unsigned, b[0])
    for at in range(1, len(a)):
        here = a[at].compare(predicate if at == len(a) - 1 else unsigned, b[at])
        result = a[at].compare("eq", b[at]).select(result, here)
    return result
