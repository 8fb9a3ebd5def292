"""JET's templates for arithmetic, conversions and comparisons."""

from ...frontends.java.bytecode import Instruction
from ...runtime.java import abi
from .assembler import (
    RAX,
    RCX,
    RDX,
    SCALAR,
    UNORDERED_COMPARE,
    XMM0,
    XMM1,
    Alu,
    Condition,
    Memory,
    Op,
    Shift,
    Unary,
)
from .emitter import Emitter
from .frame import CONSTANT, REGISTER, Value

_ALU = {"add": Alu.ADD, "sub": Alu.SUB, "and": Alu.AND, "or": Alu.OR, "xor": Alu.XOR}
_SHIFTS = {"shl": Shift.LEFT, "ushr": Shift.RIGHT, "shr": Shift.SIGNED_RIGHT}
_FLOAT_OPERATIONS = {"add": 0x0F58, "mul": 0x0F59, "sub": 0x0F5C, "div": 0x0F5E}
_NARROWING = {"B": Op.MOVSX_BYTE, "C": Op.MOVZX_WORD, "S": Op.MOVSX_WORD}
_SIGN_BITS = {"F": 1 << 31, "D": 1 << 63}


def combine(emitter: Emitter, operation: Alu, left: Value, right: Value) -> None:
    """An integer operation whose result, unless it compares, replaces `left` in a register."""
    asm, frame = emitter.asm, emitter.frame
    if right.is_immediate:
        target = frame.operand(left) if operation is Alu.CMP else frame.in_register(left)
        asm.alu_immediate(operation, target, right.number, left.wide)
    else:
        target = frame.readable(left) if operation is Alu.CMP else frame.in_register(left)
        asm.alu(operation, target, frame.operand(right), left.wide)


def _multiply(emitter: Emitter, left: Value, right: Value) -> None:
    asm, frame = emitter.asm, emitter.frame
    target = frame.in_register(left)
    if right.is_immediate:
        asm.multiply_immediate(target, target, right.number, left.wide)
    else:
        asm.op(Op.IMUL, target, frame.operand(right), left.wide)


