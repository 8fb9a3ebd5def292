"""What the instructions of BMI, BMI2 and LZCNT give, from the fields after their result."""

from collections.abc import Callable

from ...analysis.rv.semantics import A, B, Meaning
from ...analysis.terms import Term
from ...dialects.interfaces import Operator as Op


def _count(b: Term) -> Term:
    return b & b.width - 1


def _low_bits(a: Term, b: Term) -> Term:
    """The count is a byte, and one that is too large keeps everything."""
    is_inside = (b & 0xFF).test(Op.ULT, b.like(b.width))
    return is_inside.choose(a & ~(a.like(-1) << _count(b)), a)


_OPERATIONS: dict[str, Callable[[Term, Term], Term]] = {
    "andn*rr": lambda a, b: ~a & b,
    "blsr*r": lambda a, _: a & a - 1,
    "blsi*r": lambda a, _: a & -a,
    "blsmsk*r": lambda a, _: a ^ a - 1,
    "bzhi*rr": _low_bits,
    "tzcnt*r": lambda a, _: a.apply(Op.CTTZ),
    "lzcnt*r": lambda a, _: a.apply(Op.CTLZ),
    "shlx*rr": lambda a, b: a << _count(b),
    "shrx*rr": lambda a, b: a >> _count(b),
    "sarx*rr": lambda a, b: a.apply(Op.ASHR, _count(b)),
    "rorx*ri": lambda a, b: a >> _count(b) | a << _count(-b),
}

X86_MEANINGS = {
    f"lir.{name.replace('*', bits)}": Meaning(result)
    for name, operation in _OPERATIONS.items()
    for bits, result in (("64", operation(A, B)), ("32", operation(A.low(32), B.low(32)).zext()))
}
"""By an op's name."""
