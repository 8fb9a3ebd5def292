"""JET's templates for branches, calls, returns and throws."""

from collections.abc import Sequence

from ...frontends.java.bytecode import Instruction
from ...frontends.java.classes import Method
from ...frontends.java.descriptors import OBJECT
from ...frontends.java.flow import BasicBlock
from ...frontends.java.opcodes import Family
from ...runtime.java import abi
from ..compiled import RECEIVER_SAMPLES
from ..convention import arguments
from .assembler import R11, RAX, RDI, RSP, XMM0, Alu, Condition, Memory, Op, Unary
from .emitter import Emitter, counter_at
from .frame import CONSTANT, Value
from .numeric import combine, compare_floats, math_call
from .objects import NARROW_LOADS, monitor
from .pinning import is_expanded

_CONDITIONS = {
    "eq": Condition.E,
    "ne": Condition.NE,
    "lt": Condition.L,
    "ge": Condition.GE,
    "gt": Condition.G,
    "le": Condition.LE,
}
_FLOAT_CONDITIONS = {"lt": Condition.B, "ge": Condition.AE, "gt": Condition.A, "le": Condition.BE}
_MIRRORED = {"lt": "gt", "ge": "le", "gt": "lt", "le": "ge"}
_SHORT_SWITCH = 4
_SPARSEST_TABLE = 4
"""The most entries for each case that a jump table may have."""


def go_to(emitter: Emitter, target: BasicBlock) -> None:
    emitter.frame.spill_all()
    if target is not emitter.next_block:
        emitter.asm.jump(emitter.label_of(target))


def ordering_for_branch(block: BasicBlock) -> Instruction | None:
    """A three-way comparison that only serves the `if` after it, which can test its flags."""
    last = block.instructions[-1]
    if last.opcode.family is not Family.IF or last.pops != "I" or len(block.instructions) < 2:
        return None
    ordering = block.instructions[-2]
    if ordering.opcode.family is not Family.COMPARE:
        return None
    return ordering if ordering.pops == "JJ" or last.opcode.variant in _FLOAT_CONDITIONS else None


def branch(emitter: Emitter, instruction: Instruction, ordering: Instruction | None = None) -> None:
    frame, counters, test = emitter.frame, emitter.counters, instruction.opcode.variant
    taken, following = emitter.block.successors
    kinds = (ordering or instruction).pops
    right = frame.pop() if len(kinds) == 2 else Value(kinds, CONSTANT, 0)
    left = frame.pop()
    frame.spill_all()
    if ordering and left.is_float:
        is_swapped = compare_floats(emitter, ordering, left, right)
        condition = _FLOAT_CONDITIONS[_MIRRORED[test] if is_swapped else test]
    else:
        combine(emitter, Alu.CMP, left, right)
        condition = _CONDITIONS[test]
    emitter.asm.jump(emitter.label_of(taken), condition)
    if counters:
        emitter.count(counters.falls[instruction.offset])
    go_to(emitter, following)


def _search(emitter: Emitter, cases: Sequence[tuple[int, BasicBlock]], default: BasicBlock) -> None:
    """Dispatch on eax, by halving the cases until they are few or dense."""
    asm = emitter.asm
    if len(cases) <= _SHORT_SWITCH:
        for key, target in cases:
            asm.alu_immediate(Alu.CMP, RAX, key)
            asm.jump(target, Condition.E)
        asm.jump(default)
    elif (span := cases[-1][0] - cases[0][0] + 1) <= _SPARSEST_TABLE * len(cases):
        asm.alu_immediate(Alu.SUB, RAX, cases[0][0])
        asm.alu_immediate(Alu.CMP, RAX, span)
        asm.jump(default, Condition.AE)
        table, targets = object(), dict(cases)
        asm.op(Op.LOAD, RAX, Memory(None, 0, RAX, 4))
        del asm.code[-4:]  # the displacement, which is the table's address
        asm.address_of(table)
        asm.unary(Unary.JUMP, RAX)
        asm.bind(table)
        for key in range(cases[0][0], cases[0][0] + span):
            asm.address_of(targets.get(key, default))
    else:
        middle, upper_half = len(cases) // 2, object()
        asm.alu_immediate(Alu.CMP, RAX, cases[middle][0])
        asm.jump(upper_half, Condition.GE)
        _search(emitter, cases[:middle], default)
        asm.bind(upper_half)
        _search(emitter, cases[middle:], default)


