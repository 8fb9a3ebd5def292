"""The Advanced SIMD instructions. A vector of fewer than 128 bits is the low part of a register.

In a summary, a, b and c are the source registers. A table of rows has one for each mnemonic.
"""

from typing import Any, NamedTuple

from ..mach import Effect, Instr
from .arrangements import ARRANGEMENTS, arranged
from .opcode import row

_ANY = tuple(ARRANGEMENTS)
_BYTES = ("8b", "16b")
_TO_16 = (*_BYTES, "4h", "8h")
_TO_32 = (*_TO_16, "2s", "4s")
_FLOATS = ("2s", "4s", "2d")
_NARROW = ("16b", "8h", "4s")
_TIED: dict[str, Any] = {"ties": {1: 0}}


def _rows(
    signature: str, arrangements: tuple[str, ...], summaries: dict[str, str], **columns: Any
) -> dict[str, type[Instr]]:
    return {
        name: arranged(f"{name}_v", signature, arrangements, summary, **columns)
        for name, summary in summaries.items()
    }


def _by_sign(**summaries: str) -> dict[str, str]:
    return {
        f"{sign}{name}": f"{summary}, {word}."
        for name, summary in summaries.items()
        for sign, word in (("s", "signed"), ("u", "unsigned"))
    }


# On all 128 bits, whatever the lanes

_BITWISE, _THREE = "v16b = v16b, v16b", "v16b = v16b, v16b, v16b"
MOV_V = row("mov_v", "v16b = v16b", "Copies a float register.")
MVN_V = row("mvn_v", "v16b = v16b", "Inverts.")
AND_V = row("and_v", _BITWISE, "And.")
ORR_V = row("orr_v", _BITWISE, "Or.")
EOR_V = row("eor_v", _BITWISE, "Exclusive or.")
BIC_V = row("bic_v", _BITWISE, "And with the second operand inverted.")
ORN_V = row("orn_v", _BITWISE, "Or with the second operand inverted.")
BSL_V = row(
    "bsl_v",
    _THREE,
    "The bits of b where a has ones, and of c elsewhere.",
    template="bsl {0}, {2}, {3}",
    **_TIED,
)
SELECT_V = row(
    "select_v", _THREE, "`bsl`, `bit` or `bif`, by the operand whose register the result gets."
)
TBL_V = row(
    "tbl_v",
    _BITWISE,
    "The bytes of a that b numbers, and 0 past its end.",
    template="tbl {0}, {{{1}}}, {2}",
)
TBX_V = row(
    "tbx_v",
    _THREE,
    "The bytes of b that c numbers, and those of a past its end.",
    template="tbx {0}, {{{2}}}, {3}",
    **_TIED,
)
CONSTANT_V = row(
    "constant_v", "v4s = imm", "Loads a constant into each word. It may use `x16`.", bits=32
)
CONSTANT_2D = row("constant_2d", "v2d = imm", "Loads a constant into each half. It may use `x16`.")

# Lanes of one width

_UNARY, _BINARY, _ACCUMULATING = "v = v", "v = v, v", "v = v, v, v"
_ROUNDINGS = {
    "frintm": "Rounds down.",
    "frintp": "Rounds up.",
    "frintz": "Rounds toward zero.",
    "frinta": "Rounds to the nearest integer, a half away from zero.",
    "frintx": "Rounds by the current mode.",
}
_COMPARISONS = {"eq": "equal", "gt": "greater", "ge": "greater or equal"}
_WITH_ZERO = _COMPARISONS | {"lt": "less", "le": "less or equal"}
_FLOAT_JOINS = {
    "fadd": "The sum",
    "fminnm": "The least that is a number",
    "fmaxnm": "The greatest that is a number",
    "fmin": "The least, or a NaN",
    "fmax": "The greatest, or a NaN",
}
_EXTREMES = {"min": "The least", "max": "The greatest"}

