"""JET's templates for fields, arrays, allocation, type tests and monitors."""

from functools import partial

from ...frontends.java.access import check_class
from ...frontends.java.bytecode import Instruction
from ...frontends.java.classes import Field
from ...frontends.java.descriptors import OBJECT, kind_of
from ...frontends.java.errors import LinkageError, incompatible
from ...frontends.java.verifier import InterfaceCheck
from ...runtime.java import abi
from .assembler import R11, RAX, RDI, RDX, RSI, SCALAR, Alu, Condition, Memory, Op, Shift
from .emitter import Emitter, thread
from .frame import CONSTANT, REGISTER, Value

NARROW_LOADS = {"Z": Op.MOVZX_BYTE, "B": Op.MOVSX_BYTE, "C": Op.MOVZX_WORD, "S": Op.MOVSX_WORD}
_NARROW_STORES = {"Z": Op.STORE_BYTE, "B": Op.STORE_BYTE, "C": Op.STORE_WORD, "S": Op.STORE_WORD}


def _load(emitter: Emitter, descriptor: str, source: Memory) -> None:
    """Push a value from memory. The registers of the address may have been released."""
    kind = kind_of(descriptor)
    value = Value(kind, REGISTER, emitter.frame.allocate(kind in "FD"))
    if value.is_float:
        emitter.asm.op(SCALAR[kind] | Op.LOAD_FLOAT, value.number, source)
    else:
        emitter.asm.op(NARROW_LOADS.get(descriptor, Op.LOAD), value.number, source, value.wide)
    emitter.frame.push(value)


def _store(emitter: Emitter, descriptor: str, target: Memory, value: Value) -> None:
    asm, frame = emitter.asm, emitter.frame
    if descriptor in _NARROW_STORES:
        asm.op(_NARROW_STORES[descriptor], frame.readable(value), target)
    else:
        frame.store(target, value)
    if value.kind == "L" and value.place is not CONSTANT and target.base is not None:
        asm.op(Op.LEA, R11, target, wide=True)
        asm.shift(Shift.RIGHT, R11, abi.CARD_SHIFT, wide=True)
        asm.byte_immediate(None, Memory(R11, 0), 1)
    frame.release(value)


def _is_boolean(value: Value) -> bool:
    return value.place is CONSTANT and value.number in (0, 1)


def _store_field(emitter: Emitter, field: Field, target: Memory, value: Value) -> None:
    if field.descriptor == "Z" and not _is_boolean(value):
        emitter.asm.alu_immediate(Alu.AND, emitter.frame.in_register(value), 1)
    _store(emitter, field.descriptor, target, value)
    if field.is_volatile:
        emitter.asm.fence()


def _static(emitter: Emitter, instruction: Instruction) -> tuple[Field, Memory]:
    field = emitter.hierarchy.resolve_field(instruction.operand, static=True)
    emitter.initialize(field.owner)
    return field, Memory(None, emitter.linker.static_address(field))


def get_static(emitter: Emitter, instruction: Instruction) -> None:
    field, address = _static(emitter, instruction)
    _load(emitter, field.descriptor, address)


def put_static(emitter: Emitter, instruction: Instruction) -> None:
    field, address = _static(emitter, instruction)
    _store_field(emitter, field, address, emitter.frame.pop())


def get_field(emitter: Emitter, instruction: Instruction) -> None:
    field = emitter.hierarchy.resolve_field(instruction.operand, static=False)
    holder = emitter.frame.pop()
    address = Memory(emitter.check_null(holder), emitter.layout.field_offset(field))
    emitter.frame.release(holder)
    _load(emitter, field.descriptor, address)


def put_field(emitter: Emitter, instruction: Instruction) -> None:
    field = emitter.hierarchy.resolve_field(instruction.operand, static=False)
    holder, value = emitter.frame.pop_many(2)
    address = Memory(emitter.check_null(holder), emitter.layout.field_offset(field))
    _store_field(emitter, field, address, value)
    emitter.frame.release(holder)


def _element(emitter: Emitter, element: str, array: Value, index: Value) -> Memory:
    asm = emitter.asm
    base, register = emitter.check_null(array), emitter.frame.readable(index)
    length = Memory(base, abi.ARRAY_LENGTH)
    asm.alu(Alu.CMP, register, length)
    loads = partial(asm.op, Op.LOAD, RDI, register), partial(asm.op, Op.LOAD, RSI, length)
    emitter.throw_if(Condition.AE, abi.THROW_INDEX, *loads)
    return Memory(base, abi.ARRAY_DATA, register, abi.size_of(element))


