"""JET's second pass: the prologue, each block in turn, and the landing pads."""

from collections.abc import Callable
from functools import partial

from ...frontends.java.bytecode import Instruction
from ...frontends.java.classes import Method, Number
from ...frontends.java.errors import LinkageError
from ...frontends.java.flow import BasicBlock, Flow, analyse, slots_of
from ...frontends.java.linking import check_instruction
from ...frontends.java.opcodes import Family
from ...runtime.java import abi
from ..compiled import Counters, LoopHook, MethodCode
from ..convention import arguments
from ..symbols import SymbolicLinker
from . import control, numeric, objects
from .assembler import RAX, RSP, Alu, Condition, Memory, Op
from .emitter import FILLED, Catches, Emitter, counter_at, thread
from .frame import MEMORY, REGISTER, Value

_JUMP_SIZE = 5
_LOOP_ALIGNMENT = 16
_UNLOCKING_PAD = "unlock"


def _constant(emitter: Emitter, instruction: Instruction) -> None:
    match instruction.operand:
        case Number(_, bits):
            pass
        case None:
            bits = 0
        case str(text):
            bits = emitter.linker.literal(text)
        case cls:
            bits = emitter.linker.class_address(cls.name)
    emitter.frame.push_constant(instruction.pushes, bits)


def _store(emitter: Emitter, instruction: Instruction) -> None:
    value = emitter.frame.pop()
    emitter.frame.store_local(instruction.operand, value)
    emitter.frame.release(value)


_TEMPLATES: dict[Family, Callable[[Emitter, Instruction], None]] = {
    Family.NOP: lambda emitter, _: None,
    Family.CONSTANT: _constant,
    Family.LOAD: lambda emitter, it: emitter.frame.push_local(it.pushes, it.operand),
    Family.STORE: _store,
    Family.INCREMENT: lambda emitter, it: emitter.frame.increment(*it.operand),
    Family.ARRAY_LOAD: objects.array_load,
    Family.ARRAY_STORE: objects.array_store,
    Family.SHUFFLE: lambda emitter, it: emitter.frame.shuffle(*it.operand),
    Family.ARITHMETIC: numeric.arithmetic,
    Family.CONVERT: numeric.convert,
    Family.COMPARE: numeric.compare,
    Family.IF: control.branch,
    Family.GOTO: lambda emitter, _: control.go_to(emitter, emitter.block.successors[0]),
    Family.SWITCH: control.switch,
    Family.RETURN: control.return_,
    Family.GET_STATIC: objects.get_static,
    Family.PUT_STATIC: objects.put_static,
    Family.GET_FIELD: objects.get_field,
    Family.PUT_FIELD: objects.put_field,
    Family.INVOKE: control.invoke,
    Family.NEW: objects.new,
    Family.NEW_ARRAY: objects.new_array,
    Family.ARRAY_LENGTH: objects.array_length,
    Family.THROW: control.throw,
    Family.CHECK_CAST: objects.check_cast,
    Family.INSTANCE_OF: objects.instance_of,
    Family.MONITOR_ENTER: partial(objects.monitor, abi.MONITOR_ENTER),
    Family.MONITOR_EXIT: partial(objects.monitor, abi.MONITOR_EXIT),
}
_LEAVES_BLOCK = {Family.IF, Family.GOTO, Family.SWITCH, Family.RETURN, Family.THROW}


def _yield_point(emitter: Emitter) -> None:
    emitter.asm.alu_immediate(Alu.CMP, thread(abi.THREAD_POLL), 0)
    emitter.detour(Condition.NE, partial(emitter.call_runtime, abi.YIELD))()


def _has_several_calls(flow: Flow) -> bool:
    """Only through such methods can a recursion last longer than the stack is deep."""
    families = [each.opcode.family for block in flow.blocks for each in block.instructions]
    return families.count(Family.INVOKE) > 1


def _prologue(emitter: Emitter) -> None:
    asm, frame, method = emitter.asm, emitter.frame, emitter.method
    lowest = RSP
    if frame.size > abi.SMALL_FRAME:
        asm.op(Op.LEA, lowest := RAX, Memory(RSP, -frame.size), wide=True)
    asm.alu(Alu.CMP, lowest, thread(abi.THREAD_STACK_LIMIT), wide=True)
    asm.jump_to(emitter.linker.routine(abi.STACK_OVERFLOW.symbol), Condition.B)
    asm.alu_immediate(Alu.SUB, RSP, frame.size, wide=True)
    local = 0
    for argument in arguments(method.parameter_kinds):
        if argument.register is None:
            value = Value(argument.kind, MEMORY, frame.size + 8 + 8 * argument.index)
        else:
            value = Value(argument.kind, REGISTER, argument.register)
        frame.store(frame.local(local), value)
        local += len(slots_of(argument.kind))
    frame.start_locals(slots_of(method.parameter_kinds))
    if _has_several_calls(emitter.flow):
        _yield_point(emitter)
    if emitter.counters:
        emitter.count_down(counter_at(emitter.counters.entries))
    if method.is_synchronized:
        if method.is_static:
            frame.push_constant("L", emitter.linker.class_address(method.owner.name))
        else:
            frame.push_local("L", 0)
        frame.store_local(frame.lock_local, frame.stack[-1])
        objects.monitor(abi.MONITOR_ENTER, emitter)


