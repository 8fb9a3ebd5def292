"""What the integer instructions of AArch64 give, from the fields after their result.

Those that read the flags or memory have no meaning here.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...analysis.terms import Term
from ...dialects.a64 import A64Opcode
from ...dialects.interfaces import Operator as Op


def _count(amount: Term) -> Term:
    return amount & amount.width - 1


def _rotated(a: Term, amount: Term) -> Term:
    return a >> _count(amount) | a << _count(-amount)


def _low(a: Term, count: Term) -> Term:
    return a & a.like(-1) >> _count(-count)


def _signed_low(a: Term, count: Term) -> Term:
    return (a << _count(-count)).ashr(_count(-count))


def _product(a: Term, b: Term, is_signed: bool) -> Term:
    return a.low(32).resize(64, is_signed) * b.low(32).resize(64, is_signed)


_OPERATIONS: dict[str, Callable[..., Term]] = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "and": lambda a, b: a & b,
    "orr": lambda a, b: a | b,
    "eor": lambda a, b: a ^ b,
    "bic": lambda a, b: a & ~b,
    "orn": lambda a, b: a | ~b,
    "eon": lambda a, b: a ^ ~b,
    "lsl": lambda a, b: a << _count(b),
    "lsr": lambda a, b: a >> _count(b),
    "asr": lambda a, b: a.ashr(_count(b)),
    "ror": _rotated,
    "extr": lambda a, b, at: b >> _count(at) | a << 1 << _count(~at),
    "ubfx": lambda a, at, count: _low(a >> _count(at), count),
    "sbfx": lambda a, at, count: _signed_low(a >> _count(at), count),
    "ubfiz": lambda a, at, count: _low(a, count) << _count(at),
    "sbfiz": lambda a, at, count: _signed_low(a, count) << _count(at),
    "bfi": lambda a, b, at, count: a ^ _low(a >> _count(at) ^ b, count) << _count(at),
    "mul": lambda a, b: a * b,
    "mneg": lambda a, b: -(a * b),
    "madd": lambda a, b, c: c + a * b,
    "msub": lambda a, b, c: c - a * b,
    "smaddl": lambda a, b, c: c + _product(a, b, is_signed=True),
    "umaddl": lambda a, b, c: c + _product(a, b, is_signed=False),
    "smsubl": lambda a, b, c: c - _product(a, b, is_signed=True),
    "umsubl": lambda a, b, c: c - _product(a, b, is_signed=False),
}
_EXTENDED_BITS = {"b": 8, "h": 16, "w": 32}


class Outcome(NamedTuple):
    result: Term
    limits: list[Term]
    """What must hold of its shifts and bit fields."""


def has_meaning(opcode: object) -> bool:
    is_general = isinstance(opcode, A64Opcode) and opcode.kinds[:1] in (("w",), ("x",))
    return is_general and opcode.mnemonic in _OPERATIONS  # pyright: ignore[reportAttributeAccessIssue]


def outcome_of(opcode: A64Opcode, fields: Sequence[Term], modifier: str | None) -> Outcome:
    """`fields` have 64 bits. With a `modifier`, the last is its amount."""
    limits: list[Term] = []
    operands = [each if opcode.bits == 64 else each.low(32) for each in fields]
    if modifier is not None:
        amount, last = operands.pop(), operands.pop()
        limits.append(_is_below(fields[-1], opcode.bits if modifier in _OPERATIONS else 5))
        if modifier not in _OPERATIONS:
            is_signed, bits = modifier[0] == "s", _EXTENDED_BITS[modifier[-1]]
            last, modifier = last.resize(bits).resize(opcode.bits, is_signed), "lsl"
        operands.append(_OPERATIONS[modifier](last, amount))
    if opcode.kinds[-2:] == ("bit", "count"):
        at, count = fields[-2:]
        limits += [_is_below(at, opcode.bits), _is_below(count - 1, opcode.bits - at)]
    elif opcode.kinds[-1] == "bit":
        limits.append(_is_below(fields[-1], opcode.bits))
    return Outcome(_OPERATIONS[opcode.mnemonic](*operands).resize(64), limits)


def _is_below(field: Term, limit: Term | int) -> Term:
    return field.test(Op.ULT, limit)
