"""Python's values as the arguments and the result of a Java method. `native/jit.c` reads these."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Sequence
from ctypes import POINTER, Structure, c_int64, c_uint64, c_void_p

from ..diagnostics import Error
from ..frontends.java.classes import MemberRef, Method
from ..frontends.java.descriptors import STRING, Signature, kind_of
from ..frontends.java.errors import LinkageError
from ..frontends.java.hierarchy import Hierarchy
from ..frontends.java.metadata import utf16
from .convention import arguments

JavaValue = bool | int | float | str | None

_DESCRIBE = MemberRef("java/lang/VM", "describe", "(Ljava/lang/Throwable;)Ljava/lang/String;")
_STRING = f"L{STRING};"
_FORMATS = {"Z": "?", "B": "b", "S": "h", "I": "i", "J": "q", "F": "f", "D": "d", "C": "H"}
_MOST_ARGUMENTS = 256


def _fits(descriptor: str, value: JavaValue) -> bool:
    if descriptor == _STRING:
        return value is None or isinstance(value, str)
    if descriptor == "C":
        return isinstance(value, str) and len(utf16(value)) == 2
    if descriptor not in _FORMATS or (descriptor == "Z") != isinstance(value, bool):
        return False
    try:
        struct.pack("<" + _FORMATS[descriptor], value)
    except (struct.error, OverflowError):
        return False
    return True


def accepts(signature: Signature, values: Sequence[JavaValue]) -> bool:
    return (
        signature.result in (*_FORMATS, "V", _STRING)
        and len(values) == len(signature.parameters)
        and all(map(_fits, signature.parameters, values))
    )


def _bits(descriptor: str, value: JavaValue) -> int:
    if descriptor in "FD":
        return int.from_bytes(struct.pack("<" + _FORMATS[descriptor], value), "little")
    return ord(value) if isinstance(value, str) else int(value or 0) % 2**64


class _Text(Structure):
    _fields_ = (("characters", c_void_p), ("length", c_int64), ("slot", c_void_p))


class Invocation(Structure):
    _fields_ = (
        ("integers", c_uint64 * 6),
        ("floats", c_uint64 * 8),
        ("stack_count", c_uint64),
        ("stack", POINTER(c_uint64)),
        *((name, c_uint64) for name in ("cls", "code", "describe", "returns_string", "text_count")),
        ("texts", POINTER(_Text)),
        ("result", _Text),
        ("threw", c_uint64),
    )
    _buffers: list[ctypes.Array[ctypes.c_char]]

    @staticmethod
    def of(
        signature: Signature, values: Sequence[JavaValue], cls: int, code: int, describe: int
    ) -> Invocation:
        stack, texts = (c_uint64 * _MOST_ARGUMENTS)(), (_Text * _MOST_ARGUMENTS)()
        it = Invocation(cls=cls, code=code, describe=describe, stack=stack, texts=texts)
        it.returns_string = signature.result == _STRING
        it._buffers = []
        places = arguments("".join(map(kind_of, signature.parameters)))
        for descriptor, value, place in zip(signature.parameters, values, places, strict=True):
            words = it.floats if place.kind in "FD" else it.integers
            if place.register is None:
                words = stack
                it.stack_count += 1
            if descriptor == _STRING and isinstance(value, str):
                units = utf16(value)
                it._buffers.append(ctypes.create_string_buffer(units))
                slot = ctypes.addressof(words) + 8 * place.index
                texts[it.text_count] = _Text(
                    ctypes.addressof(it._buffers[-1]), len(units) // 2, slot
                )
                it.text_count += 1
            else:
                words[place.index] = _bits(descriptor, value)
        return it

    def text_result(self) -> str | None:
        if not self.result.characters:
            return None
        units = ctypes.string_at(self.result.characters, 2 * self.result.length)
        return units.decode("utf-16-le", "surrogatepass")

    def number(self, descriptor: str) -> JavaValue:
        if descriptor == "V":
            return None
        word = (self.floats if descriptor in "FD" else self.integers)[0].to_bytes(8, "little")
        (value,) = struct.unpack_from("<" + _FORMATS[descriptor], word)
        return chr(value) if descriptor == "C" else value


def find_static(
    hierarchy: Hierarchy, class_name: str, spelled: str, arguments: Sequence[JavaValue]
) -> Method:
    try:
        cls = hierarchy.load(class_name.replace(".", "/"))
    except LinkageError as error:
        raise Error(f"could not find or load the class {class_name}: {error}") from None
    found: dict[str, Method] = {}
    for owner in hierarchy.superclasses(cls):
        for (name, descriptor), method in owner.methods.items():
            is_named = spelled in (name, name + descriptor) and name != "<clinit>"
            if is_named and method.is_static and accepts(method.signature, arguments):
                found.setdefault(name + descriptor, method)
    if len(found) > 1:
        raise Error(f"{class_name}.{spelled} could be any of {', '.join(found)}")
    if not found:
        raise Error(
            f"{class_name} has no static method {spelled} that takes {tuple(arguments)!r} "
            "and gives a primitive or a string"
        )
    return found.popitem()[1]


def find_describer(hierarchy: Hierarchy) -> Method:
    """It gives the text of an exception."""
    return hierarchy.resolve_method(_DESCRIBE, static=True)
