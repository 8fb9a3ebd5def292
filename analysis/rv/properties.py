"""How each instruction treats the upper word, as one table. The tests prove each row with z3.

A value is *extended* when its bits 63 to 31 are all equal. A row answers three questions, each a
function of `k`: the sources that are known constants, with None for the others.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ...dialects import rv

Known: TypeAlias = Sequence[int | None]
Extended: TypeAlias = Callable[[Known], tuple[int, ...] | None]
Reads: TypeAlias = Callable[[int, Known], int]


def fits_word(number: int) -> bool:
    return -(1 << 31) <= number < 1 << 31


def _if(*sources: int) -> Extended:
    return lambda k: sources


def _never(k: Known) -> None:
    return None


_ALWAYS, _FIRST, _BOTH = _if(), _if(0), _if(0, 1)


def _by_immediate(test: Callable[[int], bool], then: Extended, otherwise: Extended) -> Extended:
    return lambda k: (then if k[1] is not None and test(k[1]) else otherwise)(k)


def _sum_fits(k: Known) -> tuple[int, ...] | None:
    """A constant counts only while it is extended: narrowing may change any other."""
    base, addend = k
    if base == 0:
        return ()
    if base is None or addend is None:
        return (0,) if addend == 0 else None
    return (0,) if addend == 0 or (fits_word(base) and fits_word(base + addend)) else None


def _low(count: int) -> Reads:
    return lambda d, k: count


def _ask(d: int, k: Known) -> int:
    """The result's low bits depend on no higher bits of the source."""
    return d


