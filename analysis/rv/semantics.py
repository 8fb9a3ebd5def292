"""What each RV64 instruction does to integer registers, as bit-vector terms.

This one model serves three ends: ranges and known bits are computed by running it on those
domains, the rules of `sextw-removal` are proved against it, and the validator hands it to z3.
The tests hold it to QEMU.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from operator import or_, xor
from typing import NamedTuple

from ...dialects import rv
from ...dialects.interfaces import Operator as Op
from ..terms import Term

A, B, C, D, E = (Term(64, index=index) for index in range(5))
"""The sources, registers and immediates alike, in LLVM's order."""
OUTSIDE = Term(64, index=-1)
"""What memory, a float or a vector supplies. It is the last of the inputs."""

ZERO = A.like(0)


class Meaning(NamedTuple):
    result: Term | None
    seen: tuple[Term, ...] = ()
    """What memory, the float unit or control flow learns of the integer sources."""


def _word(operation: Callable[..., Term], *sources: Term) -> Term:
    return operation(*(source.low(32) for source in sources)).sext()


def _unsigned_word(a: Term) -> Term:
    return a.low(32).zext()


def _amount(b: Term) -> Term:
    return b & (b.width - 1)


def _bit(b: Term) -> Term:
    return b.like(1) << _amount(b)


def _rotate_right(a: Term, b: Term | int) -> Term:
    b = a.like(b)
    return a >> _amount(b) | a << _amount(a.like(0) - b)


def _high_product(a: Term, b: Term) -> Term:
    return (a * b).apply(Op.ASHR, 64).low(64)


def _carryless(shifted: Callable[[int], Term], bits: range) -> Term:
    return reduce(xor, ((B >> n).low(1).choose(shifted(n), ZERO) for n in bits))


def _reverse_bits_in_bytes(a: Term) -> Term:
    for distance, byte in ((1, 0x55), (2, 0x33), (4, 0x0F)):
        mask = byte * 0x0101_0101_0101_0101
        a = (a & mask) << distance | (a >> distance) & mask
    return a


def _sha256(first: int, second: int, third: Callable[[Term], Term]) -> Term:
    return _word(lambda a: _rotate_right(a, first) ^ _rotate_right(a, second) ^ third(a), A)


_WIDE = 130
"""Holds any product of two registers as a signed number, so that its range is not lost."""

_EITHER_WIDTH: dict[str, Callable[[Term, Term], Term]] = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "sll": lambda a, b: a << _amount(b),
    "srl": lambda a, b: a >> _amount(b),
    "sra": lambda a, b: a.apply(Op.ASHR, _amount(b)),
    "ror": _rotate_right,
    "rol": lambda a, b: _rotate_right(a, a.like(0) - b),
    "div": lambda a, b: b.test(Op.EQ, 0).choose(a.like(-1), a.apply(Op.SDIV, b)),
    "divu": lambda a, b: b.test(Op.EQ, 0).choose(a.like(-1), a.apply(Op.UDIV, b)),
    "rem": lambda a, b: b.test(Op.EQ, 0).choose(a, a.apply(Op.SREM, b)),
    "remu": lambda a, b: b.test(Op.EQ, 0).choose(a, a.apply(Op.UREM, b)),
    "clz": lambda a, _: a.apply(Op.CTLZ),
    "ctz": lambda a, _: a.apply(Op.CTTZ),
    "cpop": lambda a, _: a.apply(Op.CTPOP),
}

CONDITIONS = {
    "beq": Op.EQ,
    "bne": Op.NE,
    "blt": Op.SLT,
    "bge": Op.SGE,
    "bltu": Op.ULT,
    "bgeu": Op.UGE,
}
"""When each branch is taken. A conditional move numbers its conditions in this order."""

_MOVE_CONDITION = reduce(
    or_, (C.test(Op.EQ, n) & A.test(test, B) for n, test in enumerate(CONDITIONS.values()))
)

