"""Gives addresses to classes, static fields, literals and methods, as compiled code asks for them.

A method has a stub from the first time that it is mentioned. Until there is code, the stub leads
to the compiler; afterwards it jumps to the newest code. So a stale reference to a stub is always
right, and patching calls and dispatch tables only saves the jump.
"""

import struct
import threading
from dataclasses import dataclass, field

from ..frontends.java import metadata
from ..frontends.java.classes import ClassFile, Field, Method
from ..frontends.java.descriptors import STRING, element_class, is_reference
from ..frontends.java.errors import LinkageError
from ..frontends.java.layout import Layout
from ..frontends.java.metadata import Word
from ..runtime.java import abi
from ..runtime.java.abi import SymbolKind
from ..runtime.java.tables import CodeTable, encode
from .code_cache import CodeCache, displacement
from .convention import reference_arguments
from .native import Runtime, read_words, set_word, write_words
from .options import Tier

_STATIC_ROOT_ROOM = 8 << 20
_PROGRAM_WORDS = 10
_ROOTS_END_WORD = 8
_MOV_ESI, _MOV_EDI = 0xBE, 0xBF


@dataclass(eq=False)
class Linked:
    """A method's place in the running program."""

    method: Method
    id: int
    stub: int
    address: int
    """Of its newest code, or else of its stub."""
    tier: Tier = Tier.STUB
    calls: list[int] = field(default_factory=list[int])
    """The operands of the direct calls that lead here."""
    cells: list[int] = field(default_factory=list[int])
    """The words of class descriptors that lead here."""


