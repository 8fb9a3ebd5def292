"""The instructions of x86-64 on vectors, from SSE2 to AVX2 and FMA.

They are most of the table, so they are loaded only for code that has vectors.
"""

from __future__ import annotations

from typing import Any

from ..mach import Effect
from .instructions import COMPARES, FLOAT_ARITHMETIC, FUSED, SCALARS
from .opcode import Flags
from .rows import packed, reading, row

_BINARY, _UNARY = "=V, ^V, V", "=V, V"
_LANE_BITS = {"b": 8, "w": 16, "d": 32, "q": 64}

_COMMUTATIVE = {
    "paddb paddw paddd paddq": "adds each lane",
    "paddsb paddsw paddusb paddusw": "adds each lane, and saturates",
    "pmullw pmulld": "multiplies each lane",
    "pmulhw pmulhuw": "takes the upper half of each lane's product",
    "pmulhrsw": "takes the rounded upper half of twice each lane's product",
    "pmuldq pmuludq": "makes the 64-bit products of the even 32-bit lanes",
    "pmaddwd": "adds the products of neighbouring lanes",
    "pminsb pminsw pminsd pminub pminuw pminud": "takes the less of each lane",
    "pmaxsb pmaxsw pmaxsd pmaxub pmaxuw pmaxud": "takes the greater of each lane",
    "pavgb pavgw": "takes each lane's unsigned mean, rounded up",
    "psadbw": "adds the distances of each eight bytes",
    "pcmpeqb pcmpeqw pcmpeqd pcmpeqq": "makes a mask of the equal lanes",
}
_ORDERED = {
    "psubb psubw psubd psubq": "subtracts each lane",
    "psubsb psubsw psubusb psubusw": "subtracts each lane, and saturates",
    "pcmpgtb pcmpgtw pcmpgtd pcmpgtq": "makes a mask of the greater lanes",
    "pmaddubsw": "adds the products of neighbouring unsigned and signed bytes, and saturates",
    "psignb psignw psignd": "multiplies each lane by the sign of its second source's",
    "phaddw phaddd phaddsw haddps haddpd": "adds neighbouring lanes",
    "phsubw phsubd phsubsw hsubps hsubpd": "subtracts neighbouring lanes",
    "addsubps addsubpd": "subtracts the even lanes, and adds the odd ones",
    "packsswb packssdw packuswb packusdw": "narrows the lanes of both sources, and saturates",
    "punpcklbw punpcklwd punpckldq punpcklqdq": "interleaves the lower lanes of each 128 bits",
    "punpckhbw punpckhwd punpckhdq punpckhqdq": "interleaves the upper lanes of each 128 bits",
    "pshufb": "picks each byte from its own 128 bits, or zero",
}
_WITH_TWO_SOURCES = {
    "cmpps cmppd": "makes a mask of the lanes that meet a predicate",
    "blendps pblendw": "takes the marked lanes from its second source",
    "shufps": "picks two lanes of each source, in each 128 bits",
    "palignr": "shifts its second source right by bytes, with those of its first",
    "dpps": "makes a dot product in each 128 bits",
    "mpsadbw": "adds the distances of runs of four bytes",
}
_WITH_ONE_SOURCE = {
    "pshufd pshuflw pshufhw": "picks each of four lanes by two bits of the immediate",
    "roundps roundpd": "rounds each lane to a whole number",
}
_ON_EACH_LANE = {
    "pabsb pabsw pabsd": "takes each lane's magnitude",
    "sqrtps sqrtpd": "takes each lane's square root",
    "rcpps rsqrtps": "estimates each lane's reciprocal, or that of its square root",
    "cvtdq2ps": "converts each lane, a signed integer",
    "cvtps2dq cvttps2dq": "rounds or truncates each lane to a signed integer",
}


def _each(table: dict[str, str], operands: str, **columns: Any) -> None:
    for mnemonics, summary in table.items():
        for mnemonic in mnemonics.split():
            packed(mnemonic, operands, summary, **columns)


def _arithmetic() -> None:
    _each(_COMMUTATIVE, _BINARY, commutes=True)
    _each(_ORDERED, _BINARY)
    _each(_WITH_TWO_SOURCES, f"{_BINARY}, i8", shape="rri")
    _each(_WITH_ONE_SOURCE, f"{_UNARY}, i8", shape="ri")
    _each(_ON_EACH_LANE, _UNARY)
    for kind in ("ps", "pd"):
        for name, (summary, commutes) in FLOAT_ARITHMETIC.items():
            packed(f"{name}{kind}", _BINARY, f"{summary}, in each lane", commutes=commutes)
        for name, summary in FUSED.items():
            packed(f"{name}{kind}", "=V, ^V, V, V", summary, shape="rrr")
    packed("ptest", "V, V", "sets flags by `and` and `andn`", shrink=None, **COMPARES)
    row("phminposuwrr", "phminposuw =x, x", "finds the least lane, and its number")
    row("dppdrri", "dppd =x, ^x, x, i8", "makes a dot product")


def _shifts() -> None:
    shifts = {
        "psllw pslld psllq": "shifts each lane left",
        "psrlw psrld psrlq": "shifts each lane right, with zeros",
        "psraw psrad": "shifts each lane right, with the sign",
    }
    _each(shifts, "=V, ^V, i8", shape="ri")
    _each(shifts, "=V, ^V, x", shrink=None)
    _each({"pslldq psrldq": "shifts each 128 bits by bytes"}, "=V, ^V, i8", shape="ri")
    by_lane = "vpsllvd vpsllvq vpsrlvd vpsrlvq vpsravd"
    _each({by_lane: "shifts each lane by its own count"}, "=V, V, V")


