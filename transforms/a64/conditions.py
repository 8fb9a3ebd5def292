"""Comparisons and branches on AArch64."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.ir import Block, Operation, SSAValue

from ...analysis.folding import exact_log2
from ...dialects import a64, mach
from ...dialects.a64 import GPR, XZR
from ...dialects.a64.immediates import is_arithmetic, is_bitmask
from ...dialects.a64.opcode import NEGATED
from ...dialects.mach import Field, Instr
from ...ir import operands_of
from ..codegen.conditions import Condition, comparison, widened
from ..codegen.selection import selects, width, wrap
from ..codegen.selector import Destination, Selector
from .operands import addend, size

_INTEGER_CODES = {
    **{"eq": "eq", "ne": "ne", "slt": "lt", "sle": "le", "sgt": "gt", "sge": "ge"},
    **{"ult": "lo", "ule": "ls", "ugt": "hi", "uge": "hs"},
}
_FLOAT_CODES = {
    **{"oeq": "eq", "ogt": "gt", "oge": "ge", "olt": "mi", "ole": "ls", "ord": "vc", "one": "ne"},
    **{"une": "ne", "ule": "le", "ult": "lt", "uge": "pl", "ugt": "hi", "uno": "vs", "ueq": "eq"},
}
_N, _Z, _C = 8, 4, 2
_FLAGS_THAT_MEET = {
    **{"eq": _Z, "ne": 0, "lt": _N, "le": _Z, "gt": 0, "ge": 0},
    **{"lo": 0, "ls": 0, "hi": _C, "hs": _C},
}
_LARGEST_CCMP_IMMEDIATE = 31


def _registers_of(selector: Selector, condition: Condition) -> Condition:
    return condition if condition.bits >= 32 else widened(selector, condition)


def compare(selector: Selector, condition: Condition) -> str:
    """Set the flags, and give the condition code under which `condition` holds."""
    if condition.is_float:
        return _compare_floats(selector, condition)
    if (mask := _tested_bits(selector, condition)) is not None:
        selector.add(a64.TST[size(condition.lhs)], *mask)
        return condition.predicate
    if (narrow := _compare_narrow(selector, condition)) is not None:
        return narrow
    condition = _with_immediate(_registers_of(selector, condition))
    lhs, rhs, bits = condition.lhs, condition.rhs, size(condition.lhs)
    if not isinstance(rhs, int):
        if addend(selector, rhs) is None and addend(selector, lhs) is not None:
            condition, lhs, rhs = condition.mirrored(), rhs, lhs
        selector.add(a64.CMP[bits], lhs, *(addend(selector, rhs) or (rhs,)))
    elif is_arithmetic(abs(rhs)):
        selector.add((a64.CMP if rhs >= 0 else a64.CMN)[bits], lhs, abs(rhs))
    else:
        selector.add(a64.CMP[bits], lhs, selector.integer(rhs, lhs.type))
    return _INTEGER_CODES[condition.predicate]


def _with_immediate(condition: Condition) -> Condition:
    """`x <= 0xFFFF` needs a register for its constant, but `x < 0x10000` does not."""
    if isinstance(condition.rhs, int) and not is_arithmetic(abs(condition.rhs)):
        other = condition.with_next_constant()
        if other is not None and isinstance(other.rhs, int) and is_arithmetic(abs(other.rhs)):
            return other
    return condition


def _compare_narrow(selector: Selector, condition: Condition) -> str | None:
    """A compare extends its second operand itself, and `tst` leaves out the high bits."""
    if condition.is_float or condition.bits not in (8, 16):
        return None
    signs = (True,) if condition.is_signed else (False, True)

    def is_extended(value: SSAValue) -> bool:
        return any(selector.is_extended(value, signed) for signed in signs)

    if isinstance(condition.rhs, int):
        if condition.rhs or not condition.is_equality or is_extended(condition.lhs):
            return None
        selector.add(a64.TST[32], condition.lhs, (1 << condition.bits) - 1)
        return condition.predicate
    if not is_extended(condition.lhs):
        condition = condition.mirrored()
    lhs, rhs = condition.lhs, condition.rhs
    assert not isinstance(rhs, int)
    signed = condition.is_signed or selector.is_extended(lhs, True)
    if selector.is_extended(rhs, signed) or selector.nearby(rhs) is None:
        return None  # An extension of its own may leave the loop.
    how = f"{'s' if signed else 'u'}xt{'b' if condition.bits == 8 else 'h'}"
    selector.add(a64.CMP[32], selector.extended(lhs, signed), rhs, how, 0)
    return _INTEGER_CODES[condition.predicate]


def _tested_bits(
    selector: Selector, condition: Condition
) -> tuple[SSAValue, SSAValue | int] | None:
    """The operands of an `and` that only this comparison with zero uses."""
    op = selector.foldable(condition.lhs) if condition.is_equality and condition.rhs == 0 else None
    if op is None or type(op) is not llvm.AndOp or condition.bits == 1:
        return None
    value, mask, constant = selector.commuted(op)
    if constant is not None:
        constant = wrap(constant, condition.bits, signed=False)
        if is_bitmask(constant, size(value)):
            return value, constant
    return (value, mask) if condition.bits >= 32 else None


def _compare_floats(selector: Selector, condition: Condition) -> str:
    predicate, lhs, rhs = condition.predicate, condition.lhs, condition.rhs
    assert not isinstance(rhs, int)
    bits = size(lhs)
    if predicate not in _FLOAT_CODES:
        selector.add(a64.CMP[64], XZR, XZR)
        return "eq" if predicate == "_true" else "ne"
    if selector.float_constant(rhs) == 0:
        selector.add(a64.FCMP_ZERO[bits], lhs)
    else:
        selector.add(a64.FCMP[bits], lhs, rhs)
    if predicate in ("one", "ueq"):  # No one code has these: make unordered look equal.
        selector.add(a64.FCCMP[bits], lhs, rhs, _Z, "vc")
    return _FLOAT_CODES[predicate]


def code_if_set(selector: Selector, flag: SSAValue) -> str:
    """`compare` for an `i1`. An `and` or `or` of comparisons chains them."""
    op = _connective(selector, flag)
    return (op and _chained(selector, op)) or compare(selector, selector.condition(flag))


def _connective(selector: Selector, flag: SSAValue) -> Operation | None:
    op = selector.foldable(flag)
    return op if type(op) in (llvm.AndOp, llvm.OrOp) else None


def _chained(selector: Selector, op: Operation) -> str | None:
    """One operand of an `and` or an `or` sets the flags, and the other compares if it matters."""
    first_flag, second_flag = operands_of(op)
    if _connective(selector, second_flag) or selector.condition(second_flag).is_float:
        first_flag, second_flag = second_flag, first_flag
    second = selector.condition(second_flag)
    if second.is_float:
        return None
    second = _registers_of(selector, second)
    rhs, code, kind = second.rhs, _INTEGER_CODES[second.predicate], a64.CCMP
    if isinstance(rhs, int) and abs(rhs) > _LARGEST_CCMP_IMMEDIATE:
        rhs = selector.integer(rhs, second.lhs.type)
    elif isinstance(rhs, int) and rhs < 0:
        rhs, kind = -rhs, a64.CCMN
    first = code_if_set(selector, first_flag)
    if type(op) is llvm.AndOp:
        otherwise, matters = _FLAGS_THAT_MEET[NEGATED[code]], first
    else:
        otherwise, matters = _FLAGS_THAT_MEET[code], NEGATED[first]
    selector.add(kind[size(second.lhs)], second.lhs, rhs, otherwise, matters)
    return code


def joined_comparisons(selector: Selector, op: Operation) -> SSAValue | None:
    """The `and` or the `or` of comparisons that nothing else needs, with one `cset` for all."""
    tests = (llvm.ICmpOp, llvm.FCmpOp, llvm.AndOp, llvm.OrOp)
    if width(op.results[0]) != 1:
        return None
    if any(type(selector.foldable(each)) not in tests for each in operands_of(op)):
        return None
    return None if (code := _chained(selector, op)) is None else _truth(selector, code)


def _truth(selector: Selector, code: str) -> SSAValue:
    return selector.note(selector.emit(a64.CSET, GPR, code), 1, False)


def _flagless_branch(
    selector: Selector, condition: Condition
) -> tuple[type[Instr], tuple[Field, ...]] | None:
    """A branch that tests a register by itself."""
    if condition.is_float or condition.rhs != 0:
        return None
    lhs, is_zero, bits = condition.lhs, condition.predicate == "eq", size(condition.lhs)
    if condition.predicate in ("slt", "sge"):
        kind = a64.TBNZ if condition.predicate == "slt" else a64.TBZ
        return kind[bits], (lhs, condition.bits - 1)
    if not condition.is_equality:
        return None
    if (tested := _tested_bits(selector, condition)) is not None:
        bit = exact_log2(tested[1]) if isinstance(tested[1], int) else None
        return None if bit is None else ((a64.TBZ if is_zero else a64.TBNZ)[bits], (tested[0], bit))
    return (a64.CBZ if is_zero else a64.CBNZ)[bits], (_registers_of(selector, condition).lhs,)


def branch(
    selector: Selector, condition: Condition, then: Destination, otherwise: Destination
) -> None:
    condition = condition.toward_zero()
    kind, fields = _flagless_branch(selector, condition) or (
        a64.B_COND,
        (compare(selector, condition),),
    )
    selector.terminate(kind, *fields, to=[then, otherwise])


def jump_table(
    selector: Selector, index: SSAValue, entries: mach.Numbers, blocks: Sequence[Block]
) -> None:
    selector.add(a64.JUMP_TABLE, index, entries, successors=blocks)


@selects(llvm.ICmpOp, llvm.FCmpOp)
def select_comparison(selector: Selector, op: Operation) -> SSAValue:
    return _truth(selector, compare(selector, comparison(selector, op)))
