"""Those of LLVM's `llvm.x86.*` intrinsics that stay `ext.target` ops until they are selected.

A signature has a letter for the result, and after `=` one for each argument:

| Letter | Type |
|---|---|
| `b`, `w`, `d`, `q`, `s`, `f` | A full register of `i8` to `i64`, `f32` or `f64` |
| The same in capitals | One of 128 bits |
| `1`, `2`, `4`, `8`, `p` | An integer of so many bytes, or a pointer |
"""

import re
from dataclasses import dataclass

from xdsl.dialects.builtin import f32, f64, i8, i16, i32, i64
from xdsl.ir import Attribute

from . import build
from .lanes import lane_bits, vector_type

_TABLE = {
    "s=s": "sse.{rcp,rsqrt}.{ss,ps} avx.{rcp,rsqrt}.ps.256",
    "s=ss": """sse.{min,max}.{ss,ps} sse3.{addsub,hadd,hsub}.ps
        avx.{min,max,addsub,hadd,hsub}.ps.256""",
    "f=ff": """sse2.{min,max}.{sd,pd} sse3.{addsub,hadd,hsub}.pd
        avx.{min,max,addsub,hadd,hsub}.pd.256""",
    "s=ss1": "sse.cmp.{ss,ps} sse41.{dpps,insertps} avx.{cmp,dp}.ps.256",
    "f=ff1": "sse2.cmp.{sd,pd} sse41.dppd avx.cmp.pd.256",
    "s=s4": "sse41.round.ps avx.round.ps.256",
    "f=f4": "sse41.round.pd avx.round.pd.256",
    "s=ss4": "sse41.round.ss",
    "f=ff4": "sse41.round.sd",
    "s=sf": "sse2.cvtsd2ss",
    "4=s": "sse.{cvt,cvtt}ss2si sse.movmsk.ps avx.movmsk.ps.256",
    "4=f": "sse2.{cvt,cvtt}sd2si sse2.movmsk.pd avx.movmsk.pd.256",
    "8=s": "sse.{cvt,cvtt}ss2si64",
    "8=f": "sse2.{cvt,cvtt}sd2si64",
    "d=s": "sse2.{cvt,cvtt}ps2dq avx.{cvt,cvtt}.ps2dq.256",
    "D=f": "sse2.{cvt,cvtt}pd2dq avx.{cvt,cvtt}.pd2dq.256",
    "S=f": "sse2.cvtpd2ps avx.cvt.pd2.ps.256",
    "W=s4": "vcvtps2ph.{128,256}",
    "4=b": "sse2.pmovmskb.128 avx2.pmovmskb",
    "b=bb": "{sse2,avx2}.pavg.b ssse3.{pshuf,psign}.b.128 avx2.{pshuf,psign}.b",
    "w=ww": """{sse2,avx2}.{pavg,pmulh,pmulhu}.w ssse3.{phadd,phsub}.{w,sw}.128
        avx2.{phadd,phsub}.{w,sw} ssse3.{psign.w,pmul.hr.sw}.128 avx2.{psign.w,pmul.hr.sw}""",
    "d=dd": """ssse3.{phadd,phsub,psign}.d.128 avx2.{phadd,phsub,psign}.d avx2.permd
        avx2.{psllv,psrlv,psrav}.{d,d.256}""",
    "q=qq": "avx2.{psllv,psrlv}.{q,q.256}",
    "s=sd": "avx2.permps avx.vpermilvar.{ps,ps.256}",
    "f=fq": "avx.vpermilvar.{pd,pd.256}",
    "b=ww": "sse2.pack{ss,us}wb.128 avx2.pack{ss,us}wb",
    "w=dd": "sse2.packssdw.128 sse41.packusdw avx2.pack{ss,us}dw",
    "w=bb": "ssse3.pmadd.ub.sw.128 avx2.pmadd.ub.sw",
    "d=ww": "{sse2,avx2}.pmadd.wd",
    "q=bb": "{sse2,avx2}.psad.bw",
    "w=bb1": "{sse41,avx2}.mpsadbw",
    "w=w": "sse41.phminposuw",
    "w=wW": "{sse2,avx2}.{psll,psrl,psra}.w",
    "d=dD": "{sse2,avx2}.{psll,psrl,psra}.d",
    "q=qQ": "{sse2,avx2}.{psll,psrl}.q",
    "w=w4": "{sse2,avx2}.{pslli,psrli,psrai}.w",
    "d=d4": "{sse2,avx2}.{pslli,psrli,psrai}.d",
    "q=q4": "{sse2,avx2}.{pslli,psrli}.q",
    "4=qq": "sse41.ptest{z,c,nzc} avx.ptest{z,c,nzc}.256",
    "4=41": "sse42.crc32.32.8",
    "4=42": "sse42.crc32.32.16",
    "4=44": "sse42.crc32.32.32 bmi.{bextr,bzhi,pdep,pext}.32",
    "8=88": "sse42.crc32.64.64 bmi.{bextr,bzhi,pdep,pext}.64",
    "=": "sse.sfence sse2.{lfence,mfence,pause}",
    "=p": "sse.{ld,st}mxcsr sse2.clflush",
}
_LANES = {"b": i8, "w": i16, "d": i32, "q": i64, "s": f32, "f": f64}
_SCALARS = {"1": i8, "2": i16, "4": i32, "8": i64, "p": build.PTR}
_FEATURES = {"sse": "sse2", "sse41": "sse4.1", "sse42": "sse4.2", "vcvtps2ph": "f16c"}
"""Where a family's name is not that of its feature."""


def expanded(patterns: str) -> list[str]:
    """The full names for words in which, as in a shell, `{a,b}` is either."""
    while (found := re.search(r"([^\s{]*)\{(.*?)\}(\S*)", patterns)) is not None:
        words = (found[1] + each + found[3] for each in found[2].split(","))
        patterns = patterns.replace(found[0], " ".join(words), 1)
    return [f"x86.{each}" for each in patterns.split()]


@dataclass(frozen=True)
class X86Intrinsic:
    name: str
    signature: str

    @property
    def feature(self) -> str:
        _, family, *rest = self.name.split(".")
        if family == "bmi" and rest[0] != "bextr":
            return "bmi2"
        return _FEATURES.get(family, family)

    @property
    def mnemonic(self) -> str:
        """What is left of the name without its family, its width and its dots."""
        _, family, *words = self.name.split(".")
        return "".join(each for each in words if not each.isdigit()) or family

    @property
    def types(self) -> tuple[list[Attribute], Attribute | None]:
        """Of the arguments, and of any result."""
        has_both_widths = re.fullmatch(r"ps..v.", self.mnemonic)
        is_wide = self.name.endswith(".256") or (self.feature == "avx2" and not has_both_widths)

        def type_of(letter: str) -> Attribute:
            if (lane := _LANES.get(letter.lower())) is None:
                return _SCALARS[letter]
            bits = 256 if is_wide and letter.islower() else 128
            return vector_type(lane, bits // lane_bits(lane))

        result, _, arguments = self.signature.partition("=")
        return list(map(type_of, arguments)), type_of(result) if result else None


X86_INTRINSICS = {
    name: X86Intrinsic(name, signature)
    for signature, patterns in _TABLE.items()
    for name in expanded(patterns)
}
