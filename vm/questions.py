"""Answers what the library's `Classes` asks about classes and resources while a program runs."""

import ctypes
import struct
import threading
from functools import cached_property, partial
from typing import TYPE_CHECKING

from ..frontends.java.descriptors import is_class_name
from ..frontends.java.errors import LinkageError
from ..frontends.java.topics import Topic
from ..runtime.java import abi
from .linker import Linker
from .pieces import METHOD, Piece

if TYPE_CHECKING:
    from ..frontends.java.classes import ClassFile
    from ..frontends.java.resources import Resources
    from .loading import RunningHierarchy
    from .name_spaces import NameSpaces

_RESOLVE = (METHOD, "java/lang/Classes", "resolveForCompiler", "(IJ)V", "IJ")
_FOUND, _ABSENT = "found", "absent"


class Oracle:
    """Each answer is an address, or 0. Its parts are imported when a program first needs them."""

    def __init__(self, linker: Linker) -> None:
        self._linker, self._classes = linker, linker.classes
        self._failures: dict[tuple[str, str], int] = {}
        self._buffers: dict[int, ctypes.Array[ctypes.c_char]] = {}
        """Each thread's last answer of bytes."""
        self._name_spaces: NameSpaces | None = None

    @property
    def _hierarchy(self) -> "RunningHierarchy":
        return self._classes.hierarchy

    @property
    def name_spaces(self) -> "NameSpaces":
        from .name_spaces import NameSpaces

        with self._linker.lock:
            self._name_spaces = self._name_spaces or NameSpaces(self._hierarchy, self._ask_loader)
            return self._name_spaces

    @cached_property
    def _resources(self) -> "Resources":
        from ..frontends.java.resources import Resources

        return Resources(self._hierarchy.class_path)

    def answer(self, question: bytes) -> int:
        head, _, data = question.partition(b"\0")
        try:
            return self._answer(Topic(chr(head[0])), head[1:].decode(), data)
        except LinkageError as error:
            return self._failure(error)

    def _answer(self, topic: Topic, text: str, data: bytes) -> int:
        match topic:
            case Topic.CLASS:
                return self._for_name(text) if is_class_name(text) else 0
            case Topic.ANY_IN_PACKAGE:
                return self._class(self._hierarchy.loaded_in(text))
            case Topic.OUTLINE:
                return self._outline(text)
            case Topic.LINK:
                self._classes.find_or_make(text, ("links", text), partial(self._link, text))
                return 0
            case Topic.DEFINE:
                loader, is_hidden, host, name = text.split(";", 3)
                with self.name_spaces.asking():
                    cls = self.name_spaces.define(
                        int(loader), name, data, is_hidden == "true", host
                    )
                return self._class(cls)
            case Topic.RESOLVED:
                self._record(*text.split(";", 3))
                return 0
            case Topic.PROXY:
                loader, *interfaces = text.split(";")
                return self._class(self.name_spaces.define_proxy(int(loader), interfaces))
            case Topic.LOCATE:
                return self._bytes(
                    "".join(f"{url}\n" for url in self._resources.locate(text)).encode()
                )
            case Topic.READ:
                return self._bytes(self._resources.read(text))

    def _class(self, cls: "ClassFile | None") -> int:
        with self._linker.lock:
            return self._linker.class_address(cls.name) if cls else 0

    def _failure(self, error: LinkageError) -> int:
        from ..frontends.java.metadata import failure_descriptor

        key = error.kind, error.message
        with self._linker.lock:
            if key not in self._failures:
                words = failure_descriptor(self._classes.layout, error)
                self._failures[key] = self._linker.place(self._linker.symbolic().record(words))
            return self._failures[key]

    def _for_name(self, name: str) -> int:
        def look() -> str:
            if isinstance(found := self._hierarchy.for_name(name), LinkageError):
                raise found.with_traceback(None)
            return _FOUND if found else _ABSENT

        if self._classes.find_or_make(name, ("exists", name), look) == _ABSENT:
            return 0
        with self._linker.lock:
            return self._linker.class_address(name)

    def _link(self, name: str) -> bool:
        with self.name_spaces.asking():
            self._hierarchy.link(self._hierarchy.load(name))
        return True

    def _outline(self, name: str) -> int:
        def make() -> Piece:
            from ..frontends.java.outline import Outline

            cls = self._hierarchy.load(name)
            words = Outline(cls).words(self._classes.layout, self._resources.origin_of(cls))
            return self._linker.symbolic().record(words)

        key = "outline", name, self._classes.files.home_of(name)
        piece = self._classes.find_or_make(name, key, make)
        with self._linker.lock:
            return self._linker.place(piece)

    def _bytes(self, data: bytes | None) -> int:
        if data is None or len(data) >= 2**31:
            return 0
        buffer = ctypes.create_string_buffer(struct.pack("<I", len(data)) + data)
        self._buffers[threading.get_ident()] = buffer
        return ctypes.addressof(buffer)

    def _ask_loader(self, loader: int, name: str) -> None:
        linker = self._linker
        with linker.lock:
            code = linker.address(_RESOLVE)
        linker.runtime.waiting.ld_ask_loader(code, loader, name.encode())

    def _record(self, loader: str, name: str, found: str, message: str | None = None) -> None:
        """With a message, `found` is the class of an error."""
        kind = found if found in abi.Linkage.__members__ else "LinkageError"
        outcome = found if message is None else LinkageError(kind, message)
        self.name_spaces.record(int(loader), name, outcome)
