"""Binds the JDK's native methods for files, zlib and processes to the JDK's own libraries.

`native/jni.c` gives those libraries the part of JNI that they use, and asks here for classes and
members. They do not load without `libjvm.so`, but no JVM is started. So only the packages below
are bound: the JDK's other native methods would call into it.
"""

import ctypes
import re
import struct
from collections.abc import Iterator
from ctypes import c_char_p, c_int, c_uint32, c_void_p
from enum import IntEnum
from functools import cached_property
from pathlib import Path

from ..frontends.java.classes import ClassFile, Member, MemberRef, Method
from ..frontends.java.errors import LinkageError, describe
from ..frontends.java.metadata import missing_code
from .linker import Linker
from .symbols import method_symbol, static_symbol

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
    if isinstance(member, Method):
        types = (member.signature.result, *member.signature.parameters)
    return "".join(each[0] for each in types).replace("[", "L").encode()


def _address(library: ctypes.CDLL, symbol: str) -> int:
    return ctypes.cast(getattr(library, symbol, 0), c_void_p).value or 0


class JdkNatives:
    def __init__(self, linker: Linker, jdk: Path) -> None:
        self._linker = linker
        self._folder = jdk / "lib"
        self._registered: dict[MemberRef, int] = {}
        self._answers: dict[tuple[int, int | None, bytes, bytes], int] = {}

    def bind(self, method: Method) -> int | LinkageError:
        """The code of a native method, or what a call throws. The linker's lock is held."""
        owner = method.owner
        if not owner.is_trusted:
            return _refusal(method, "JNI is not supported")
        if _SOCKETS.match(owner.name):
            return _refusal(method, "network sockets are not supported")
        name = next((key for key, at in _LIBRARIES.items() if owner.name.startswith(at)), None)
        if name is None or re.search(b"[FD]", _letters(method)):
            return missing_code(method)
        try:
            library = self._open(name)
        except OSError as fault:
            return _refusal(method, str(fault))
        exported = (_address(library, symbol) for symbol in _symbols(method))
        if not (function := self._registered.get(method.ref) or next(filter(None, exported), 0)):
            return missing_code(method)
        prepare = _address(library, "JNI_OnLoad") if name == "net" else 0
        load = _MOV_R11D + struct.pack("<I", self._record(method, function, prepare=prepare))
        return self._linker.jump_to_routine(load, "ld_jni")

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

    def _record(self, member: Member, place: int, prepare: int = 0, slot: int = 0) -> int:
        """A `Member` of `jni.c`."""
        owner = self._linker.class_address(member.owner.name) if member.is_static else 0
        data = struct.pack("<QQII", place, prepare, owner, slot) + _letters(member)
        address = self._linker.runtime.allocate(len(data) + 1)
        ctypes.memmove(address, data, len(data))
        return address

    def _on_request(
        self, request: int, owner: int | None, name: bytes, descriptor: bytes, function: int
    ) -> int:
        key = request, owner, name, descriptor
        with self._linker.lock:
            owner_name = self._linker.class_names.get(owner or 0)
            cls = self._linker.classes.hierarchy.load(owner_name) if owner_name else None
            if request == _Request.REGISTRATION and cls:
                self._registered[MemberRef(cls.name, name.decode(), descriptor.decode())] = function
            elif key not in self._answers:
                try:
                    self._answers[key] = self._find(
                        request, cls, name.decode(), descriptor.decode()
                    )
                except LinkageError:
                    return 0
            return self._answers.get(key, 0)

    def _find(self, request: int, cls: ClassFile | None, name: str, descriptor: str) -> int:
        linker, layout = self._linker, self._linker.classes.layout
        if request == _Request.CLASS:
            return linker.class_address(name)
        if cls is None or (name == "<clinit>" and not cls.initialiser):
            return 0
        ref = MemberRef(cls.name, name, descriptor)
        if request == _Request.FIELD:
            field = layout.hierarchy.resolve_field(ref, static=False)
            return self._record(field, layout.field_offset(field))
        if request == _Request.STATIC_FIELD:
            field = layout.hierarchy.resolve_field(ref, static=True)
            return self._record(field, linker.address(static_symbol(field)))
        method = layout.hierarchy.resolve_method(ref, request == _Request.STATIC_METHOD)
        if method.is_static or method.is_private or name == "<init>":
            return self._record(method, linker.method(method_symbol(method)).stub)
        if method.owner.is_interface:
            return 0
        return self._record(method, 0, slot=layout.dispatch(method).offset)


def _refusal(method: Method, cause: str) -> LinkageError:
    return LinkageError("UnsatisfiedLinkError", f"'{describe(method.ref)}': {cause}")
