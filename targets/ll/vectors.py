"""`ext.vector` as LLVM IR: lane by lane on arrays, because the `ll` front end reads no vectors."""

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


def spell(op: VectorOp, names: list[str], temporary: Callable[[str], str]) -> str:
    """The op's last instruction. `temporary` writes an earlier one, and gives its name."""
    types, result = [type_name(arg.type) for arg in op.args], type_name(op.result.type)
    if op.lanewise is Lanewise.LANE:
        return f"extractvalue {types[0]} {names[0]}, {op.immediate}"
    element, text = "float" if "float" in result else "i32", ""
    for lane in range(LANES):
        operands = [
            temporary(f"extractvalue {type_} {name}, {lane}") if type_[0] == "[" else name
            for type_, name in zip(types, names, strict=True)
        ]
        value = _lane(op.lanewise, lane, element, operands, temporary)
        so_far = temporary(text) if text else "undef"
        text = f"insertvalue {result} {so_far}, {element} {value}, {lane}"
    return text


def _lane(
    kind: Lanewise, lane: int, element: str, operands: list[str], temporary: Callable[[str], str]
) -> str:
    both = ", ".join(operands)
    match kind:
        case Lanewise.SPLAT:
            return operands[0]
        case Lanewise.IOTA:
            return str(lane)
        case Lanewise.SELECT:
            bit = temporary(f"trunc i32 {operands[0]} to i1")
            return temporary(f"select i1 {bit}, {element} {operands[1]}, {element} {operands[2]}")
        case Lanewise.SMIN | Lanewise.SMAX:
            bit = temporary(f"icmp {'slt' if kind is Lanewise.SMIN else 'sgt'} i32 {both}")
            return temporary(f"select i1 {bit}, i32 {operands[0]}, i32 {operands[1]}")
        case Lanewise.SMULH:
            left, right = (temporary(f"sext i32 {each} to i64") for each in operands)
            product = temporary(f"mul i64 {left}, {right}")
            return temporary(f"trunc i64 {temporary(f'lshr i64 {product}, 32')} to i32")
        case Lanewise.SITOFP:
            return temporary(f"sitofp i32 {operands[0]} to float")
        case _ if kind in _COMPARISONS:
            compared = "float" if kind.startswith("f") else "i32"
            bit = temporary(f"{_COMPARISONS[kind]} {compared} {both}")
            return temporary(f"sext i1 {bit} to i32")
        case _:
            return temporary(f"{kind} {element} {both}")