def array_load(emitter: Emitter, instruction: Instruction) -> None:
    element = instruction.opcode.variant
    array, index = emitter.frame.pop_many(2)
    address = _element(emitter, element, array, index)
    emitter.frame.release(array, index)
    _load(emitter, element, address)


def _check_store(emitter: Emitter, array: int, value: int) -> None:
    asm = emitter.asm
    asm.op(Op.TEST, value, value, wide=True)
    with asm.unless(Condition.E):
        asm.op(Op.LOAD, RDI, Memory(value, abi.OBJECT_CLASS))
        asm.op(Op.LOAD, RSI, Memory(array, abi.OBJECT_CLASS))
        asm.op(Op.LOAD, RSI, Memory(RSI, abi.CLASS_ELEMENT))
        emitter.call_runtime(abi.IS_SUBTYPE)
        asm.op(Op.TEST, RAX, RAX)
        emitter.throw_if(Condition.E, abi.THROW_STORE, partial(asm.op, Op.LOAD, RDI, value, True))


def _mask_if_boolean(emitter: Emitter, array: int, value: int) -> None:
    """`bastore` serves two kinds of array, and keeps only the lowest bit for a `boolean[]`."""
    asm, booleans = emitter.asm, emitter.linker.class_address("[Z")
    asm.alu_immediate(Alu.CMP, Memory(array, abi.OBJECT_CLASS), booleans)
    with asm.unless(Condition.NE):
        asm.alu_immediate(Alu.AND, value, 1)


def array_store(emitter: Emitter, instruction: Instruction) -> None:
    element = instruction.opcode.variant
    array, index, value = emitter.frame.pop_many(3)
    address = _element(emitter, element, array, index)
    assert address.base is not None
    if element == "L" and (value.place is not CONSTANT or value.number):
        _check_store(emitter, address.base, emitter.frame.readable(value))
    if element == "B" and not _is_boolean(value):
        _mask_if_boolean(emitter, address.base, emitter.frame.in_register(value))
    _store(emitter, element, address, value)
    emitter.frame.release(array, index)


def array_length(emitter: Emitter, _: Instruction) -> None:
    array = emitter.frame.pop()
    address = Memory(emitter.check_null(array), abi.ARRAY_LENGTH)
    emitter.frame.release(array)
    _load(emitter, "I", address)


def _allocate(emitter: Emitter, cls: int, entry: abi.Entry) -> None:
    """With the size in rdx, and an array's length in esi."""
    asm = emitter.asm

    def call() -> None:
        asm.immediate(RDI, cls)
        emitter.call_runtime(entry)

    asm.op(Op.LOAD, RAX, thread(abi.THREAD_TOP), wide=True)
    asm.alu(Alu.ADD, RDX, RAX, wide=True)
    asm.alu(Alu.CMP, RDX, thread(abi.THREAD_END), wide=True)
    come_back = emitter.detour(Condition.A, call)
    asm.op(Op.STORE, RDX, thread(abi.THREAD_TOP), wide=True)
    asm.immediate(Memory(RAX, abi.OBJECT_CLASS), cls)
    if entry is abi.NEW_ARRAY:
        asm.op(Op.STORE, RSI, Memory(RAX, abi.ARRAY_LENGTH))
    come_back()
    emitter.frame.push_copy("L", RAX, non_null=True)


def new(emitter: Emitter, instruction: Instruction) -> None:
    cls = emitter.hierarchy.load(instruction.operand)
    if cls.is_abstract:
        raise LinkageError("InstantiationError", cls.name.replace("/", "."))
    emitter.initialize(cls)
    emitter.frame.spill_registers()
    emitter.asm.immediate(RDX, emitter.layout.instance_size(cls))
    _allocate(emitter, emitter.linker.class_address(cls.name), abi.NEW)


