"""`ext.target`, for x86-64's intrinsics. Most are the instruction of their name."""

from __future__ import annotations

import re

from xdsl.dialects.builtin import i32
from xdsl.ir import SSAValue

from .....diagnostics import Error
from .....dialects.ext.lanes import total_bits
from .....dialects.ext.target_ops import TargetIntrinsic
from .....dialects.ext.x86_intrinsics import X86_INTRINSICS, X86Intrinsic
from .....dialects.lir import GPR, SETCC
from ..accesses import memory_operand
from ..operands import compute
from .code import LANES, Code, Forms, of_lanes, row
from .shuffles import in_bytes, shuffled

FORMS = Forms()

_RENAMED = {"permps": "permd", "vpermilvarps": "permilps", "vpermilvarpd": "permilpd"}
_TESTED = {"ptestz": "e", "ptestc": "b", "ptestnzc": "a"}
_ON_LOWEST_LANE = ("roundss", "roundsd", "cvtsd2ss")
"""These act on their second argument, and take the other lanes from their first."""


def _checked(v: Code) -> X86Intrinsic:
    op = v.op
    assert isinstance(op, TargetIntrinsic)
    name, result = op.function.data, op.result.type if op.result else None
    intrinsic = X86_INTRINSICS.get(name)
    if intrinsic is None or intrinsic.types != (list(op.operand_types), result):
        raise Error(f"x86-64 has no intrinsic '{name}' of this type")
    if not v.has(intrinsic.feature):
        raise Error(f"the intrinsic 'llvm.{name}' needs a -march that has {intrinsic.feature}")
    return intrinsic


def _immediate(v: Code, value: SSAValue) -> int:
    if (number := v.selector.constant(value)) is None:
        raise Error(f"the last argument of 'llvm.{_checked(v).name}' must be a constant")
    return number


def _on_scalars(v: Code, mnemonic: str, *arguments: SSAValue) -> SSAValue | None:
    selector = v.selector
    if v.op.results:
        name = f"{mnemonic}{'_' * (mnemonic == 'crc32')}{total_bits(arguments[1].type)}rr"
        return selector.emit(row(name), GPR, *arguments)
    if arguments:
        selector.add(row(f"{mnemonic}m"), *memory_operand(selector, selector.address(arguments[0])))
    else:
        selector.add(row(mnemonic))
    return None


@FORMS.on("target", of_lanes(*LANES, least=128))
def select_intrinsic(v: Code, *arguments: SSAValue) -> SSAValue | None:
    intrinsic, selector = _checked(v), v.selector
    mnemonic = _RENAMED.get(intrinsic.mnemonic, intrinsic.mnemonic).removeprefix("v")
    if not re.search("[bwdqsf]", intrinsic.signature):
        return _on_scalars(v, mnemonic, *arguments)
    first, last = arguments[0], arguments[-1]
    if found := re.fullmatch(r"(ps..)i(.)", mnemonic):
        count = selector.constant(last)
        by = v.from_integer(last, 32) if count is None else min(count % (1 << 32), 255)
        return v(found[1] + found[2], first, by)
    if mnemonic in _TESTED:
        selector.add(v.row("ptest", "rr"), *map(selector.reg, arguments))
        return compute(selector, "movzx32_8rr", selector.emit(SETCC, GPR, _TESTED[mnemonic]))
    if "2si" in mnemonic:
        return v(mnemonic + "32" * (v.op.results[0].type == i32), first)
    if mnemonic == "permd":
        return v(mnemonic, last, first)
    has_immediate = intrinsic.signature[-1].isdigit()
    fields = [*arguments[:-1], _immediate(v, last)] if has_immediate else arguments
    if mnemonic not in _ON_LOWEST_LANE:
        return v(mnemonic, *fields)
    size = v.bits // 8
    picks = in_bytes([32 // size, *range(1, 16 // size)], size)
    return shuffled(selector, v.op, [first, v(mnemonic, *fields[1:])], picks)
