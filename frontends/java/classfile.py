"""The class-file format (JVMS chapter 4), from Java 1.1 to 25.

A program uses a small part of each library class, so constants and method bodies are decoded on
first use. Whatever is decoded is checked.
"""

import struct
from collections.abc import Iterator
from enum import IntEnum
from functools import partial
from typing import Any, TypeVar

from ...diagnostics import Error, Place
from . import descriptors
from .classes import (
    Access,
    ClassFile,
    ClassRef,
    Code,
    Constant,
    Dynamic,
    Field,
    HandleKind,
    Handler,
    Malformed,
    MemberRef,
    Method,
    MethodHandle,
    MethodType,
    Nesting,
    Number,
)

MAGIC = b"\xca\xfe\xba\xbe"
NEWEST_JAVA = 25
_VERSION_OF_JAVA_0 = 44
_DEEPEST_CONSTANT = 16

_T = TypeVar("_T")


class _Tag(IntEnum):
    UTF8 = 1
    INTEGER = 3
    FLOAT = 4
    LONG = 5
    DOUBLE = 6
    CLASS = 7
    STRING = 8
    FIELD = 9
    METHOD = 10
    INTERFACE_METHOD = 11
    NAME_AND_TYPE = 12
    METHOD_HANDLE = 15
    METHOD_TYPE = 16
    DYNAMIC = 17
    INVOKE_DYNAMIC = 18
    MODULE = 19
    PACKAGE = 20


_LAYOUTS = {
    _Tag.UTF8: ">H",
    _Tag.INTEGER: ">i",
    _Tag.FLOAT: ">I",
    _Tag.LONG: ">q",
    _Tag.DOUBLE: ">Q",
    _Tag.CLASS: ">H",
    _Tag.STRING: ">H",
    _Tag.FIELD: ">HH",
    _Tag.METHOD: ">HH",
    _Tag.INTERFACE_METHOD: ">HH",
    _Tag.NAME_AND_TYPE: ">HH",
    _Tag.METHOD_HANDLE: ">BH",
    _Tag.METHOD_TYPE: ">H",
    _Tag.DYNAMIC: ">HH",
    _Tag.INVOKE_DYNAMIC: ">HH",
    _Tag.MODULE: ">H",
    _Tag.PACKAGE: ">H",
}
_SIZES = {int(tag): 1 + struct.calcsize(layout) for tag, layout in _LAYOUTS.items()}
_NUMBER_KINDS = {_Tag.INTEGER: "I", _Tag.FLOAT: "F", _Tag.LONG: "J", _Tag.DOUBLE: "D"}


class Cursor:
    """Reads big-endian data, and raises `Malformed` at its end."""

    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data = data
        self.position = position

    def read(self, layout: str) -> tuple[Any, ...]:
        try:
            values = struct.unpack_from(layout, self.data, self.position)
        except struct.error:
            raise Malformed("the data is truncated") from None
        self.position += struct.calcsize(layout)
        return values

    def u1(self) -> int:
        if self.position >= len(self.data):
            raise Malformed("the data is truncated")
        self.position += 1
        return self.data[self.position - 1]

    def u2(self) -> int:
        return self.read(">H")[0]

    def take(self, size: int) -> bytes:
        return self.read(f"{size}s")[0]

    def table(self, row: str) -> list[tuple[Any, ...]]:
        """A count, and that many rows."""
        return [self.read(row) for _ in range(self.u2())]


def _decode_modified_utf8(raw: bytes) -> str:
    if raw.isascii():
        return raw.decode()
    try:
        if max(raw) < 0xF0:
            return raw.replace(b"\xc0\x80", b"\0").decode(errors="surrogatepass")
    except UnicodeDecodeError:
        pass
    raise Malformed("a constant is not modified UTF-8")