LANEWISE = {
    **_rows(_UNARY, _ANY, {"abs": "The magnitude.", "neg": "Negates."}),
    **_rows(_UNARY, _TO_32, {"clz": "Counts leading zeros."}),
    **_rows(_UNARY, _BYTES, {"cnt": "Counts ones.", "rbit": "Reverses the bits."}, default="8b"),
    **_rows(
        _UNARY,
        _FLOATS,
        {"fneg": "Negates.", "fabs": "The magnitude.", "fsqrt": "The square root."}
        | _ROUNDINGS
        | _by_sign(cvtf="From integers to floats")
        | {"fcvtzs": "To signed integers.", "fcvtzu": "To unsigned integers."},
    ),
    **_rows(
        _BINARY,
        _ANY,
        {"add": "Adds.", "sub": "Subtracts."}
        | _by_sign(
            qadd="Adds and saturates",
            qsub="Subtracts and saturates",
            shl="Shifts left by the low byte of b, or right if that is negative",
            rshl="Shifts like `sshl`, and rounds",
            qshl="Shifts like `sshl`, and saturates",
            qrshl="Shifts like `sshl`, rounds and saturates",
        )
        | {f"cm{name}": f"Ones where {how}, signed." for name, how in _COMPARISONS.items()}
        | {"cmhi": "Ones where higher.", "cmhs": "Ones where higher or the same."}
        | {"cmtst": "Ones where a and b share a bit."},
    ),
    **_rows(
        _BINARY,
        _TO_32,
        {"mul": "Multiplies."}
        | _by_sign(
            **_EXTREMES,
            abd="The distance",
            hadd="The mean, rounded down",
            rhadd="The mean, rounded up",
        ),
    ),
    **_rows(_BINARY, _TO_32[2:], {"sqdmulh": "The high half of twice the product, saturated."}),
    **_rows(_BINARY, _TO_32[2:], {"sqrdmulh": "`sqdmulh`, rounded."}),
    **_rows(_BINARY, _BYTES, {"pmul": "The carry-less product."}),
    **_rows(_UNARY, _FLOATS, {"frecpe": "Estimates 1 / a.", "frsqrte": "Estimates 1 / √a."}),
    **_rows(_BINARY, _FLOATS, {"frecps": "2 - ab.", "frsqrts": "(3 - ab) / 2."}),
    **_rows(
        _BINARY,
        _FLOATS,
        {"fsub": "Subtracts.", "fmul": "Multiplies.", "fdiv": "Divides.", "fabd": "The distance."}
        | {name: f"{what}." for name, what in _FLOAT_JOINS.items()}
        | {f"fcm{name}": f"Ones where {how}." for name, how in _COMPARISONS.items()},
    ),
    **_rows(
        _ACCUMULATING,
        _TO_32,
        {"mla": "a + bc.", "mls": "a - bc."} | _by_sign(aba="a + the distance of b and c"),
        **_TIED,
    ),
    **_rows(
        _ACCUMULATING,
        _FLOATS,
        {"fmla": "a + bc, rounded once.", "fmls": "a - bc, rounded once."},
        **_TIED,
    ),
    **_rows("v = v, left", _ANY, {"shl": "Shifts left."}),
    **_rows("v = v, right", _ANY, _by_sign(shr="Shifts right", rshr="Shifts right and rounds")),
    **_rows(
        "v = v, v, right",
        _ANY,
        _by_sign(sra="a + b shifted right", rsra="a + b shifted right and rounded"),
        **_TIED,
    ),
}

AGAINST_ZERO = {
    f"{family}{name}": arranged(
        f"{family}{name}_zero",
        _UNARY,
        arrangements,
        f"Ones where {how}, against zero.",
        template=f"{family}{name} {{0}}, {{1}}, #{zero}",
    )
    for family, arrangements, zero in (("cm", _ANY, 0), ("fcm", _FLOATS, 0.0))
    for name, how in _WITH_ZERO.items()
}

WITH_BYTE = {
    name: arranged(
        f"{name}_byte",
        "v = v, byte, place",
        _TO_32[2:],
        f"`{name}` with a byte that is shifted left.",
        template=f"{name} {{0}}, {{1}}, lsl {{2}}",
        **_TIED,
    )
    for name in ("orr", "bic")
}

BY_ELEMENT = {
    name: arranged(
        f"{name}_element",
        f"v = {'v, v' if columns else 'v'}, element, lane",
        _FLOATS if name[0] == "f" else ("2s", "4s"),
        f"`{name}`, with one lane for its last factor.",
        **columns,
    )
    for names, columns in ((("mul", "fmul"), {}), (("mla", "mls", "fmla", "fmls"), _TIED))
    for name in names
}
"""Lanes of 16 bits could come only from the first 16 registers."""

# Lanes of two widths


class Halves(NamedTuple):
    """The forms of an instruction for each half of the register with the narrow lanes."""

    low: type[Instr]
    high: type[Instr]


def _halves(
    signature: str,
    summaries: dict[str, str],
    arrangements: tuple[str, ...] = _NARROW,
    **columns: Any,
) -> dict[str, Halves]:
    """`N` in the signature is the narrow half. The high form of a narrowing keeps the low half."""
    low, high, kept = signature.replace("N", "low"), signature.replace("N", "v"), columns
    if signature.startswith("N ="):
        high, kept = high.replace("=", "= v,"), _TIED
    return {
        name: Halves(
            arranged(f"{name}_v", low, arrangements, summary, **columns),
            arranged(f"{name}2_v", high, arrangements, f"`{name}` for the high half.", **kept),
        )
        for name, summary in summaries.items()
    }


_NARROWINGS = {
    "": "truncates",
    "sq": "saturates, signed",
    "uq": "saturates, unsigned",
}
_SHIFTING = {"shr": "Shifts right", "rshr": "Shifts right, rounds"}

