"""Binds the JDK's native methods for files, zlib and processes to the JDK's own libraries.

`native/jni.c` gives those libraries the part of JNI that they use, and asks here for classes and
members. They do not load without `libjvm.so`, but no JVM is started. So only the packages below
are bound: the JDK's other native methods would call into it.
"""

from __future__ import annotations

import ctypes
import re
import struct
from collections.abc import Iterator
from ctypes import c_char_p, c_int, c_uint32, c_void_p
from enum import IntEnum
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from ..frontends.java.descriptors import signature
from ..frontends.java.errors import LinkageError, describe
from .linker import Linked, Linker
from .pieces import METHOD, Symbol

if TYPE_CHECKING:
    from ..frontends.java.classes import Member, Method

_SOCKETS = re.compile(
    r"sun/nio/ch/(Net|UnixDomainSockets|InheritedChannel)$|java/net/(?!Inet|NetworkInterface)"
)
"""The classes that make them."""
_LIBRARIES = {
    "java": ("java/io/", "jdk/internal/io/", "java/lang/Process", "java/util/TimeZone"),
    "nio": ("java/nio/", "sun/nio/"),
    "zip": ("java/util/zip/",),
    "net": ("java/net/",),
}
"""How the names of the classes start that each serves."""
_MOV_R11D = b"\x41\xbb"
_ESCAPES = {"/": "_", "_": "_1", ";": "_2", "[": "_3", "$": "_00024"}

_Resolver = ctypes.CFUNCTYPE(c_uint32, c_int, c_void_p, c_char_p, c_char_p, c_void_p)


class _Request(IntEnum):
    CLASS = 0
    FIELD = 1
    STATIC_FIELD = 2
    METHOD = 3
    STATIC_METHOD = 4
    REGISTRATION = 5


def _symbols(method: Method) -> Iterator[str]:
    """The name of its C function, and the one that it has if it is overloaded."""
    escapes = str.maketrans(_ESCAPES)
    short = f"Java_{method.owner.name.translate(escapes)}_{method.name.translate(escapes)}"
    yield short
    yield f"{short}__{''.join(method.signature.parameters).translate(escapes)}"


def _letters(member: Member) -> bytes:
    types = (member.descriptor,)
    if member.descriptor[0] == "(":
        parts = signature(member.descriptor)
        types = (parts.result, *parts.parameters)
    return "".join(each[0] for each in types).replace("[", "L").encode()


class _Member(NamedTuple):
    """What a `Member` of `jni.c` is made from."""

    letters: bytes
    static_owner: str | None
    place: Symbol | int = 0
    """A static field or a method that is called directly; or an instance field's offset."""
    slot: int = 0


def _member(member: Member, place: Symbol | int = 0, slot: int = 0) -> _Member:
    return _Member(_letters(member), member.owner.name if member.is_static else None, place, slot)


class JdkNative(NamedTuple):
    """Where to look for a native method's function."""

    library: str
    symbols: tuple[str, ...]
    member: _Member


def jdk_native(method: Method) -> JdkNative | LinkageError | None:
    """Or else what a call throws; or nothing if none of the JDK's libraries serves the method."""
    owner = method.owner
    if not owner.is_trusted:
        return refusal(method, "JNI is not supported")
    if _SOCKETS.match(owner.name):
        return refusal(method, "network sockets are not supported")
    name = next((key for key, at in _LIBRARIES.items() if owner.name.startswith(at)), None)
    if name is None or re.search(b"[FD]", _letters(method)):
        return None
    return JdkNative(name, tuple(_symbols(method)), _member(method))


def _address(library: ctypes.CDLL, symbol: str) -> int:
    return ctypes.cast(getattr(library, symbol, 0), c_void_p).value or 0


