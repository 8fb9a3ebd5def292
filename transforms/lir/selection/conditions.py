"""Compares, and the branches, `setcc`s and `cmov`s that read them.

Every operand is put in its register before the compare, so nothing comes between it and its reader.
"""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.ir import Block, Operation, SSAValue

from ....dialects import mach
from ....dialects.lir import COMPOUND, GPR, JCC, JUMP_TABLE, JUMP_THROUGH, OPS, SETCC, Memory
from ....dialects.mach import Reg, RegClass
from ...codegen.addresses import Address
from ...codegen.conditions import Condition, comparison
from ...codegen.selection import is_float, selects
from ...codegen.selector import Destination, Selector
from .operands import compute, immediate, scalar, word

_INTEGER_CODES = {
    **{"eq": "e", "ne": "ne"},
    **{"slt": "l", "sle": "le", "sgt": "g", "sge": "ge"},
    **{"ult": "b", "ule": "be", "ugt": "a", "uge": "ae"},
}
_FLOAT_CODES = {
    **{"ogt": "a", "oge": "ae", "ult": "b", "ule": "be"},
    **{"one": "ne", "ueq": "e", "ord": "np", "uno": "p"},
    **{"oeq": "e_and_np", "une": "ne_or_p"},
}
"""An unordered result sets carry, zero and parity. The other four orders are mirrored."""
_TRIVIAL_CODES = {"_true": "e", "_false": "ne"}
_EXTREMES = {"olt": "min", "ogt": "max"}


def compare(selector: Selector, condition: Condition) -> str:
    """Set the flags, and give the condition code to read."""
    if condition.is_float:
        return _compare_floats(selector, condition)
    lhs, rhs, bits = condition.lhs, condition.rhs, condition.bits
    if bits == 1 and condition.is_signed:
        lhs = selector.extended(lhs, True)
        rhs = -rhs if isinstance(rhs, int) else selector.extended(rhs, True)
    bits, constant = max(bits, 8), immediate(selector, rhs)
    if constant is None:
        second = selector.integer(rhs) if isinstance(rhs, int) else rhs
        selector.add(OPS[f"cmp{bits}rr"], lhs, second)
    elif constant != 0:
        selector.add(OPS[f"cmp{bits}ri"], lhs, constant)
    elif (mask := selector.foldable(lhs)) is not None and type(mask) is llvm.AndOp:
        first, second = mask.operands
        constant = immediate(selector, second)
        shape, operand = ("rr", second) if constant is None else ("ri", constant)
        selector.add(OPS[f"test{bits}{shape}"], first, operand)
    else:
        selector.add(OPS[f"test{bits}rr"], register := selector.reg(lhs), register)
    return _INTEGER_CODES[condition.predicate]


def _compare_floats(selector: Selector, condition: Condition) -> str:
    if condition.predicate in _TRIVIAL_CODES:
        selector.add(OPS["cmp32ri"], selector.integer(0), 0)
        return _TRIVIAL_CODES[condition.predicate]
    if condition.predicate not in _FLOAT_CODES:
        condition = condition.mirrored()
    selector.add(OPS[f"ucomi{scalar(condition.lhs.type)}rr"], condition.lhs, condition.rhs)
    return _FLOAT_CODES[condition.predicate]


def branch(
    selector: Selector, condition: Condition, then: Destination, otherwise: Destination
) -> None:
    selector.terminate(JCC, compare(selector, condition), to=[then, otherwise])


def jump_table(
    selector: Selector, index: SSAValue, entries: mach.Numbers, blocks: Sequence[Block]
) -> None:
    selector.add(mach.COPY, Reg("r10"), index)
    selector.add(JUMP_TABLE, entries, *JUMP_TABLE.opcode.implicit_fields, successors=blocks)


def table_address(selector: Selector, table: mach.Symbol) -> SSAValue:
    return selector.shared(OPS["lea64"], GPR, *Memory(displacement=table))


def jump_through(
    selector: Selector,
    entry: Address,
    table: mach.Symbol,
    entries: mach.Numbers,
    blocks: Sequence[Block],
) -> None:
    ((index, scale),) = entry.indices
    assert isinstance(entry.base, SSAValue)
    memory = Memory(entry.base, selector.reg(index), scale)
    selector.add(JUMP_THROUGH, *memory, table, entries, successors=blocks)


def _truth(selector: Selector, condition: Condition) -> SSAValue:
    """0 or 1."""
    code = compare(selector, condition)
    if code in COMPOUND:
        first, connective, second = code.split("_")
        byte = selector.emit(SETCC, GPR, first)
        byte = selector.emit(OPS[f"{connective}32rr"], GPR, byte, selector.emit(SETCC, GPR, second))
    else:
        byte = selector.emit(SETCC, GPR, code)
    return selector.note(selector.emit(OPS["movzx32_8rr"], GPR, byte), 1, False)


@selects(llvm.ICmpOp, llvm.FCmpOp)
def select_comparison(selector: Selector, op: Operation) -> SSAValue:
    return _truth(selector, comparison(selector, op))


def choose_by_move(
    selector: Selector, condition: Condition, yes: SSAValue, no: SSAValue, kind: RegClass = GPR
) -> SSAValue:
    """One of two integers, by a conditional move."""
    bits, yes, no = word(yes), selector.reg(yes), selector.reg(no)
    if condition.predicate in ("oeq", "une"):
        condition = Condition("ne", _truth(selector, condition), 0)
    result = selector.emit(OPS[f"cmov{bits}rr"], kind, no, yes, compare(selector, condition))
    return selector.note(result, 32, False) if bits == 32 else result


def choose_by_jump(
    selector: Selector, condition: Condition, yes: SSAValue, no: SSAValue
) -> SSAValue:
    """One of two registers, by a branch."""
    join = Block(arg_types=[yes.type])
    selector.branch(condition, Destination(join, [yes]), Destination(join, [no]))
    selector.enter(join)
    return join.args[0]


@selects(llvm.SelectOp)
def select_choice(selector: Selector, op: Operation) -> SSAValue:
    flag, yes, no = op.operands
    condition = selector.condition(flag)
    if not is_float(yes.type):
        return choose_by_move(selector, condition, yes, no, selector.class_of(yes.type))
    if condition.is_float and condition.lhs is no and condition.rhs is yes:
        condition = condition.mirrored()
    if condition.predicate in _EXTREMES and condition.lhs is yes and condition.rhs is no:
        extreme = f"{_EXTREMES[condition.predicate]}{scalar(yes.type)}rr"
        return compute(selector, extreme, yes, no)
    return choose_by_jump(selector, condition, selector.reg(yes), selector.reg(no))
