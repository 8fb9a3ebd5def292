"""The fast-math flags of an op, which let its result be less exact than it is defined to be."""

from collections.abc import Collection

from xdsl.dialects import llvm
from xdsl.dialects.builtin import UnitAttr
from xdsl.dialects.utils import FastMathAttrBase, FastMathFlag
from xdsl.ir import Operation, SSAValue

from .intrinsics import Intrinsic, IntrinsicOp
from .vector_ops import MapOp, ReduceOp

_NAME = "fastmathFlags"


def flags_named(words: Collection[str]) -> list[FastMathFlag]:
    return [each for each in FastMathFlag if each.value in words or "fast" in words]


def flags_on(op: Operation) -> Collection[FastMathFlag]:
    """`arith` and `math` have another name for them than `llvm` and `ext`."""
    found = op.get_attr_or_prop(_NAME) or op.get_attr_or_prop("fastmath")
    return found.data if isinstance(found, FastMathAttrBase) else ()


def flags_of(value: SSAValue) -> Collection[FastMathFlag]:
    return flags_on(value.owner) if isinstance(value.owner, Operation) else ()


def permit(value: SSAValue, flags: Collection[FastMathFlag]) -> None:
    """Add flags to the new op that gives `value`. A function keeps only those that we can use."""
    match op := value.owner:
        case llvm.AbstractFloatArithOp() | llvm.FNegOp() | llvm.FCmpOp() | llvm.SelectOp() if flags:
            op.properties[_NAME] = llvm.FastMathAttr([*flags_of(value), *flags])
        case llvm.CallOp() if FastMathFlag.APPROX_FUNC in flags:
            op.properties[_NAME] = llvm.FastMathAttr([FastMathFlag.APPROX_FUNC])
        case MapOp() if FastMathFlag.APPROX_FUNC in flags:
            op.attributes[_NAME] = llvm.FastMathAttr([FastMathFlag.APPROX_FUNC])
        case IntrinsicOp(intrinsic=Intrinsic.MINNUM | Intrinsic.MAXNUM):
            if FastMathFlag.NO_SIGNED_ZEROS in flags:
                op.attributes[_NAME] = llvm.FastMathAttr([FastMathFlag.NO_SIGNED_ZEROS])
        case ReduceOp() if FastMathFlag.REASSOC in flags and op.is_ordered:
            op.properties["unordered"] = UnitAttr()
        case _:
            pass