def _whole_bytes(d: int, k: Known) -> int:
    return -(-d // 8) * 8


def _shifted(count: Callable[[int, int], int]) -> Reads:
    return lambda d, k: 64 if k[1] is None else min(max(count(d, k[1]), 0), 64)


def _masked(other: int, keeps: Callable[[int], int]) -> Reads:
    """Only the bits that the constant at `other` lets through are read.

    Of two constants only the second counts as the mask, or each would let the other change.
    """

    def reads(d: int, k: Known) -> int:
        number = None if other == 0 and k[1] is not None else k[other]
        mask = -1 if number is None else keeps(number)
        return d if mask < 0 else min(d, mask.bit_length())

    return reads


def _word_at_most(d: int, k: Known) -> int:
    return min(d, 32)


_ALL, _WORD, _AMOUNT = _low(64), _low(32), _low(6)


@dataclass(frozen=True)
class Row:
    extended: Extended = _never
    """The sources that make the result extended when they all are; None if nothing does."""
    reads: Sequence[Reads] = ()
    """For each source, how many low bits matter when `d` of the result do. The rest read 64."""
    narrow: str | None = None
    """An instruction with the same sources and the same low word, whose result is extended."""
    narrows: Callable[[Known], bool] = field(default=lambda k: True)


def _rows(names: str, row: Row) -> dict[str, Row]:
    return dict.fromkeys(names.split(), row)


def _immediate_is(test: Callable[[int], bool]) -> Callable[[Known], bool]:
    return lambda k: k[1] is not None and test(k[1])


_WORD_ATOMICS = " ".join(name.replace(".", "_") for name in rv.ATOMICS if ".w" in name)
_MASK_SCANS = " ".join(name.replace(".", "_") for name in rv.MASK_SCANS)

PROPERTIES: dict[str, Row] = {
    # Word instructions
    **_rows("addw subw mulw", Row(_ALWAYS, (_word_at_most, _word_at_most))),
    **_rows("divw divuw remw remuw sllw srlw sraw rolw rorw packw", Row(_ALWAYS, (_WORD, _WORD))),
    **_rows("srliw sraiw roriw clzw ctzw cpopw", Row(_ALWAYS, (_WORD,))),
    **_rows("sha256sig0 sha256sig1 sha256sum0 sha256sum1", Row(_ALWAYS, (_WORD,))),
    "addiw": Row(_ALWAYS, (_word_at_most,)),
    "slliw": Row(_ALWAYS, (_shifted(lambda d, n: min(d, 32) - n),)),
    # Small results
    **_rows("lw lh lhu lb lbu lui slt sltu slti sltiu clz ctz cpop", Row(_ALWAYS)),
    **_rows(f"{_WORD_ATOMICS} {_MASK_SCANS}", Row(_ALWAYS)),
    **_rows("sext_h zext_h", Row(_ALWAYS, (lambda d, k: min(d, 16),))),
    "sext_b": Row(_ALWAYS, (lambda d, k: min(d, 8),)),
    "packh": Row(_ALWAYS, (_low(8), _low(8))),
    "bext": Row(_ALWAYS, (_ALL, _AMOUNT)),
    "bexti": Row(_ALWAYS, (_shifted(lambda d, n: n + 1),)),
    "li": Row(lambda k: () if k[0] is not None and fits_word(k[0]) else None),
    "vmv_x_s": Row(_by_immediate(lambda log2: 0 <= log2 <= 5, _ALWAYS, _never)),
    # Floats
    **_rows("feq_h feq_s feq_d flt_h flt_s flt_d fle_h fle_s fle_d", Row(_ALWAYS)),
    **_rows("fltq_h fltq_s fltq_d fleq_h fleq_s fleq_d fclass_s fclass_d", Row(_ALWAYS)),
    **_rows("fcvt_w_h fcvt_w_s fcvt_w_d fcvt_wu_h fcvt_wu_s fcvt_wu_d", Row(_ALWAYS)),
    **_rows("fcvtmod_w_d fmv_x_w fmv_x_h", Row(_ALWAYS)),
    **_rows("fcvt_h_w fcvt_s_w fcvt_d_w fcvt_h_wu fcvt_s_wu fcvt_d_wu", Row(reads=(_WORD,))),
    "fmv_w_x": Row(reads=(_WORD,)),
    "fmv_h_x": Row(reads=(_low(16),)),
    # Memory
    "sb": Row(reads=(_low(8),)),
    "sh": Row(reads=(_low(16),)),
    "sw": Row(reads=(_WORD,)),
    **_rows("ld lwu", Row(narrow="lw")),
    # Arithmetic
    "add": Row(reads=(_ask, _ask), narrow="addw"),
    "sub": Row(reads=(_ask, _ask), narrow="subw"),
    "mul": Row(reads=(_ask, _ask), narrow="mulw"),
    "addi": Row(_sum_fits, (_ask,), narrow="addiw"),
    **_rows("sh1add sh2add sh3add clmul", Row(reads=(_ask, _ask))),
    **_rows("add_uw sh1add_uw sh2add_uw sh3add_uw", Row(reads=(_word_at_most, _ask))),
    "rem": Row(_FIRST),
    **_rows("remu min minu max maxu", Row(_BOTH)),
    # Logic
    "copy": Row(_FIRST, (_ask,)),
    "and": Row(_BOTH, (_masked(1, lambda n: n), _masked(0, lambda n: n))),
    **_rows("or xor andn orn xnor", Row(_BOTH, (_ask, _ask))),
    "andi": Row(_by_immediate(lambda n: n >= 0, _ALWAYS, _FIRST), (_masked(1, lambda n: n),)),
    "ori": Row(_by_immediate(lambda n: n < 0, _ALWAYS, _FIRST), (_masked(1, lambda n: ~n),)),
    "xori": Row(_FIRST, (_ask,)),
    **_rows("bclri binvi bseti", Row(_by_immediate(lambda n: n < 31, _FIRST, _never), (_ask,))),
    **_rows("brev8 orc_b", Row(reads=(_whole_bytes,))),
    **_rows("czero_eqz czero_nez", Row(_FIRST, (_ask,))),
    **_rows("ccmov ccmov_nox0", Row(_if(3, 4), (_ALL, _ALL, _ALL, _ask, _ask))),
    # Shifts
    "slli": Row(
        reads=(_shifted(lambda d, n: d - n),),
        narrow="slliw",
        narrows=_immediate_is(lambda n: n < 32),
    ),
    "slli_uw": Row(reads=(_WORD,)),
    "srli": Row(_by_immediate(lambda n: n > 32, _ALWAYS, _never), (_shifted(lambda d, n: d + n),)),
    "srai": Row(_by_immediate(lambda n: n >= 32, _ALWAYS, _FIRST), (_shifted(lambda d, n: d + n),)),
    **_rows("sll bset bclr binv", Row(reads=(_ask, _AMOUNT))),
    **_rows("sra srl rol ror", Row(reads=(_ALL, _AMOUNT))),
}
"""By the op's name without its dialect. Any other reads all bits, and may define any."""

UNKNOWN = Row()


class Substitute(NamedTuple):
    """A narrowing that LLVM lacks. Like `Row.narrow`, it keeps the low word."""

    narrow: str
    applies: Callable[[Known, int], bool]
    """Given also how many low bits of the result matter, which are all that it keeps."""


SUBSTITUTES: dict[str, Sequence[Substitute]] = {
    "srli": (
        Substitute("srai", lambda k, d: k[1] == 32),
        Substitute("srliw", lambda k, d: k[1] is not None and 0 < k[1] <= 32 - max(d, 1)),
    ),
    "add_uw": (Substitute("addw", lambda k, d: k[1] != 0),),
    "slli_uw": (Substitute("slliw", lambda k, d: k[1] is not None and k[1] < 32),),
}