def _conversions() -> None:
    for letters in ("bw", "bd", "bq", "wd", "wq", "dq"):
        shrink = _LANE_BITS[letters[1]] // _LANE_BITS[letters[0]]
        packed(f"pmovsx{letters}", "=V, x", "extends the lower lanes' signs", shrink=shrink)
        packed(f"pmovzx{letters}", "=V, x", "extends the lower lanes with zeros", shrink=shrink)
    _each({"cvtdq2pd cvtps2pd vcvtph2ps": "widens the lower lanes"}, "=V, x", shrink=2)
    _each({"cvtpd2ps cvtpd2dq cvttpd2dq": "narrows each lane"}, "=x, V", shrink=None)
    packed("vcvtps2ph", "=x, V, i8", "narrows each lane to 16 bits", shape="ri")


def _lanes() -> None:
    for letter, bits in _LANE_BITS.items():
        register = f"r{max(bits, 32)}"
        row(f"pextr{letter}ri", f"pextr{letter} ={register}, x, i8", "takes one lane")
        row(f"pinsr{letter}rri", f"pinsr{letter} =x, ^x, {register}, i8", "replaces one lane")
        name, summary = f"vpbroadcast{letter}", "puts one lane in all"
        packed(name, "=V, x", summary, shrink=None)
        for mark, vector in (("", "x"), ("y", "y")):
            reading(f"{name}{mark}rm", f"{name} ={vector}, m{bits}", summary)
    # On some CPUs only these two are mere loads.
    for kind, bits in SCALARS.items():
        reading(
            f"vbroadcast{kind}yrm", f"vbroadcast{kind} =y, m{bits}", "puts a float in all lanes"
        )
    row("insertpsrri", "insertps =x, ^x, x, i8", "replaces the lane that bits 4 and 5 number")
    gathering = {"pmovmskb movmskps movmskpd": "gathers the top bit of each lane"}
    _each(gathering, "=r32, V", shrink=None)
    blends = "vpblendvb vblendvps vblendvpd"
    summary = "takes the lanes that its last source marks from its second"
    _each({blends: summary}, "=V, V, V, V", shape="rrr", shrink=None)
    _each({"vpermilps vpermilpd": "picks each lane from its own 128 bits"}, "=V, V, V")
    row("vextractf128yri", "vextractf128 =x, y, i8", "takes one half")
    row("vinsertf128yrri", "vinsertf128 =y, y, x, i8", "replaces one half")
    row("vperm2f128yrri", "vperm2f128 =y, y, y, i8", "picks each half from either source")
    row("vpermqyri", "vpermq =y, y, i8", "picks each lane by two bits of the immediate")
    row("vpermdyrr", "vpermd =y, y, y", "picks lanes of its second source by those of its first")


def _memory() -> None:
    row("movupsrk", "movups =x, k128", "makes a constant from its bits")
    row("vmovupsyrk", "vmovups =y, k256", "makes a constant from its bits")
    for name in ("vmaskmovps", "vmaskmovpd"):
        for mark, v, m in (("", "x", "m128"), ("y", "y", "m256")):
            summary = "loads the marked lanes, and clears the others"
            reading(f"{name}{mark}rm", f"{name} ={v}, {v}, {m}", summary)
            summary = "stores the lanes that its first register marks"
            row(f"{name}{mark}mrr", f"{name} {m}, {v}, {v}", summary, effect=Effect.WRITE)


def _for_intrinsics() -> None:
    """On scalars, but only C's intrinsics ask for them."""
    ordered: dict[str, Any] = {"effect": Effect.UNKNOWN}
    for kind in SCALARS:
        for bits in (32, 64):
            row(f"cvt{kind}2si{bits}rr", f"cvt{kind}2si =r{bits}, x", "rounds to a signed integer")
    for name in ("rcpss", "rsqrtss"):
        row(f"{name}rr", f"{name} =x, ^x, same", "estimates the lowest lane's reciprocal")
    for bits in (32, 64):
        operands = f"=r{bits}, r{bits}, r{bits}"
        row(f"pdep{bits}rr", f"pdep {operands}", "spreads low bits over the places of a mask")
        row(f"pext{bits}rr", f"pext {operands}", "gathers the bits at the places of a mask")
        row(f"bextr{bits}rr", f"bextr {operands}", "takes a field", status=Flags.CLOBBERS)
    for bits in _LANE_BITS.values():
        total = f"r{max(bits, 32)}"
        row(f"crc32_{bits}rr", f"crc32 ={total}, ^{total}, r{bits}", "goes on with a CRC-32C")
    for name in ("sfence", "lfence", "mfence"):
        row(name, name, "orders accesses", **ordered)
    row("pause", "pause", "says that this loop is a wait", **ordered)
    row("clflushm", "clflush m8", "evicts a line from the caches", **ordered)
    row("ldmxcsrm", "ldmxcsr m32", "loads SSE's control register", **ordered)
    row("stmxcsrm", "stmxcsr m32", "stores SSE's control register", **ordered)


_arithmetic()
_shifts()
_conversions()
_lanes()
_memory()
_for_intrinsics()