class JdkNatives:
    def __init__(self, linker: Linker) -> None:
        self._linker = linker
        self._folder = linker.classes.jdk / "lib"
        self._registered: dict[tuple[str, str, str], int] = {}
        self._answers: dict[tuple[int, int | None, bytes, bytes], int] = {}

    def bind(self, linked: Linked, native: JdkNative) -> int | None:
        """Its code, if the library has it. The linker's lock is held. May raise `OSError`."""
        library = self._open(native.library)
        exported = (_address(library, symbol) for symbol in native.symbols)
        registered = self._registered.get((linked.owner, *linked.key))
        if not (function := registered or next(filter(None, exported), 0)):
            return None
        prepare = _address(library, "JNI_OnLoad") if native.library == "net" else 0
        record = self._record(native.member._replace(place=function), prepare)
        return self._linker.jump_to_routine(_MOV_R11D + struct.pack("<I", record), "ld_jni")

    @cached_property
    def _libjava(self) -> ctypes.CDLL:
        for machine in sorted(self._folder.glob("*/libjvm.so"))[:1]:
            ctypes.CDLL(str(machine))
        library = ctypes.CDLL(str(self._folder / "libjava.so"))
        self._resolver = _Resolver(self._on_request)  # C keeps only its address.
        self._linker.runtime.quick.ld_start_jni(self._resolver, library.InitializeEncoding)
        return library

    def _open(self, name: str) -> ctypes.CDLL:
        """Each of the others needs `libjava.so`."""
        first = self._libjava
        return first if name == "java" else ctypes.CDLL(str(self._folder / f"lib{name}.so"))

    def _record(self, member: _Member, prepare: int = 0) -> int:
        linker, place = self._linker, member.place
        if not isinstance(place, int):
            place = linker.method(place).stub if place[0] == METHOD else linker.address(place)
        owner = linker.class_address(member.static_owner) if member.static_owner else 0
        data = struct.pack("<QQII", place, prepare, owner, member.slot) + member.letters
        address = linker.runtime.allocate(len(data) + 1)
        ctypes.memmove(address, data, len(data))
        return address

    def _on_request(
        self, request: int, owner: int | None, name: bytes, descriptor: bytes, function: int
    ) -> int:
        key = request, owner, name, descriptor
        with self._linker.lock:
            cls = self._linker.class_names.get(owner or 0)
            if request == _Request.REGISTRATION and cls:
                self._registered[cls, name.decode(), descriptor.decode()] = function
            elif key not in self._answers:
                try:
                    self._answers[key] = self._find(
                        request, cls, name.decode(), descriptor.decode()
                    )
                except LinkageError:
                    return 0
            return self._answers.get(key, 0)

    def _find(self, request: int, cls: str | None, name: str, descriptor: str) -> int:
        if request == _Request.CLASS:
            return self._linker.class_address(name)
        if cls is None:
            return 0
        asked = request, cls, name, descriptor
        found = self._linker.classes.find_or_make(cls, asked, partial(self._resolve, *asked))
        return self._record(found) if found else 0

    def _resolve(self, request: int, cls: str, name: str, descriptor: str) -> _Member | None:
        from ..frontends.java.classes import MemberRef
        from .symbols import method_symbol, static_symbol

        layout, ref = self._linker.classes.layout, MemberRef(cls, name, descriptor)
        if name == "<clinit>" and not layout.hierarchy.load(cls).initialiser:
            return None
        if request == _Request.FIELD:
            field = layout.hierarchy.resolve_field(ref, static=False)
            return _member(field, layout.field_offset(field))
        if request == _Request.STATIC_FIELD:
            field = layout.hierarchy.resolve_field(ref, static=True)
            return _member(field, static_symbol(field))
        method = layout.hierarchy.resolve_method(ref, request == _Request.STATIC_METHOD)
        if method.is_static or method.is_private or name == "<init>":
            return _member(method, method_symbol(method))
        if method.owner.is_interface:
            return None
        return _member(method, slot=layout.dispatch(method).offset)


def refusal(method: Method, cause: str) -> LinkageError:
    return LinkageError("UnsatisfiedLinkError", f"'{describe(method.ref)}': {cause}")
