"""Integers of any width, as limbs of the widths that CPUs have.

An integer of up to 64 bits is one limb of the next such width; a wider one is limbs of 64 bits,
the lowest first. Bits beyond the integer's own width are always zero.
"""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from ....analysis.terms import Term
from ....dialects.interfaces import Operator as Op

LEGAL_WIDTHS = (1, 8, 16, 32, 64)
Limbs = Sequence[Term]

_UNSIGNED = {Op.SLT: Op.ULT, Op.SLE: Op.ULE, Op.SGT: Op.UGT, Op.SGE: Op.UGE}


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


def binary(operator: Op, a: Limbs, b: Limbs, width: int) -> Limbs:
    """A comparison, a shift, a bitwise operator, a sum, a difference or a product."""
    match operator:
        case Op.AND | Op.OR | Op.XOR:
            return [x.apply(operator, y) for x, y in zip(a, b, strict=True)]
        case Op.ADD | Op.SUB:
            return cleared(_add(a, b, subtract=operator is Op.SUB), width)
        case Op.MUL:
            return cleared(_multiply(a, b), width)
        case Op.LSHR:
            return _shift(operator, a, b[0])
        case Op.SHL:
            return cleared(_shift(operator, a, b[0]), width)
        case Op.ASHR:
            return cleared(_shift(operator, sign_filled(a, width), b[0]), width)
        case _:
            return [compare(operator, a, b, width)]


def _add(a: Limbs, b: Limbs, subtract: bool = False) -> Limbs:
    def step(x: Term, y: Term) -> tuple[Term, Term]:
        total = x - y if subtract else x + y
        return total, (x.test(Op.ULT, y) if subtract else total.test(Op.ULT, x)).resize(x.width)

    result: list[Term] = []
    carry = a[0].like(0)
    for x, y in zip(a, b, strict=True):
        total, first = step(x, y)
        total, second = step(total, carry)
        result.append(total)
        carry = first | second
    return result


def _multiply(a: Limbs, b: Limbs) -> Limbs:
    zero, count = a[0].like(0), len(a)
    total: Limbs = [zero] * count
    for at, x in enumerate(a):
        row = b[: count - at]
        lows = [x * y for y in row]
        highs = [x.apply(Op.UMULH, y) for y in row[:-1]]
        total = [*total[:at], *_add(total[at:], lows)] if at else lows
        if highs:
            total = [*total[: at + 1], *_add(total[at + 1 :], highs)]
    return total


def _shift(operator: Op, limbs: Limbs, amount: Term) -> Limbs:
    """For `ASHR`, the limbs must be sign-filled."""
    if len(limbs) == 1:
        return [limbs[0].apply(operator, amount)]
    to_left = operator is Op.SHL
    fill = limbs[-1].ashr(63) if operator is Op.ASHR else amount.like(0)
    moved = list(reversed(limbs) if to_left else limbs)  # Limbs move toward index 0.
    for step in (1 << bit for bit in range((len(limbs) - 1).bit_length())):
        is_set = (amount & (64 * step)) != 0
        further = moved[step:] + [fill] * step
        moved = [is_set.choose(new, old) for new, old in zip(further, moved, strict=True)]
    bits = amount & 63 if amount.known is None else amount.like(amount.known & 63)

    def joined(limb: Term, next_limb: Term) -> Term:
        if bits.known == 0:
            return limb
        first, rest = (0, 64 - bits.known) if bits.known else (1, bits ^ 63)
        if to_left:
            return (limb << bits) | ((next_limb >> first) >> rest)
        return (limb >> bits) | ((next_limb << first) << rest)

    result = [*map(joined, moved, moved[1:]), moved[-1].apply(operator, bits)]
    return result[::-1] if to_left else result


def compare(predicate: Op, a: Limbs, b: Limbs, width: int) -> Term:
    if predicate in _UNSIGNED:
        a, b = sign_filled(a, width), sign_filled(b, width)
    if len(a) == 1:
        return a[0].test(predicate, b[0])
    if predicate in (Op.EQ, Op.NE):
        return reduce(or_, (x ^ y for x, y in zip(a, b, strict=True))).test(predicate, 0)
    unsigned = _UNSIGNED.get(predicate, predicate)
    result = a[0].test(unsigned, b[0])
    for at in range(1, len(a)):
        here = a[at].test(predicate if at == len(a) - 1 else unsigned, b[at])
        result = (a[at] == b[at]).choose(result, here)
    return result