_COMPUTED: dict[str, Term] = {
    **{name: operation(A, B) for name, operation in _EITHER_WIDTH.items()},
    **{f"{name}w": _word(operation, A, B) for name, operation in _EITHER_WIDTH.items()},
    "copy": A,
    "li": A,
    "lui": (A << 12).low(32).sext(),
    "and": A & B,
    "or": A | B,
    "xor": A ^ B,
    "andn": A & ~B,
    "orn": A | ~B,
    "xnor": ~(A ^ B),
    "slt": A.test(Op.SLT, B).zext(),
    "sltu": A.test(Op.ULT, B).zext(),
    "mulh": _high_product(A.sext(_WIDE), B.sext(_WIDE)),
    "mulhsu": _high_product(A.sext(_WIDE), B.zext(_WIDE)),
    "mulhu": _high_product(A.zext(_WIDE), B.zext(_WIDE)),
    "min": A.apply(Op.SMIN, B),
    "max": A.apply(Op.SMAX, B),
    "minu": A.apply(Op.UMIN, B),
    "maxu": A.apply(Op.UMAX, B),
    "add_uw": _unsigned_word(A) + B,
    **{f"sh{n}add": (A << n) + B for n in (1, 2, 3)},
    **{f"sh{n}add_uw": (_unsigned_word(A) << n) + B for n in (1, 2, 3)},
    "slli_uw": _unsigned_word(A) << _amount(B),
    "sext_b": A.low(8).sext(),
    "sext_h": A.low(16).sext(),
    "zext_h": A.low(16).zext(),
    "orc_b": reduce(
        or_, ((A & 255 << n).test(Op.EQ, 0).choose(ZERO, A.like(255 << n)) for n in range(0, 64, 8))
    ),
    "rev8": A.apply(Op.BSWAP),
    "brev8": _reverse_bits_in_bytes(A),
    "clmul": _carryless(lambda n: A << n, range(64)),
    "clmulh": _carryless(lambda n: A >> 64 - n, range(1, 64)),
    "clmulr": _carryless(lambda n: A >> 63 - n, range(64)),
    "bclr": A & ~_bit(B),
    "bset": A | _bit(B),
    "binv": A ^ _bit(B),
    "bext": A >> _amount(B) & 1,
    "czero_eqz": B.test(Op.EQ, 0).choose(ZERO, A),
    "czero_nez": B.test(Op.EQ, 0).choose(A, ZERO),
    "ccmov": _MOVE_CONDITION.choose(E, D),
    "ccmov_nox0": _MOVE_CONDITION.choose(E, D),
    "pack": _unsigned_word(A) | B << 32,
    "packh": A.low(8).zext() | B.low(8).zext() << 8,
    "packw": _word(lambda a, b: a & 0xFFFF | b << 16, A, B),
    "sha256sig0": _sha256(7, 18, lambda a: a >> 3),
    "sha256sig1": _sha256(17, 19, lambda a: a >> 10),
    "sha256sum0": _sha256(2, 13, lambda a: _rotate_right(a, 22)),
    "sha256sum1": _sha256(6, 11, lambda a: _rotate_right(a, 25)),
}
_WITH_IMMEDIATE = {
    **{f"{name}i": name for name in ("add", "and", "or", "xor", "slt", "sll", "srl", "sra")},
    **{f"{name}i": name for name in ("ror", "bclr", "bset", "binv", "bext")},
    **{f"{name}iw": f"{name}w" for name in ("add", "sll", "srl", "sra", "ror")},
    "sltiu": "sltu",
}

ACCESS_WIDTHS = {"b": 8, "h": 16, "w": 32, "d": 64}


def _signed(width: int) -> Term:
    return OUTSIDE if width == 64 else OUTSIDE.low(width).sext()


def _atomic(mnemonic: str) -> Meaning:
    operation, size, *_ = mnemonic.split(".")
    width = ACCESS_WIDTHS[size]
    if operation == "lr":
        return Meaning(_signed(width), (A,))
    return Meaning(_signed(width), (A if width == 64 else A.low(width), B))


_FLOAT_SIZES = "hsd"
_ELEMENT_SHIFT = B.like(64) - (B.like(1) << B.apply(Op.UMIN, 6))

MEANINGS: dict[str, Meaning] = {
    **{name: Meaning(term) for name, term in _COMPUTED.items()},
    **{name: Meaning(_COMPUTED[base]) for name, base in _WITH_IMMEDIATE.items()},
    **{name: Meaning(None, (A.test(test, B),)) for name, test in CONDITIONS.items()},
    **{f"l{size}": Meaning(_signed(width), (A + B,)) for size, width in ACCESS_WIDTHS.items()},
    **{f"l{s}u": Meaning(OUTSIDE.low(ACCESS_WIDTHS[s]).zext(), (A + B,)) for s in "bhw"},
    **{f"s{s}": Meaning(None, (A.low(ACCESS_WIDTHS[s]), B + C)) for s in "bhw"},
    "sd": Meaning(None, (A, B + C)),
    **{name.replace(".", "_"): _atomic(name) for name in rv.ATOMICS},
    **{
        f"{test}_{size}": Meaning(OUTSIDE.low(1).zext())
        for test in ("feq", "flt", "fle", "fltq", "fleq")
        for size in _FLOAT_SIZES
    },
    **{f"fcvt_{w}_{size}": Meaning(_signed(32)) for w in ("w", "wu") for size in _FLOAT_SIZES},
    **{f"fcvt_{s}_{w}": Meaning(None, (A.low(32),)) for w in ("w", "wu") for s in _FLOAT_SIZES},
    **{f"fclass_{size}": Meaning(OUTSIDE.low(10).zext()) for size in "sd"},
    "fcvtmod_w_d": Meaning(_signed(32)),
    "fmv_x_w": Meaning(_signed(32)),
    "fmv_x_h": Meaning(_signed(16)),
    "fmv_w_x": Meaning(None, (A.low(32),)),
    "fmv_h_x": Meaning(None, (A.low(16),)),
    "vmv_x_s": Meaning((OUTSIDE << _ELEMENT_SHIFT).apply(Op.ASHR, _ELEMENT_SHIFT)),
    # A vector has at most 65,536 elements. The sources hold a length, which counts in full.
    **{name.replace(".", "_"): Meaning(_signed(18), (B, C)) for name in rv.MASK_SCANS},
}
"""By the op's name without its dialect. Any other may read and define all 64 bits."""