def _quotient(emitter: Emitter, dividend: int, divisor: int, wide: bool) -> None:
    """Into rax, for a constant of 2 or more, by Granlund and Montgomery's multiplication."""
    asm, bits, power = emitter.asm, 64 if wide else 32, (divisor - 1).bit_length()
    if divisor == 1 << power:
        asm.op(Op.LEA, RAX, Memory(dividend, divisor - 1), wide)
        asm.op(Op.TEST, dividend, dividend, wide)
        asm.op(Op.CMOV | Condition.NS, RAX, dividend, wide)
        return asm.shift(Shift.SIGNED_RIGHT, RAX, power, wide)
    asm.immediate(RAX, (1 << bits - 1 + power) // divisor + 1, wide=True)
    if wide:  # The factor is read as negative, which the sum makes up for.
        asm.unary(Unary.IMUL, dividend, wide)
        asm.op(Op.LEA, RAX, Memory(RDX, 0, dividend), wide)
    else:
        asm.op(Op.MOVSXD, RDX, dividend, wide=True)
        asm.op(Op.IMUL, RAX, RDX, wide=True)
    asm.shift(Shift.SIGNED_RIGHT, RAX, power - 1 if wide else 31 + power, wide=True)
    asm.op(Op.LOAD, RDX, dividend, wide)
    asm.shift(Shift.RIGHT, RDX, bits - 1, wide)
    asm.alu(Alu.ADD, RAX, RDX, wide)


def _divide_by_constant(emitter: Emitter, left: Value, divisor: int, remainder: bool) -> None:
    asm, target = emitter.asm, emitter.frame.in_register(left)
    _quotient(emitter, target, divisor, left.wide)
    if not remainder:
        return asm.op(Op.LOAD, target, RAX, left.wide)
    if divisor.bit_count() == 1:
        asm.shift(Shift.LEFT, RAX, divisor.bit_length() - 1, left.wide)
    else:
        asm.multiply_immediate(RAX, RAX, divisor, left.wide)
    asm.alu(Alu.SUB, target, RAX, left.wide)


def _divide(emitter: Emitter, left: Value, right: Value, remainder: bool) -> None:
    asm, frame, wide = emitter.asm, emitter.frame, left.wide
    is_safe = right.place is CONSTANT and right.number not in (0, -1)
    target, divisor = frame.in_register(left), frame.in_register(right)
    if not is_safe:
        asm.op(Op.TEST, divisor, divisor, wide)
        emitter.throw_if(Condition.E, abi.THROW_DIVISION)
        # The processor traps on MIN / -1, so x / -1 becomes -x / 1.
        asm.alu_immediate(Alu.CMP, divisor, -1, wide)
        with asm.unless(Condition.NE):
            asm.unary(Unary.NEG, target, wide)
            asm.unary(Unary.NEG, divisor, wide)
    asm.op(Op.LOAD, RAX, target, wide)
    asm.extend_for_division(wide)
    asm.unary(Unary.IDIV, divisor, wide)
    asm.op(Op.LOAD, target, RDX if remainder else RAX, wide)


def _shift(emitter: Emitter, digit: int, left: Value, right: Value) -> None:
    """The processor masks the count just as Java does."""
    target = emitter.frame.in_register(left)
    if right.place is not CONSTANT:
        emitter.frame.load(RCX, right)
    count = right.number & 63 if right.place is CONSTANT else None
    emitter.asm.shift(digit, target, count, left.wide)


def _negate(emitter: Emitter, value: Value) -> None:
    frame = emitter.frame
    register = frame.in_register(value)
    if value.is_float:
        frame.load(XMM0, Value(value.kind, CONSTANT, _SIGN_BITS[value.kind]))
        emitter.asm.op(Op.XORPS, register, XMM0)
    else:
        emitter.asm.unary(Unary.NEG, register, value.wide)
    frame.push(value)


def _float_remainder(emitter: Emitter, left: Value, right: Value) -> None:
    frame = emitter.frame
    frame.spill_registers()
    frame.load(XMM0, left)
    frame.load(XMM1, right)
    frame.release(left, right)
    emitter.call_runtime(abi.DREM if left.wide else abi.FREM)
    frame.push_copy(left.kind, XMM0)


def arithmetic(emitter: Emitter, instruction: Instruction) -> None:
    asm, frame, name = emitter.asm, emitter.frame, instruction.opcode.variant
    right = frame.pop()
    if name == "neg":
        return _negate(emitter, right)
    left = frame.pop()
    if left.is_float:
        if name == "rem":
            return _float_remainder(emitter, left, right)
        opcode = SCALAR[left.kind] | _FLOAT_OPERATIONS[name]
        asm.op(opcode, frame.in_register(left), frame.operand(right))
    elif name in _ALU:
        combine(emitter, _ALU[name], left, right)
    elif name in _SHIFTS:
        _shift(emitter, _SHIFTS[name], left, right)
    elif name == "mul":
        _multiply(emitter, left, right)
    elif right.is_immediate and right.number > 1:
        _divide_by_constant(emitter, left, right.number, remainder=name == "rem")
    else:
        _divide(emitter, left, right, remainder=name == "rem")
    frame.release(right)
    frame.push(left)


def math_call(emitter: Emitter, name: str, count: int) -> None:
    """One of those that `pinning.is_expanded` names."""
    asm, frame = emitter.asm, emitter.frame
    value, *others = frame.pop_many(count)
    register = frame.in_register(value)
    if name == "sqrt":
        asm.op(SCALAR[value.kind] | Op.SQUARE_ROOT, register, register)
    elif value.is_float:
        frame.load(XMM0, Value(value.kind, CONSTANT, _SIGN_BITS[value.kind] - 1))
        asm.op(Op.ANDPS, register, XMM0)
    elif name == "abs":
        asm.op(Op.LOAD, RAX, register, value.wide)
        asm.unary(Unary.NEG, RAX, value.wide)
        asm.op(Op.CMOV | Condition.NS, register, RAX, value.wide)
    else:
        other, loses = frame.operand(*others), Condition.G if name == "min" else Condition.L
        asm.alu(Alu.CMP, register, other, value.wide)
        asm.op(Op.CMOV | loses, register, other, value.wide)
    frame.release(*others)
    frame.push(value)


def _truncate(emitter: Emitter, value: Value, result: Value) -> None:
    """The processor gives MIN for whatever does not fit; Java saturates, and makes NaN zero."""
    asm, source, target = emitter.asm, emitter.frame.in_register(value), result.number
    asm.op(SCALAR[value.kind] | Op.TO_INTEGER, target, source, result.wide)
    asm.alu_immediate(Alu.CMP, target, 1, result.wide)
    with asm.unless(Condition.NO):
        asm.op(Op.XORPS, XMM0, XMM0)
        asm.op(UNORDERED_COMPARE[value.kind], source, XMM0)
        with asm.unless(Condition.B):
            asm.unary(Unary.NOT, target, result.wide)
        with asm.unless(Condition.NP):
            asm.immediate(target, 0)


def convert(emitter: Emitter, instruction: Instruction) -> None:
    asm, frame, kind = emitter.asm, emitter.frame, instruction.pushes
    value = frame.pop()
    result = Value(kind, REGISTER, frame.allocate(kind in "FD"))
    if narrowing := _NARROWING.get(instruction.opcode.variant):
        asm.op(narrowing, result.number, frame.operand(value))
    elif result.is_float:
        # These merge into their target, so clear it lest they wait for its old value.
        asm.op(Op.XORPS, result.number, result.number)
        if value.is_float:
            asm.op(SCALAR[value.kind] | Op.RESIZE, result.number, frame.operand(value))
        else:
            asm.op(SCALAR[kind] | Op.FROM_INTEGER, result.number, frame.operand(value), value.wide)
    elif value.is_float:
        _truncate(emitter, value, result)
    else:
        opcode = Op.MOVSXD if result.wide else Op.LOAD
        asm.op(opcode, result.number, frame.operand(value), result.wide)
    frame.release(value)
    frame.push(result)


def compare_floats(emitter: Emitter, instruction: Instruction, left: Value, right: Value) -> bool:
    """Unordered reads as "below", so for a NaN to give 1 the operands swap. Says if they did."""
    frame, swapped = emitter.frame, instruction.operand > 0
    first, second = (right, left) if swapped else (left, right)
    emitter.asm.op(UNORDERED_COMPARE[left.kind], frame.readable(first), frame.operand(second))
    return swapped


def compare(emitter: Emitter, instruction: Instruction) -> None:
    asm, frame = emitter.asm, emitter.frame
    left, right = frame.pop_many(2)
    if left.is_float:
        swapped = compare_floats(emitter, instruction, left, right)
        greater, less = (Condition.B, Condition.A) if swapped else (Condition.A, Condition.B)
    else:
        combine(emitter, Alu.CMP, left, right)
        greater, less = Condition.G, Condition.L
    asm.op(Op.SET | greater, 0, RAX)
    asm.op(Op.SET | less, 0, RCX)
    asm.alu(Alu.SUB, RAX, RCX)
    frame.release(left, right)
    result = frame.allocate()
    asm.op(Op.MOVSX_BYTE, result, RAX)
    frame.push_register("I", result)