class Pool:
    def __init__(self, cursor: Cursor) -> None:
        count = cursor.u2()
        data, position = cursor.data, cursor.position
        offsets = [0]
        while len(offsets) < count:
            if position + 3 > len(data):
                raise Malformed("the constant pool is truncated")
            tag = data[position]
            if tag not in _SIZES:
                raise Malformed(f"constant {len(offsets)} has the unknown tag {tag}")
            offsets.append(position)
            if tag == 1:
                position += data[position + 1] << 8 | data[position + 2]
            elif tag in (5, 6):
                offsets.append(0)
            position += _SIZES[tag]
        cursor.position = position
        self._data = data
        self.offsets = offsets
        """Where each constant starts; 0 for an index that has none."""
        self._texts: dict[int, str] = {}
        self._constants: dict[int, Constant] = {}
        self.bootstraps: list[tuple[int, list[int]]] = []

    def _entry(self, index: int, expected: _Tag | None = None) -> tuple[int, tuple[int, ...]]:
        offset = self.offsets[index] if index < len(self.offsets) else 0
        if not offset:
            raise Malformed(f"there is no constant {index}")
        tag = self._data[offset]
        if expected and tag != expected:
            raise Malformed(f"constant {index} is {_Tag(tag).name}, not {expected.name}")
        return tag, struct.unpack_from(_LAYOUTS[tag], self._data, offset + 1)  # pyright: ignore[reportArgumentType]

    def text(self, index: int) -> str:
        if index not in self._texts:
            _, (size,) = self._entry(index, _Tag.UTF8)
            start = self.offsets[index] + 3
            self._texts[index] = _decode_modified_utf8(self._data[start : start + size])
        return self._texts[index]

    def name(self, index: int) -> str:
        """Text that must be Unicode, with each surrogate pair as one character."""
        text = self.text(index)
        try:
            return (
                text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16")
            )
        except UnicodeDecodeError:
            raise Malformed(f"the name {text!r} holds half a character") from None

    def class_name(self, index: int) -> str:
        name = self.name(self._entry(index, _Tag.CLASS)[1][0])
        if not descriptors.is_class_name(name):
            raise Malformed(f"{name!r} is no class name")
        return name

    def member(self, name: int, descriptor: int, is_method: bool) -> tuple[str, str]:
        """A member's name and descriptor."""
        texts = self.name(name), self.name(descriptor)
        if not texts[0] or any(character in texts[0] for character in ".;[/"):
            raise Malformed(f"{texts[0]!r} is no name for a member")
        is_valid = (
            descriptors.is_method_descriptor if is_method else descriptors.is_field_descriptor
        )
        if not is_valid(texts[1]):
            raise Malformed(f"{texts[0]} has the bad descriptor {texts[1]!r}")
        return texts

    def _name_and_type(self, index: int, is_method: bool) -> tuple[str, str]:
        name, descriptor = self._entry(index, _Tag.NAME_AND_TYPE)[1]
        return self.member(name, descriptor, is_method)

    def constant(self, index: int, depth: int = 0) -> Constant:
        if depth > _DEEPEST_CONSTANT:
            raise Malformed(f"constant {index} is defined by itself")
        if index not in self._constants:
            self._constants[index] = self._decode(index, depth + 1)
        return self._constants[index]

    def _typed(self, index: int, expected: type[_T], depth: int) -> _T:
        constant = self.constant(index, depth)
        if not isinstance(constant, expected):
            raise Malformed(f"constant {index} is no {expected.__name__}")
        return constant

    def _decode(self, index: int, depth: int) -> Constant:
        tag, (first, *rest) = self._entry(index)
        match tag:
            case _Tag.FIELD | _Tag.METHOD | _Tag.INTERFACE_METHOD:
                member = self._name_and_type(rest[0], tag != _Tag.FIELD)
                return MemberRef(self.class_name(first), *member, tag == _Tag.INTERFACE_METHOD)
            case _Tag.CLASS:
                return ClassRef(self.class_name(index))
            case _Tag.STRING:
                return self.text(first)
            case _Tag.INTEGER | _Tag.FLOAT | _Tag.LONG | _Tag.DOUBLE:
                return Number(_NUMBER_KINDS[_Tag(tag)], first)
            case _Tag.METHOD_TYPE if descriptors.is_method_descriptor(self.text(first)):
                return MethodType(self.name(first))
            case _Tag.METHOD_HANDLE if 1 <= first <= len(HandleKind):
                member = self._typed(rest[0], MemberRef, depth)
                if (first >= HandleKind.INVOKE_VIRTUAL) == member.descriptor.startswith("("):
                    return MethodHandle(HandleKind(first), member)
            case _Tag.DYNAMIC | _Tag.INVOKE_DYNAMIC if first < len(self.bootstraps):
                handle, arguments = self.bootstraps[first]
                return Dynamic(
                    index,
                    self._typed(handle, MethodHandle, depth).member,
                    tuple(self.constant(argument, depth) for argument in arguments),
                    *self._name_and_type(rest[0], tag == _Tag.INVOKE_DYNAMIC),
                )
        raise Malformed(f"constant {index} is a {_Tag(tag).name} that cannot be used")


def _attributes(cursor: Cursor, pool: Pool) -> Iterator[tuple[str, Cursor]]:
    for _ in range(cursor.u2()):
        name, size = cursor.read(">HI")
        yield pool.text(name), Cursor(cursor.take(size))


def _read_code(data: bytes, pool: Pool) -> Code:
    cursor = Cursor(data)
    max_stack, max_locals, size = cursor.read(">HHI")
    if not 0 < size < 1 << 16:
        raise Malformed(f"a method cannot hold {size} bytes of code")
    bytecode = cursor.take(size)
    handlers = tuple(
        Handler(start, end, target, pool.class_name(catches) if catches else None)
        for start, end, target, catches in cursor.table(">HHHH")
    )
    attributes = list(_attributes(cursor, pool))
    lines = sorted(
        row
        for name, attribute in attributes
        if name == "LineNumberTable"
        for row in attribute.table(">HH")
    )
    stack_map = next((each.data for name, each in attributes if name == "StackMapTable"), None)
    return Code(max_stack, max_locals, bytecode, handlers, tuple(lines), stack_map)


