"""`ext.vector` as LLVM IR, where a mask has lanes of one bit."""

from collections.abc import Callable

from ...dialects.ext.vectors import LANES, Lanewise, VectorOp
from .spelling import type_name

_COMPARISONS = {
    Lanewise.EQ: "icmp eq",
    Lanewise.SGT: "icmp sgt",
    Lanewise.FOEQ: "fcmp oeq",
    Lanewise.FOGT: "fcmp ogt",
    Lanewise.FOGE: "fcmp oge",
}
_BITS, _WORDS, _DOUBLE_WORDS = (f"<{LANES} x i{width}>" for width in (1, 32, 64))


def spell(op: VectorOp, names: list[str], temporary: Callable[[str], str]) -> str:
    """The op's last instruction. `temporary` writes an earlier one, and gives its name."""
    kind, result = op.lanewise, type_name(op.result.type)
    typed = [f"{type_name(arg.type)} {name}" for arg, name in zip(op.args, names, strict=True)]
    match kind:
        case Lanewise.SPLAT:
            first = temporary(f"insertelement {result} poison, {typed[0]}, i32 0")
            return f"shufflevector {result} {first}, {result} poison, {_WORDS} zeroinitializer"
        case Lanewise.IOTA:
            return f"bitcast {result} <{', '.join(f'i32 {n}' for n in range(LANES))}> to {result}"
        case Lanewise.LANE:
            return f"extractelement {', '.join(typed)}"
        case Lanewise.SELECT:
            bits = temporary(f"trunc {typed[0]} to {_BITS}")
            return f"select {_BITS} {bits}, {typed[1]}, {typed[2]}"
        case Lanewise.SMIN | Lanewise.SMAX:
            predicate = "slt" if kind is Lanewise.SMIN else "sgt"
            bits = temporary(f"icmp {predicate} {typed[0]}, {names[1]}")
            return f"select {_BITS} {bits}, {typed[0]}, {typed[1]}"
        case Lanewise.SMULH:
            left, right = (temporary(f"sext {each} to {_DOUBLE_WORDS}") for each in typed)
            product = temporary(f"mul {_DOUBLE_WORDS} {left}, {right}")
            high = temporary(f"lshr {_DOUBLE_WORDS} {product}, splat (i64 32)")
            return f"trunc {_DOUBLE_WORDS} {high} to {result}"
        case Lanewise.SHL | Lanewise.LSHR | Lanewise.ASHR:
            return f"{kind} {typed[0]}, splat ({typed[1]})"
        case Lanewise.SITOFP:
            return f"sitofp {typed[0]} to {result}"
        case _ if kind in _COMPARISONS:
            bits = temporary(f"{_COMPARISONS[kind]} {typed[0]}, {names[1]}")
            return f"sext {_BITS} {bits} to {result}"
        case _:
            return f"{kind} {typed[0]}, {names[1]}"
