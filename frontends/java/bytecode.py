"""Decodes a method's bytes into instructions whose operands need no further look-up.

An `invokedynamic` comes out as a static call of a hidden class, which `dynamic` makes on demand.
So do the calls that `handles` names, and the constants that only the library can make.
"""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from .classes import ClassFile, ClassRef, Dynamic, Malformed, MemberRef, Method, Number
from .classfile import Cursor
from .descriptors import array_of, kind_of, signature, slot_count
from .handles import EXPANDED_BOOTSTRAPS, constant_type, site_descriptor
from .opcodes import NEWARRAY_ELEMENTS, OPCODE_NUMBERS, OPCODES, Family, Opcode

CALL_SITE_INFIX = "$$Dynamic$"
CALL_SITE_METHOD = "<site>"
"""No class file can declare this name, so it cannot clash with a lambda's own method."""

_T = TypeVar("_T")
_INVOKE_STATIC = OPCODES[OPCODE_NUMBERS["invokestatic"]]
_INVOKE_DYNAMIC = OPCODES[OPCODE_NUMBERS["invokedynamic"]]
_FIELD_ACCESSES = (Family.GET_STATIC, Family.PUT_STATIC, Family.GET_FIELD, Family.PUT_FIELD)
_LOCAL_ACCESSES = (Family.LOAD, Family.STORE, Family.INCREMENT)
_LEAVES = (Family.GOTO, Family.SWITCH, Family.RETURN, Family.THROW)


class UnsupportedSubroutine(Malformed):
    """`jsr` or `ret`, which old class files may rightly hold."""


@dataclass(frozen=True)
class Switch:
    cases: tuple[tuple[int, int], ...]
    """Pairs of a key and its target, sorted by key."""
    default: int


@dataclass(slots=True)
class Instruction:
    offset: int
    opcode: Opcode
    operand: Any
    """What `Family` says. Branch targets are offsets from the start of the method."""
    pops: str
    """The kinds that it takes from the stack, deepest first. A shuffle leaves this empty."""
    pushes: str


def _site(cls: ClassFile, index: int, descriptor: str) -> MemberRef:
    return MemberRef(f"{cls.name}{CALL_SITE_INFIX}{index}", CALL_SITE_METHOD, descriptor)


def site_index(name: str) -> int | None:
    """The constant of its host that a call site's class stands for."""
    index = name.rpartition(CALL_SITE_INFIX)[2].partition("$")[0]
    return int(index) if index.isdecimal() else None


def _with_own_class(method: Method, instruction: Instruction) -> MemberRef:
    """A bootstrap method runs once for each instruction, though several may share a constant."""
    site = instruction.operand
    dynamic = (method.lender or method.owner).constant(site_index(site.owner) or 0)
    if not isinstance(dynamic, Dynamic) or dynamic.bootstrap_name in EXPANDED_BOOTSTRAPS:
        return site
    checksum = zlib.crc32((method.name + method.descriptor).encode())
    return replace(site, owner=f"{site.owner}${checksum}${instruction.offset}")


def _constant(cls: ClassFile, index: int, expected: type[_T]) -> _T:
    constant = cls.constant(index)
    if not isinstance(constant, expected):
        raise Malformed(f"constant {index} is no {expected.__name__}")
    return constant


def _switch(cursor: Cursor, opcode: Opcode, offset: int) -> Switch:
    cursor.position += -cursor.position % 4
    if opcode.mnemonic == "tableswitch":
        default, low, high = cursor.read(">iii")
        if low > high:
            raise Malformed("the switch's range is empty")
        cases = list(enumerate(cursor.read(f">{high - low + 1}i"), start=low))
    else:
        default, count = cursor.read(">iI")
        words = cursor.read(f">{2 * count}i")
        if list(words[::2]) != sorted(set(words[::2])):
            raise Malformed("the switch's keys are not sorted")
        cases = list(zip(words[::2], words[1::2], strict=True))
    return Switch(tuple((key, offset + jump) for key, jump in cases), offset + default)


def _load_constant(cls: ClassFile, opcode: Opcode, index: int) -> tuple[Any, str]:
    constant = cls.constant(index)
    match constant:
        case Number(kind):
            pass
        case Dynamic(descriptor=descriptor) if descriptor[0] != "(":
            kind = kind_of(descriptor)
        case Dynamic() | MemberRef():
            raise Malformed(f"constant {index} cannot be loaded")
        case _:
            kind = "L"
    if (kind in "JD") != (opcode.mnemonic == "ldc2_w"):
        raise Malformed(f"constant {index} has the wrong size for {opcode.mnemonic}")
    return constant, kind


def _call(cls: ClassFile, opcode: Opcode, index: int) -> tuple[Opcode, MemberRef]:
    is_dynamic = opcode.mnemonic == "invokedynamic"
    callee = _constant(cls, index, Dynamic) if is_dynamic else _constant(cls, index, MemberRef)
    descriptor = callee.descriptor
    if descriptor[0] != "(":
        raise Malformed(f"constant {index} is no method")
    if isinstance(callee, MemberRef):
        is_constructor = (callee.name, opcode.variant) == ("<init>", "special")
        if callee.name[0] == "<" and not is_constructor and not cls.is_hidden:
            raise Malformed(f"{opcode.mnemonic} cannot call {callee}")
        if callee.name == "<init>" and not descriptor.endswith(")V"):
            raise Malformed(f"the constructor {callee} has a result")
        if (descriptor := site_descriptor(callee)) is None:
            return opcode, callee
        opcode = _INVOKE_STATIC
    return opcode, _site(cls, index, descriptor)