TWO_WIDTHS = {
    **_halves("wide = N", _by_sign(xtl="Extends")),
    **_halves("wide = N, left", _by_sign(shll="Extends and shifts left")),
    **_halves(
        "wide = N, N",
        _by_sign(
            addl="The whole sum",
            subl="The whole difference",
            mull="The whole product",
            abdl="The whole distance",
        ),
    ),
    **_halves("wide = wide, N", _by_sign(addw="Adds b, extended", subw="Subtracts b, extended")),
    **_halves(
        "wide = wide, N, N",
        _by_sign(mlal="a + bc", mlsl="a - bc", abal="a + the distance of b and c"),
        **_TIED,
    ),
    **_halves("wide = N", {"fcvtl": "Widens singles."}, ("4s",)),
    **_halves("N = wide", {"fcvtn": "Narrows doubles."}, ("4s",)),
    **_halves(
        "N = wide",
        {f"{prefix}xtn": f"It {how}." for prefix, how in _NARROWINGS.items()}
        | {"sqxtun": "It saturates, from signed to unsigned."},
    ),
    **_halves(
        "N = wide, right",
        {
            f"{prefix}{name}n": f"{shifts} and {how}."
            for name, shifts in _SHIFTING.items()
            for prefix, how in _NARROWINGS.items()
        }
        | {
            f"sq{name}un": f"{shifts} and saturates, from signed to unsigned."
            for name, shifts in _SHIFTING.items()
        },
    ),
}

# Across lanes

PAIRWISE = {
    **_rows(_BINARY, _ANY, {"addp": "The sum of each pair in a, then in b."}),
    **_rows(
        _BINARY,
        _TO_32,
        _by_sign(**{f"{name}p": f"{what} of each pair" for name, what in _EXTREMES.items()}),
    ),
    **_rows(
        _BINARY,
        _FLOATS,
        {f"{name}p": f"{what}, of each pair." for name, what in _FLOAT_JOINS.items()},
    ),
    **_rows("pairs = v", _TO_32, _by_sign(addlp="The whole sum of each pair")),
    **_rows("pairs = pairs, v", _TO_32, _by_sign(adalp="a + the sum of each pair"), **_TIED),
}
ACROSS = {
    **_rows("scalar = v", (*_TO_16, "4s"), {"addv": "The sum of the lanes."}, default="8b"),
    **_rows(
        "scalar = v",
        (*_TO_16, "4s"),
        _by_sign(**{f"{name}v": f"{what} lane" for name, what in _EXTREMES.items()}),
    ),
    **_rows(
        "scalar = v",
        ("4s",),
        {f"{name}v": f"{what}." for name, what in _FLOAT_JOINS.items() if name != "fadd"},
    ),
}

# Moves

PERMUTATIONS = {
    **_rows(
        _BINARY,
        _ANY,
        {
            "zip1": "The low halves of a and b, by turns.",
            "zip2": "The high halves of a and b, by turns.",
            "uzp1": "The even lanes of a, then those of b.",
            "uzp2": "The odd lanes of a, then those of b.",
            "trn1": "The even lanes of a and b, by turns.",
            "trn2": "The odd lanes of a and b, by turns.",
        },
    ),
    **_rows("v = v, v, position", _BYTES, {"ext": "The bytes of a from here, then those of b."}),
    **_rows(_UNARY, _BYTES, {"rev16": "Reverses the lanes of each halfword."}),
    **_rows(_UNARY, _TO_16, {"rev32": "Reverses the lanes of each word."}),
    **_rows(_UNARY, _TO_32, {"rev64": "Reverses the lanes of each half."}),
}

DUP_W = arranged("dup_w", "v = general", _ANY, "Copies a general register to each lane.")
DUP_S = arranged(
    "dup_s", "v = element", _ANY, "Copies a float to each lane.", template="dup {0}, {1}[0]"
)
DUP_LANE = arranged("dup_lane", "v = element, lane", _ANY, "Copies one lane to each.")
LD1R = arranged(
    "ld1r",
    "v = x",
    _ANY,
    "Loads one value into each lane.",
    template="ld1r {{{0}}}, [{1}]",
    effect=Effect.READ,
    base_position=1,
)
LANE_W = arranged(
    "lane_w", "general = element, lane", _ANY, "A lane, zero-extended.", mnemonic="umov"
)
LANE_SIGNED = arranged(
    "lane_signed", "x = element, lane", _TO_32, "A lane, sign-extended.", mnemonic="smov"
)
LANE_S = arranged("lane_s", "scalar = element, lane", _ANY, "A lane as a float.", mnemonic="mov")
_INSERTS = {"mnemonic": "mov", **_TIED}
INS_W = arranged(
    "ins_w",
    "element = element, lane, general",
    _ANY,
    "Replaces a lane with an integer.",
    **_INSERTS,
)
INS_S = arranged(
    "ins_s",
    "element = element, lane, element",
    _ANY,
    "Replaces a lane with a float.",
    template="mov {0}, {1}[0]",
    **_TIED,
)
INS_LANE = arranged(
    "ins_lane",
    "element = element, lane, element, source_lane",
    _ANY,
    "Replaces a lane with one of b.",
    **_INSERTS,
)
