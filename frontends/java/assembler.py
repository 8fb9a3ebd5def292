"""Builds classes in memory, for code that no class file holds."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from .classes import (
    Access,
    ClassFile,
    ClassRef,
    Code,
    Constant,
    Field,
    MemberRef,
    Method,
    Number,
    renamed,
)
from .descriptors import OBJECT, class_name, is_reference, kind_of, slot_count, source_name
from .opcodes import OPCODE_NUMBERS, OPCODES

_T = TypeVar("_T")

BOXES = {
    "Z": "java/lang/Boolean",
    "B": "java/lang/Byte",
    "C": "java/lang/Character",
    "S": "java/lang/Short",
    "I": "java/lang/Integer",
    "J": "java/lang/Long",
    "F": "java/lang/Float",
    "D": "java/lang/Double",
}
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

    def resolve_as(self, loader: int, resolver: Callable[[str], str] | None) -> None:
        """Put the class in a loader's name space."""
        self.cls.loader, self.cls.resolver = loader, resolver
        if resolver:
            self.cls.constant = lambda index: renamed(self._pool[index], resolver)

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

    def box(self, descriptor: str) -> None:
        if box := BOXES.get(descriptor):
            self.call("static", f"{box}.valueOf({descriptor})L{box};")

    def unbox(self, descriptor: str) -> None:
        """Take the `Object` on the stack for a value of this type, or for its box."""
        if descriptor == "V":
            self.op("pop")
        elif is_reference(descriptor):
            self.cast(descriptor)
        else:
            self.cast(f"L{BOXES[descriptor]};")
            self.call(
                "virtual", f"{BOXES[descriptor]}.{source_name(descriptor)}Value(){descriptor}"
            )

    def push_class(self, descriptor: str) -> None:
        if is_reference(descriptor):
            self.push(ClassRef(class_name(descriptor)))
        else:
            box = BOXES.get(descriptor, "java/lang/Void")
            self.refer("getstatic", MemberRef(box, "TYPE", "Ljava/lang/Class;"))

    def push_array(self, items: Sequence[_T], push_item: Callable[[_T], None]) -> None:
        """An `Object[]` of what `push_item` leaves for each."""
        self.max_stack += 3 * bool(items)
        self.push(len(items))
        self.refer("anewarray", ClassRef(OBJECT))
        for index, item in enumerate(items):
            self.op("dup")
            self.push(index)
            push_item(item)
            self.op("aastore")

    def push_arguments(self, skipped: int = 0) -> None:
        """The declared parameters, boxed in an array."""
        parameters, first = self.method.signature.parameters, 0 if self.method.is_static else 1

        def push_boxed(index: int) -> None:
            self.load_parameter(first + index)
            self.box(parameters[index])

        self.push_array(range(skipped, len(parameters)), push_boxed)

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