class Linker:
    """Whoever uses it holds `lock`, which is the lock of `lock_method`."""

    def __init__(self, runtime: Runtime, layout: Layout) -> None:
        self.runtime = runtime
        self.layout = layout
        self.hierarchy = layout.hierarchy
        self.lock = threading.RLock()
        self.cache = CodeCache(runtime)
        self.methods: list[Linked] = []
        self.classes_by_address: dict[int, ClassFile] = {}
        self._linked: dict[Method, Linked] = {}
        self._classes: dict[str, int] = {}
        self._statics: dict[Field, int] = {}
        self._literals: dict[str, int] = {}
        self._routines: dict[str, int] = {}
        self._roots_end = roots = runtime.allocate(_STATIC_ROOT_ROOM)
        self._roots_limit = roots + _STATIC_ROOT_ROOM
        self.program = runtime.allocate(4 * _PROGRAM_WORDS)
        self._fill(self.program, metadata.program_record(layout, (roots, roots), 0))

    def routine(self, name: str) -> int:
        """A way from the code cache to a routine of the runtime, which is too far for a call."""
        if name not in self._routines:
            jump = b"\xff\x25\0\0\0\0" + struct.pack("<Q", self.runtime.routine(name))
            self._routines[name] = self.cache.stubs.append(jump)
        return self._routines[name]

    def method(self, method: Method) -> Linked:
        if method not in self._linked:
            number = len(self.methods)
            references = reference_arguments(method.parameter_kinds)
            pending = self.runtime.place([number, len(references), *references])
            compiler = self.routine("ld_compile")
            jump = displacement(self.cache.stubs.top + 11, compiler)
            stub = self.cache.stubs.append(
                b"\x41\xbb" + struct.pack("<I", pending) + b"\xe9" + jump
            )
            self._linked[method] = Linked(method, number, stub, stub)
            self.methods.append(self._linked[method])
        return self._linked[method]

    def native(self, method: Method) -> int | None:
        name = metadata.native_routine(method)
        return self.routine(name) if name and self.runtime.routine(name) else None

    def class_address(self, name: str) -> int:
        """Loads the class if need be, and may raise `LinkageError`."""
        if name in self._classes:
            return self._classes[name]
        quick = self.runtime.quick
        if name[0] == "[":
            element = element_class(name)
            inner = (
                self.class_address(element) if element else quick.ld_primitive_class(ord(name[1]))
            )
            self._classes[name] = quick.ld_array_class(inner)
        else:
            cls = self.hierarchy.load(name)
            for each in self.hierarchy.top_down(cls, lambda each: each.name in self._classes):
                self._describe(each)
        return self._classes[name]

    def _describe(self, cls: ClassFile) -> None:
        words = metadata.class_descriptor(self.layout, cls, has_code=lambda _: True)
        self._classes[cls.name] = address = self.runtime.allocate(4 * len(words))
        self.classes_by_address[address] = cls
        self._fill(address, words)

    def place(self, words: list[Word]) -> int:
        """The address of a new record that lasts."""
        address = self.runtime.allocate(4 * len(words))
        self._fill(address, words)
        return address

    def thrower(self, error: LinkageError) -> int:
        """The address of code that stands in for a method that cannot run."""
        routine, message = self.routine(abi.THROW_LINKAGE.symbol), self.literal(error.message)
        loads = struct.pack("<BIBI", _MOV_EDI, abi.Linkage[error.kind], _MOV_ESI, message)
        end = self.cache.stubs.top + len(loads) + 5
        return self.cache.stubs.append(loads + b"\xe9" + displacement(end, routine))

    def is_initialised(self, cls: ClassFile) -> bool:
        """This alone needs no lock."""
        if not self.layout.needs_initialization(cls):
            return True
        address = self._classes.get(cls.name)
        # A descriptor that has yet to be written is all zeros.
        header = read_words(address, abi.CLASS_DISPLAY // 4) if address else [0]
        return bool(header[0]) and header[abi.CLASS_STATE // 4] == abi.INITIALIZED

    def static_address(self, static: Field) -> int:
        if static not in self._statics:
            is_root = is_reference(static.descriptor)
            if is_root and self._roots_end == self._roots_limit:
                raise MemoryError("there are too many static fields")
            address = self._roots_end if is_root else self.runtime.allocate(8)
            self._fill(address, metadata.static_value(static))
            if is_root:
                self._roots_end += 8
                set_word(self.program + 4 * _ROOTS_END_WORD, self._roots_end)
            self._statics[static] = address
        return self._statics[static]

    def literal(self, text: str) -> int:
        if text not in self._literals:
            self.class_address(STRING)
            units = metadata.utf16(text)
            self._literals[text] = self.runtime.quick.ld_literal(units, len(units) // 2)
        return self._literals[text]

    def method_named(self, symbol: str) -> Linked | None:
        match abi.parse_symbol(symbol):
            case SymbolKind.METHOD, (owner, name, descriptor):
                return self.method(self.hierarchy.load(owner).methods[name, descriptor])
            case _:
                return None

    def resolve(self, symbol: str) -> int:
        match abi.parse_symbol(symbol):
            case SymbolKind.CLASS, (name,):
                return self.class_address(name)
            case SymbolKind.STATIC, (owner, name, descriptor):
                return self.static_address(self.hierarchy.load(owner).fields[name, descriptor])
            case SymbolKind.STRING, (text,):
                return self.literal(text)
            case _:
                linked = self.method_named(symbol)
                return linked.address if linked else self.routine(symbol)

    def _fill(self, address: int, words: list[Word]) -> None:
        numbers: list[int] = []
        for word in words:
            if isinstance(word, int):
                pass
            elif isinstance(word, str):
                word = self._routines.get(word) or self.resolve(word)
            elif isinstance(word, LinkageError):
                word = self.thrower(word)
            elif isinstance(word, Method):
                linked = self.method(word)
                linked.cells.append(address + 4 * len(numbers))
                word = linked.address
            else:
                word = self.class_address(word.name)
            numbers.append(word)
        write_words(address, numbers)

    def add_code(
        self, code: bytes | bytearray, table: CodeTable, calls: list[tuple[int, Linked]]
    ) -> int:
        """Copy code that was made for the address `cache.methods.top`, and describe it to the
        runtime. `calls` are the offsets of its direct calls' operands."""
        address = self.cache.methods.append(code)
        self.runtime.quick.ld_register_code(self.runtime.place([*map(int, encode(table))]))
        for offset, callee in calls:
            callee.calls.append(address + offset)
        return address

    def install(self, linked: Linked, address: int, tier: Tier) -> None:
        """Send all future calls of a method to this code."""
        linked.address, linked.tier = address, tier
        self.cache.redirect(linked.stub, address)
        for operand in linked.calls:
            self.cache.retarget(operand, address)
        for cell in linked.cells:
            set_word(cell, address)
