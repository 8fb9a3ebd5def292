"""Builds classes in memory, for code that no class file holds."""

from __future__ import annotations

import struct
from collections.abc import Iterable

from .classes import Access, ClassFile, ClassRef, Code, Constant, Field, MemberRef, Method, Number
from .descriptors import OBJECT, class_name, kind_of, slot_count
from .opcodes import OPCODE_NUMBERS, OPCODES

_PREFIXES = {"I": "i", "J": "l", "F": "f", "D": "d", "L": "a", "": ""}
_SPARE_STACK = 8
"""Slots that a method may use beyond two copies of its arguments."""


def typed(descriptor: str, stem: str) -> str:
    """The mnemonic that does `stem` for a type: `lload`, `areturn`."""
    return _PREFIXES[kind_of(descriptor)] + stem


class ClassBuilder:
    def __init__(self, name: str, origin: str, interfaces: Iterable[str] = ()) -> None:
        self._pool: list[Constant] = []
        flags = Access.FINAL | Access.SYNTHETIC
        self.cls = ClassFile(name, OBJECT, tuple(interfaces), flags, origin, self._pool.__getitem__)

    def index(self, constant: Constant) -> int:
        self._pool.append(constant)
        return len(self._pool) - 1

    def field(self, flags: int, name: str, descriptor: str) -> MemberRef:
        field = self.cls.fields[name, descriptor] = Field(self.cls, flags, name, descriptor)
        return field.ref

    def method(self, flags: int, name: str, descriptor: str) -> Assembler:
        method = self.cls.methods[name, descriptor] = Method(self.cls, flags, name, descriptor)
        return Assembler(self, method)


class Assembler:
    """Appends instructions to one method."""

    def __init__(self, builder: ClassBuilder, method: Method) -> None:
        self._builder = builder
        self._bytes = bytearray()
        self._locals = slot_count(method.parameter_kinds)
        self.max_stack = 2 * self._locals + _SPARE_STACK
        self.method = method
        method.read_code = lambda: Code(self.max_stack, self._locals, bytes(self._bytes))

    def op(self, mnemonic: str, *fields: int) -> None:
        number = OPCODE_NUMBERS[mnemonic]
        self._bytes += struct.pack(">B" + OPCODES[number].layout, number, *fields)

    def refer(self, mnemonic: str, constant: Constant) -> None:
        self.op(mnemonic, self._builder.index(constant))

    def call(self, variant: str, callee: str) -> None:
        self.refer(f"invoke{variant}", MemberRef.parse(callee))

    def push(self, constant: Constant | int) -> None:
        if isinstance(constant, int):
            constant = Number("I", constant)
        wide = isinstance(constant, Number) and constant.kind in "JD"
        self.refer("ldc2_w" if wide else "ldc_w", constant)

    def slot_of(self, index: int) -> int:
        """The local of a parameter, counting the receiver."""
        return slot_count(self.method.parameter_kinds[:index])

    def load_parameter(self, index: int) -> None:
        self.op(typed(self.method.parameter_kinds[index], "load"), self.slot_of(index))

    def cast(self, descriptor: str) -> None:
        if class_name(descriptor) != OBJECT:
            self.refer("checkcast", ClassRef(class_name(descriptor)))

    def finish(self) -> None:
        """Return what is on the stack."""
        self.op(typed(self.method.signature.result, "return"))

    def branch(self, mnemonic: str) -> int:
        """A forward branch, to be given to `land`."""
        self.op(mnemonic, 0)
        return len(self._bytes) - 3

    def land(self, *branches: int) -> None:
        for branch in branches:
            struct.pack_into(">h", self._bytes, branch + 1, len(self._bytes) - branch)