def _read_field(cursor: Cursor, pool: Pool, owner: ClassFile) -> Field:
    flags, name, descriptor = cursor.read(">HHH")
    field = Field(owner, flags, *pool.member(name, descriptor, is_method=False))
    for name, attribute in _attributes(cursor, pool):
        if name == "ConstantValue" and field.is_static:
            match pool.constant(attribute.u2()):
                case Number(kind) as value if kind == descriptors.kind_of(field.descriptor):
                    field.constant = value
                case str(value) if field.descriptor == f"L{descriptors.STRING};":
                    field.constant = value
                case _:
                    raise Malformed(f"the value of {field.name} does not have its type")
    return field


def _read_method(cursor: Cursor, pool: Pool, owner: ClassFile) -> Method:
    flags, name, descriptor = cursor.read(">HHH")
    method = Method(owner, flags, *pool.member(name, descriptor, is_method=True))
    for name, attribute in _attributes(cursor, pool):
        if name == "Code":
            method.read_code = partial(_read_code, attribute.data, pool)
    if (method.read_code is None) != bool(flags & (Access.ABSTRACT | Access.NATIVE)):
        raise method.error("a method has code unless it is abstract or native")
    if method.name == "<clinit>":
        method.flags |= Access.STATIC
    return method


def _read_members(cursor: Cursor, pool: Pool, cls: ClassFile) -> None:
    for members, read in ((cls.fields, _read_field), (cls.methods, _read_method)):
        for _ in range(cursor.u2()):
            member: Any = read(cursor, pool, cls)
            if members.setdefault((member.name, member.descriptor), member) is not member:
                raise Malformed(f"{member} is declared twice")


def _class_names(cursor: Cursor, pool: Pool) -> tuple[str, ...]:
    return tuple(pool.class_name(index) for (index,) in cursor.table(">H"))


def _read_class_attributes(cursor: Cursor, pool: Pool, cls: ClassFile) -> None:
    for name, attribute in _attributes(cursor, pool):
        if name == "SourceFile":
            cls.source_file = pool.name(attribute.u2())
        elif name == "NestHost":
            cls.nest_host = pool.class_name(attribute.u2())
        elif name == "NestMembers":
            cls.nest_members = frozenset(_class_names(attribute, pool))
        elif name == "PermittedSubclasses":
            cls.permitted = frozenset(_class_names(attribute, pool))
        elif name == "BootstrapMethods":
            pool.bootstraps = [
                (attribute.u2(), [index for (index,) in attribute.table(">H")])
                for _ in range(attribute.u2())
            ]
        elif name == "InnerClasses":
            for inner, outer, simple_name, flags in attribute.table(">HHHH"):
                if pool.class_name(inner) == cls.name:
                    cls.nesting = Nesting(
                        pool.class_name(outer) if outer else None,
                        pool.name(simple_name) if simple_name else "",
                        flags,
                    )


def read_class(data: bytes, origin: str) -> ClassFile:
    """Parse a class file. `origin` names it in diagnostics."""
    context = ""
    try:
        if not data.startswith(MAGIC):
            raise Malformed("this is not a class file: it does not start with 0xCAFEBABE")
        cursor = Cursor(data, len(MAGIC))
        _, version = cursor.read(">HH")
        if (java := version - _VERSION_OF_JAVA_0) > NEWEST_JAVA:
            raise Malformed(
                f"class file version {version} (Java {java}) is newer than Java {NEWEST_JAVA}; "
                f"compile with --release {NEWEST_JAVA}"
            )
        pool = Pool(cursor)
        flags, this, parent = cursor.read(">HHH")
        name = pool.class_name(this)
        context = f"{name}: "
        if not parent and name != descriptors.OBJECT and not flags & Access.MODULE:
            raise Malformed("there is no superclass")
        super_name = pool.class_name(parent) if parent else None
        interfaces = _class_names(cursor, pool)
        if any(named and named[0] == "[" for named in (name, super_name, *interfaces)):
            raise Malformed("an array class cannot be declared or extended")
        cls = ClassFile(
            name, super_name, interfaces, flags, origin, pool.constant, java_version=java, data=data
        )
        _read_members(cursor, pool, cls)
        _read_class_attributes(cursor, pool, cls)
        if cursor.position != len(data):
            raise Malformed("there are bytes after the end of the class")
        return cls
    except Malformed as fault:
        raise Error(f"{context}{fault}", Place(origin)) from None