def _catches(emitter: Emitter, block: BasicBlock) -> Catches:
    """A class that cannot be loaded has no instance to catch."""
    catches: Catches = tuple(
        (emitter.linker.class_address(name) if name else 0, ("pad", handler))
        for name, handler in block.handlers
        if name is None or emitter.hierarchy.find(name)
    )
    return (*catches, (0, _UNLOCKING_PAD)) if emitter.method.is_synchronized else catches


def _count_block(emitter: Emitter, counters: Counters, block: BasicBlock) -> None:
    asm = emitter.asm
    if block.is_loop_header:
        asm.keep_in_one_word(_JUMP_SIZE)
        start = asm.here
        emitter.count_down(counter_at(counters.loops[block.offset]))
        counters.hooks[block.offset] = LoopHook(start, asm.here)
    elif block.offset in counters.arrivals:
        emitter.count(counters.arrivals[block.offset])


def _block(emitter: Emitter, block: BasicBlock) -> None:
    pins = emitter.pins.get(block, ())
    emitter.frame.start_block(block.stack, pins)
    emitter.asm.bind(block)
    if pins and block.is_loop_header:
        emitter.frame.fill(pins)
        emitter.asm.align(_LOOP_ALIGNMENT)
    emitter.asm.bind((FILLED, block))
    emitter.block, emitter.offset, emitter.catches = block, block.offset, _catches(emitter, block)
    if block.is_loop_header:
        _yield_point(emitter)
    if emitter.counters:
        _count_block(emitter, emitter.counters, block)
    ordering = control.ordering_for_branch(block)
    try:
        for instruction in block.instructions:
            if instruction is ordering:
                return control.branch(emitter, block.instructions[-1], ordering)
            emitter.offset = instruction.offset
            check_instruction(emitter.hierarchy, emitter.method, instruction)
            for check in emitter.interface_checks.get(instruction.offset, ()):
                objects.check_interface(emitter, check)
            _TEMPLATES[instruction.opcode.family](emitter, instruction)
    except LinkageError as error:
        return emitter.throw_linkage(error)
    if block.instructions[-1].opcode.family not in _LEAVES_BLOCK:
        control.go_to(emitter, block.successors[0])


def _land(emitter: Emitter, label: object) -> None:
    emitter.asm.bind(label)
    emitter.frame.start_block("L")
    emitter.asm.op(Op.LOAD, RAX, thread(abi.THREAD_EXCEPTION), wide=True)
    emitter.asm.op(Op.STORE, RAX, emitter.frame.slot(0), wide=True)


def _landing_pads(emitter: Emitter) -> None:
    frame = emitter.frame
    for handler in dict.fromkeys(to for block in emitter.flow.blocks for _, to in block.handlers):
        _land(emitter, ("pad", handler))
        # A handler of OutOfMemoryError counts on the collector to take what the `try` held.
        frame.clear_references(handler.live_locals)
        emitter.asm.jump(handler)
    if emitter.method.is_synchronized:
        _land(emitter, _UNLOCKING_PAD)
        control.unlock(emitter)
        control.throw(emitter)


def _counters(flow: Flow) -> Counters:
    loops = [block.offset for block in flow.blocks if block.is_loop_header]
    falls: list[int] = []
    arrivals: list[BasicBlock] = []
    for block in flow.blocks:
        last = block.instructions[-1]
        if last.opcode.family is Family.IF:
            falls.append(last.offset)
        elif last.opcode.family is Family.SWITCH:
            arrivals += block.successors
        arrivals += (handler for _, handler in block.handlers)
    return Counters(loops, falls, [block.offset for block in dict.fromkeys(arrivals)])


def compile_method(method: Method, linker: SymbolicLinker, counts: bool) -> MethodCode:
    """Compile a method that has code. With `counts`, the code keeps a profile."""
    flow = analyse(method)
    can_get_hot = method.name != "<clinit>" or any(block.is_loop_header for block in flow.blocks)
    counters = _counters(flow) if counts and can_get_hot else None
    emitter = Emitter(flow, linker, counters)
    _prologue(emitter)
    blocks = sorted(flow.blocks, key=lambda block: block.offset)
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        emitter.next_block = following
        _block(emitter, block)
    _landing_pads(emitter)
    emitter.emit_deferred()
    if counters and counters.loops:
        labels = emitter.asm.labels
        counters.block_code = {block.offset: labels[FILLED, block] for block in blocks}
        counters.unlocking_pad = labels.get(_UNLOCKING_PAD)
    return MethodCode(emitter.piece(), len(flow.code.bytecode), counters)
