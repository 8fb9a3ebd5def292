"""Selection of `ext.asm`: copies into its registers, one `mach.asm`, and copies out."""

from __future__ import annotations

from xdsl.dialects.builtin import IntegerType, f32, f64, i64
from xdsl.ir import Attribute, SSAValue

from ....diagnostics import Error
from ....dialects import ext, mach
from ....dialects.ext.assembly import LABEL
from ....dialects.ext.layout import size_of
from ....dialects.mach import FrameSlot, Reg
from ....dialects.mach.calling import STACK_ALIGNMENT
from ....dialects.mach.common import ALIGNED_STACK
from ..addresses import Address
from ..passing import is_in_float_bank
from ..selection import selects, width
from ..selector import Selector
from .operands import Operand, Place, choose_registers, read_operands
from .syntax import AssemblySyntax
from .template import Template


@selects(ext.AssemblyOp)
def select_assembly(selector: Selector, op: ext.AssemblyOp) -> None:
    op.verify_()
    is_intel = op.inteldialect is not None
    syntax = selector.assembly_syntax(is_intel)
    named = (syntax.named(each[2:-1]) for each in op.listed if each[0] == "~")
    clobbered = [name for name in named if name is not None]
    operands = read_operands(selector, syntax, op)
    template, taken = Template(syntax, list(operands)), None
    if LABEL in op.listed:
        taken = Operand(Place.REGISTER, op.results[-1], syntax.registers["r"], is_output=True)
        operands.append(taken)
    choose_registers(operands, clobbered)
    text = template.text(op.text.data, int(is_intel), taken.register if taken else None)

    # As in GCC, a variable in the stack pointer holds whatever that does, and is never set.
    stack = selector.stack_pointer.name
    inputs = {
        _whole(selector, each): _sent(selector, syntax, each)
        for each in operands
        if each.register not in ("", stack) and not each.is_output
    }
    outputs = {_whole(selector, each): each for each in operands if each.is_output}
    for name, register in inputs.items():
        selector.add(mach.COPY, Reg(name), register)
    uses = map(mach.implicit, inputs)
    definitions = (
        mach.implicit_def(x) for x in dict.fromkeys([*outputs, *clobbered]) if x != stack
    )
    flags = [ALIGNED_STACK] if op.alignstack or stack in outputs else []
    selector.add(mach.ASM, text, *template.symbols, *uses, *definitions, flags=flags)
    copies = {
        each: selector.emit(mach.COPY, selector.class_of(_carrier(syntax, each)), Reg(name))
        for name, each in outputs.items()
    }
    for each, register in copies.items():
        selector.bind(_value(each), _received(selector, syntax, each, register))


def _value(operand: Operand) -> SSAValue:
    assert operand.value is not None
    return operand.value


def _whole(selector: Selector, operand: Operand) -> str:
    if operand.place is Place.MEMORY:
        return operand.register
    return selector.register_for(_value(operand).type, operand.register)


def _carrier(syntax: AssemblySyntax, operand: Operand) -> Attribute:
    """The type that has the operand's bits in the bank of its register."""
    kind, wants_float = _value(operand).type, operand.register in syntax.floats
    if wants_float == is_in_float_bank(kind):
        return kind
    if size_of(kind) > size_of(i64):
        raise Error(f"a {kind} does not fit the register {operand.register}")
    if not wants_float:
        return i64
    return f64 if size_of(kind) == size_of(f64) else f32


def _sent(selector: Selector, syntax: AssemblySyntax, operand: Operand) -> SSAValue:
    value = _value(operand)
    selector.class_of(kind := value.type)
    if operand.is_spilled:
        slot = Address(selector.frame.new_slot(FrameSlot(size_of(kind), STACK_ALIGNMENT)))
        selector.store(kind, value, slot)
        return selector.pointer(slot)
    register = selector.extended(value, False) if width(value) < 32 else selector.fresh(value)
    if operand.place is Place.MEMORY or (carrier := _carrier(syntax, operand)) == kind:
        return register
    to_float = is_in_float_bank(carrier)
    return selector.reinterpret(register, carrier if to_float else kind, to_float)


def _received(
    selector: Selector, syntax: AssemblySyntax, operand: Operand, register: SSAValue
) -> SSAValue:
    kind, carrier = _value(operand).type, _carrier(syntax, operand)
    if carrier != kind:
        to_float = is_in_float_bank(kind)
        register = selector.reinterpret(register, kind if to_float else carrier, to_float)
    return selector.narrow(register, kind) if type(kind) is IntegerType else register