def _new_vector(emitter: Emitter, name: str) -> None:
    asm, frame, cls = emitter.asm, emitter.frame, emitter.linker.class_address(name)
    length = frame.pop()
    frame.spill_registers()
    frame.load(RSI, length)
    frame.release(length)
    padded = abi.ARRAY_DATA + abi.OBJECT_ALIGNMENT - 1
    asm.op(Op.LEA, RDX, Memory(None, padded, RSI, abi.size_of(name[1:])), wide=True)
    asm.alu_immediate(Alu.AND, RDX, -abi.OBJECT_ALIGNMENT, wide=True)
    _allocate(emitter, cls, abi.NEW_ARRAY)


def new_array(emitter: Emitter, instruction: Instruction) -> None:
    asm, frame, dimensions = emitter.asm, emitter.frame, len(instruction.pops)
    if dimensions == 1:
        return _new_vector(emitter, instruction.operand)
    cls = emitter.linker.class_address(instruction.operand)
    frame.push_constant("I", dimensions)
    _new_vector(emitter, "[I")
    *values, lengths = frame.pop_many(dimensions + 1)
    for index, value in enumerate(values):
        frame.store(Memory(lengths.number, abi.ARRAY_DATA + 4 * index), value)
    emitter.before_call()
    asm.immediate(RDI, cls)
    frame.load(RSI, lengths)
    frame.release(lengths, *values)
    emitter.call_runtime(abi.NEW_MULTIARRAY)
    frame.push_copy("L", RAX, non_null=True)


def _test_class(emitter: Emitter, register: int, name: str) -> bool:
    """Set the zero flag if the object, which is not null, is an instance of the class.

    Gives False, having emitted a throw, if the class cannot be loaded: only null gets by that.
    """
    try:
        check_class(emitter.hierarchy, emitter.method.owner, name)
    except LinkageError as error:
        emitter.throw_linkage(error)
        return False
    _compare_class(emitter, register, name)
    return True


def _compare_class(emitter: Emitter, register: int, name: str) -> None:
    asm, cls = emitter.asm, emitter.linker.class_address(name)
    offset = emitter.layout.check_offset(name)
    asm.op(Op.LOAD, RDI, Memory(register, abi.OBJECT_CLASS))
    asm.alu_immediate(Alu.CMP, Memory(RDI, offset), cls)
    if offset == abi.CLASS_CACHE:
        with asm.unless(Condition.E):
            asm.immediate(RSI, cls)
            emitter.call_runtime(abi.IS_SUBTYPE)
            asm.alu_immediate(Alu.CMP, RAX, 1)


def check_interface(emitter: Emitter, check: InterfaceCheck) -> None:
    asm, done = emitter.asm, object()
    emitter.frame.spill_all()
    emitter.frame.load(RDI, emitter.frame.stack[-check.depth])
    asm.op(Op.TEST, RDI, RDI, wide=True)
    asm.jump(done, Condition.E)
    _compare_class(emitter, RDI, check.name)
    asm.jump(done, Condition.E)
    emitter.throw_linkage(incompatible(check.message))
    asm.bind(done)


def check_cast(emitter: Emitter, instruction: Instruction) -> None:
    asm, name, done = emitter.asm, instruction.operand, object()
    if name == OBJECT:
        return
    value = emitter.frame.pop()
    register = emitter.frame.in_register(value)
    asm.op(Op.TEST, register, register, wide=True)
    asm.jump(done, Condition.E)
    if _test_class(emitter, register, name):
        cls = emitter.linker.class_address(name)
        loads = partial(asm.op, Op.LOAD, RDI, register, True), partial(asm.immediate, RSI, cls)
        emitter.throw_if(Condition.NE, abi.THROW_CAST, *loads)
    asm.bind(done)
    emitter.frame.push(value)


def instance_of(emitter: Emitter, instruction: Instruction) -> None:
    asm, done = emitter.asm, object()
    register = emitter.frame.in_register(emitter.frame.pop())
    asm.op(Op.TEST, register, register, wide=True)
    asm.jump(done, Condition.E)
    _test_class(emitter, register, instruction.operand)
    asm.op(Op.SET | Condition.E, 0, register)
    asm.op(Op.MOVZX_BYTE, register, register)
    asm.bind(done)
    emitter.frame.push_register("I", register)


def monitor(entry: abi.Entry, emitter: Emitter, _: Instruction | None = None) -> None:
    value = emitter.frame.pop()
    emitter.asm.op(Op.LOAD, RDI, emitter.check_null(value), wide=True)
    emitter.frame.release(value)
    emitter.before_call()
    emitter.call_runtime(entry)