def _array_class(cls: ClassFile, opcode: Opcode, index: int, dimensions: int) -> str:
    if opcode.mnemonic == "newarray":
        if index not in NEWARRAY_ELEMENTS:
            raise Malformed(f"{index} is no type of array")
        return "[" + NEWARRAY_ELEMENTS[index]
    name = _constant(cls, index, ClassRef).name
    if opcode.mnemonic == "anewarray":
        return array_of(name)
    if not dimensions or not name.startswith("[" * dimensions):
        raise Malformed(f"{name} cannot be made with {dimensions} dimensions")
    return name


def _with_operand(cursor: Cursor, cls: ClassFile, opcode: Opcode, offset: int) -> Instruction:
    family, pops, pushes = opcode.family, opcode.pops, opcode.pushes
    fields = cursor.read(">" + opcode.layout)
    operand: Any = fields[0]
    if family is Family.INVOKE:
        is_padded = opcode.layout != "H"
        opcode, operand = _call(cls, opcode, operand)
        callee = signature(operand.descriptor)
        pops = opcode.pops + "".join(map(kind_of, callee.parameters))
        count = slot_count(pops) if opcode.variant == "interface" else 0
        if (
            is_padded
            and not cls.is_hidden
            and cursor.data[offset + 3 : offset + 5] != bytes([count % 256, 0])
        ):
            raise Malformed(f"the two bytes after the call's constant are not {count} and 0")
        pushes = kind_of(callee.result)
    elif family in _FIELD_ACCESSES:
        operand = _constant(cls, operand, MemberRef)
        if operand.descriptor[0] == "(":
            raise Malformed(f"{operand} is no field")
        if family in (Family.GET_STATIC, Family.GET_FIELD):
            pushes = kind_of(operand.descriptor)
        else:
            pops += kind_of(operand.descriptor)
    elif family is Family.IF or family is Family.GOTO:
        operand += offset
    elif family is Family.CONSTANT:
        if pushes:
            operand = Number("I", operand)
        else:
            operand, pushes = _load_constant(cls, opcode, operand)
            if made := constant_type(operand):
                opcode, operand = _INVOKE_STATIC, _site(cls, fields[0], f"(){made}")
    elif family is Family.INCREMENT:
        operand = fields
    elif family is Family.NEW_ARRAY:
        operand = _array_class(cls, opcode, operand, fields[-1])
        pops = pops or "I" * fields[-1]
    elif family not in _LOCAL_ACCESSES:
        operand = _constant(cls, operand, ClassRef).name
        if family is Family.NEW and operand[0] == "[":
            raise Malformed("new cannot make an array")
    return Instruction(offset, opcode, operand, pops, pushes)


def _opcode(cursor: Cursor) -> Opcode:
    number = cursor.u1()
    if number >= len(OPCODES):
        raise Malformed(f"{number} is no opcode")
    opcode = OPCODES[number]
    if opcode.family is Family.SUBROUTINE:
        raise UnsupportedSubroutine(
            f"{opcode.mnemonic} is not supported; compile the class for Java 6 or later"
        )
    return opcode


def _instruction(cursor: Cursor, cls: ClassFile) -> Instruction:
    offset = cursor.position
    opcode = _opcode(cursor)
    operand = opcode.implied
    if opcode.layout:
        return _with_operand(cursor, cls, opcode, offset)
    if opcode.family is Family.SWITCH:
        operand = _switch(cursor, opcode, offset)
    elif opcode.family is Family.WIDE:
        opcode = _opcode(cursor)
        if opcode.family not in _LOCAL_ACCESSES or not opcode.layout:
            raise Malformed(f"wide cannot prefix {opcode.mnemonic}")
        operand = cursor.read(">Hh") if opcode.family is Family.INCREMENT else cursor.u2()
    return Instruction(offset, opcode, operand, opcode.pops, opcode.pushes)


def instructions_of(code: bytes, cls: ClassFile) -> Iterator[tuple[Instruction, int]]:
    """Each instruction, with the offset at which it ends. Raises `Malformed`."""
    cursor = Cursor(code)
    while cursor.position < len(code):
        yield _instruction(cursor, cls), cursor.position


def decode(method: Method) -> list[Instruction]:
    """The instructions of a method that has code, in order."""
    assert method.code is not None
    instructions: list[Instruction] = []
    offset = 0
    try:
        for instruction, end in instructions_of(
            method.code.bytecode, method.lender or method.owner
        ):
            if instruction.opcode is _INVOKE_DYNAMIC:
                instruction.operand = _with_own_class(method, instruction)
            instructions.append(instruction)
            offset = end
    except Malformed as fault:
        raise method.error(str(fault), offset) from None
    return instructions


def branch_targets(instruction: Instruction) -> list[int]:
    """Where it may jump. A switch's default comes first."""
    match instruction.opcode.family:
        case Family.IF | Family.GOTO:
            return [instruction.operand]
        case Family.SWITCH:
            return [instruction.operand.default, *(to for _, to in instruction.operand.cases)]
        case _:
            return []


def falls_through(instruction: Instruction) -> bool:
    """Whether the next instruction may run after it."""
    return instruction.opcode.family not in _LEAVES