def switch(emitter: Emitter, instruction: Instruction) -> None:
    default, *targets = emitter.block.successors
    value = emitter.frame.pop()
    emitter.frame.spill_all()
    emitter.frame.load(RAX, value)
    keys = (key for key, _ in instruction.operand.cases)
    _search(emitter, list(zip(keys, targets, strict=True)), default)


def unlock(emitter: Emitter) -> None:
    """Leave a synchronized method's monitor. None of the method's handlers covers that."""
    emitter.catches = ()
    emitter.frame.push_local("L", emitter.frame.lock_local)
    monitor(abi.MONITOR_EXIT, emitter)


def return_(emitter: Emitter, instruction: Instruction) -> None:
    frame = emitter.frame
    if emitter.method.is_synchronized:
        unlock(emitter)
    if instruction.pops:
        value = frame.pop()
        frame.load(XMM0 if value.is_float else RAX, value)
    result = emitter.method.signature.result
    if result == "Z":
        emitter.asm.alu_immediate(Alu.AND, RAX, 1)
    elif result in NARROW_LOADS:
        emitter.asm.op(NARROW_LOADS[result], RAX, RAX)
    emitter.asm.alu_immediate(Alu.ADD, RSP, frame.size, wide=True)
    emitter.asm.ret()


def throw(emitter: Emitter, _: Instruction | None = None) -> None:
    emitter.frame.load(RDI, emitter.frame.pop())
    emitter.throw(abi.THROW)


def _sample_receiver(emitter: Emitter) -> None:
    """Its class is in r11."""
    asm = emitter.asm
    if emitter.counters is None:
        return
    ring = counter_at(emitter.counters.add_ring(emitter.offset))
    asm.op(Op.LOAD, RAX, Memory(None, ring))
    asm.op(Op.STORE, R11, Memory(None, ring + 4, RAX, 4))
    asm.unary(Unary.INC, RAX)
    asm.alu_immediate(Alu.AND, RAX, RECEIVER_SAMPLES - 1)
    asm.op(Op.STORE, RAX, Memory(None, ring))


def _resolve(emitter: Emitter, instruction: Instruction) -> tuple[Method, bool]:
    """The method, and whether the receiver decides what runs."""
    variant = instruction.opcode.variant
    if variant == "special":
        return emitter.hierarchy.resolve_special(emitter.method.owner, instruction.operand), False
    method = emitter.hierarchy.resolve_method(instruction.operand, static=variant == "static")
    is_fixed = method.is_static or method.is_private or method.is_final or method.owner.is_final
    return method, not is_fixed


def invoke(emitter: Emitter, instruction: Instruction) -> None:
    asm, frame = emitter.asm, emitter.frame
    method, is_virtual = _resolve(emitter, instruction)
    if is_expanded(instruction):
        return math_call(emitter, method.name, len(instruction.pops))
    if method.is_static:
        emitter.initialize(method.owner)
    values = frame.pop_many(len(instruction.pops))
    if method.name == "<init>" and method.owner.name == OBJECT:
        return frame.release(*values)
    emitter.before_call()
    for value, argument in zip(values, arguments(instruction.pops), strict=True):
        if argument.register is None:
            frame.store(Memory(RSP, 8 * argument.index), value)
        else:
            frame.load(argument.register, value)
    frame.release(*values)
    if not method.is_static and frame.needs_null_check(values[0]):
        asm.op(Op.TEST, RDI, RDI, wide=True)
        emitter.throw_if(Condition.E, abi.THROW_NULL)
    if is_virtual:
        dispatch = emitter.layout.dispatch(method)
        asm.op(Op.LOAD, R11, Memory(RDI, abi.OBJECT_CLASS))
        _sample_receiver(emitter)
        if dispatch.selector is not None:
            asm.immediate(RAX, dispatch.selector, wide=True)
        asm.unary(Unary.CALL, Memory(R11, dispatch.offset))
    else:
        asm.patchable_call(emitter.linker.method_address(method))
    emitter.site()
    if kind := instruction.pushes:
        frame.push_copy(kind, XMM0 if kind in "FD" else RAX)
