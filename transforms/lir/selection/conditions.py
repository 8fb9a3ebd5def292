"""Compares, and the branches, `setcc`s and `cmov`s that read them.

Every operand is put in its register before the compare, so nothing comes between it and its reader.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations

from xdsl.dialects import llvm
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ....dialects import mach
from ....dialects.lir import COMPOUND, GPR, JCC, JUMP_TABLE, JUMP_THROUGH, OPS, SETCC, Memory
from ....dialects.mach import Reg, RegClass
from ....ir import operands_of
from ...codegen.addresses import Address
from ...codegen.conditions import Condition, comparison
from ...codegen.selection import is_float, selects, width, wrap
from ...codegen.selector import Destination, Selector
from .operands import compute, immediate, scalar, unmasked, word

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
_MASK_CODES = ("oeq", "olt", "ole", "uno", "une", "uge", "ugt", "ord")
"""In the order of their numbers in `cmpsd`."""
_EXTREMES = {"olt": "min", "ogt": "max"}


def compare(selector: Selector, condition: Condition) -> str:
    """Set the flags, and give the condition code to read."""
    if condition.is_float:
        return _compare_floats(selector, condition)
    if (code := _test_bit(selector, condition)) is not None:
        return code
    condition = _in_memory_width(selector, condition)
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
        first, second = operands_of(mask)
        constant = immediate(selector, second)
        shape, operand = ("rr", second) if constant is None else ("ri", constant)
        selector.add(OPS[f"test{bits}{shape}"], first, operand)
    else:
        selector.add(OPS[f"test{bits}rr"], register := selector.reg(lhs), register)
    return _INTEGER_CODES[condition.predicate]


def _test_bit(selector: Selector, condition: Condition) -> str | None:
    """`x & 1 << n` and `x >> n & 1` need neither a shift nor `cl`."""
    is_test = condition.rhs == 0 and condition.is_equality and condition.bits >= 32
    if type(mask := selector.foldable(condition.lhs) if is_test else None) is not llvm.AndOp:
        return None
    for first, second in permutations(mask.operands):
        shift = selector.foldable(first)
        if type(shift) is llvm.ShlOp and selector.constant(shift.lhs) == 1:
            value = second
        elif type(shift) in (llvm.LShrOp, llvm.AShrOp) and selector.constant(second) == 1:
            value = shift.operands[0]  # pyright: ignore[reportOptionalMemberAccess]
        else:
            continue
        if selector.constant(count := shift.operands[1]) is None:  # pyright: ignore[reportOptionalMemberAccess]
            selector.add(OPS[f"bt{condition.bits}rr"], value, unmasked(selector, count))
            return "ae" if condition.predicate == "eq" else "b"
    return None


def _in_memory_width(selector: Selector, condition: Condition) -> Condition:
    """Extensions are compared as they were before, if one is of a load that can then be folded."""
    first, rhs = _extension_behind(selector, condition.lhs), condition.rhs
    if first is None:
        return condition
    (narrow,) = operands_of(first)
    signed, bits = type(first) is llvm.SExtOp, width(narrow)
    extensions: list[Operation] = [first]
    if isinstance(rhs, int):
        # An immediate of 16 bits stalls the decoder.
        if bits != 8 or wrap(rhs, bits, signed) != rhs:
            return condition
        rhs = wrap(rhs, bits)
    else:
        second = _extension_behind(selector, rhs)
        if second is None or type(second) is not type(first):
            return condition
        extensions.append(second)
        (rhs,) = operands_of(second)
        if width(rhs) != bits or bits < 8:
            return condition
    if not any(_is_of_lone_load(selector, each) for each in extensions):
        return condition
    is_unsigned = condition.is_signed and not signed
    predicate = f"u{condition.predicate[1:]}" if is_unsigned else condition.predicate
    return Condition(predicate, narrow, rhs)


def _extension_behind(selector: Selector, value: SSAValue) -> Operation | None:
    """One of a load shares its register, so it may be looked through from anywhere."""
    if type(value) is not OpResult or type(value.op) not in (llvm.ZExtOp, llvm.SExtOp):
        return None
    (source,) = operands_of(value.op)
    return value.op if type(source.owner) is llvm.LoadOp else selector.nearby(value)


def _is_of_lone_load(selector: Selector, extension: Operation) -> bool:
    (source,), (result,) = operands_of(extension), extension.results
    is_lone = result.has_one_use() and source.has_one_use()
    return is_lone and type(source.owner) is llvm.LoadOp and selector.nearby(result) is not None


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
    flag, yes, no = operands_of(op)
    condition = selector.condition(flag)
    if not is_float(yes.type):
        return choose_by_move(selector, condition, yes, no, selector.class_of(yes.type))
    if condition.is_float and condition.lhs is no and condition.rhs is yes:
        condition = condition.mirrored()
    if condition.predicate in _EXTREMES and condition.lhs is yes and condition.rhs is no:
        extreme = f"{_EXTREMES[condition.predicate]}{scalar(yes.type)}rr"
        return compute(selector, extreme, yes, no)
    if condition.is_float and condition.lhs.type == yes.type:
        masked = condition if condition.predicate in _MASK_CODES else condition.mirrored()
        if masked.predicate in _MASK_CODES:
            return _choose_by_mask(selector, masked, yes, no)
    return choose_by_jump(selector, condition, selector.reg(yes), selector.reg(no))


def _choose_by_mask(
    selector: Selector, condition: Condition, yes: SSAValue, no: SSAValue
) -> SSAValue:
    """One of two floats, with no branch to be mispredicted."""
    code = _MASK_CODES.index(condition.predicate)
    mask = compute(selector, f"cmp{scalar(yes.type)}rri", condition.lhs, condition.rhs, code)
    kept = compute(selector, "andpsrr", yes, mask)
    if str(selector.float_constant(no)) == "0.0":
        return kept  # Of the two zeros, that has no bit set.
    return compute(selector, "orpsrr", kept, compute(selector, "andnpsrr", mask, no))
