"""Gives addresses to symbols, and puts pieces in their places.

A method has a stub from the first time that it is mentioned. Until there is code, the stub leads
to the compiler; afterwards it jumps to the newest code. So a stale reference to a stub is always
right, and patching calls and dispatch tables only saves the jump.
"""

from __future__ import annotations

import struct
import threading
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from ..frontends.java.descriptors import OBJECT, element_class, is_reference
from ..runtime.java import abi
from . import pieces
from .classes import Classes
from .code_cache import CodeCache, displacement
from .convention import reference_arguments
from .native import Runtime, read_words, set_word, write_bytes
from .options import Tier
from .pieces import HERE, STATIC_ROOTS, Address, Piece, Symbol

if TYPE_CHECKING:
    from ..frontends.java.classes import ClassFile, Method
    from .symbols import SymbolicLinker

INITIALISED = "initialised"
"""The topic of the assumption that a class's initialisation has ended."""

_STATIC_ROOT_ROOM = 8 << 20
_ROOTS_END_WORD = 8
_MOV_ESI, _MOV_EDI = 0xBE, 0xBF
_MOV_R11D, _JUMP = b"\x41\xbb", 0xE9
_STUB_SIZE = 12
"""Those two instructions, and a byte that aligns what follows."""
_NO_SYMBOLS: Mapping[Symbol, int] = {}


class Linked:
    """A method's place in the running program."""

    def __init__(self, symbol: Symbol, stub: int, classes: Classes) -> None:
        self.symbol = symbol
        self.owner: str = symbol[1]
        self.key: tuple[str, str] = symbol[2:4]
        """Its name and descriptor."""
        self.stub = self.address = stub
        """`address` is of its newest code, or else of its stub."""
        self.tier = Tier.STUB
        self.calls: list[tuple[int, list[int]]] = []
        """The operands of the direct calls that lead here: each piece's address, and offsets."""
        self.cells: list[tuple[int, list[int]]] = []
        """Likewise, the words of class descriptors."""
        self._classes = classes

    def __str__(self) -> str:
        return f"{self.owner}.{''.join(self.key)}"

    @property
    def method(self) -> Method:
        return self._classes.hierarchy.load(self.owner).methods[self.key]


class Linker:
    """Whoever uses it holds `lock`, which is the lock of `lock_method`."""

    def __init__(self, runtime: Runtime, classes: Classes) -> None:
        self.runtime = runtime
        self.classes = classes
        self.lock = threading.RLock()
        self.cache = CodeCache(runtime)
        self.methods: list[Linked] = []
        self.linked: dict[Symbol, Linked] = {}
        self.class_names: dict[int, str] = {}
        """By the address of a descriptor."""
        self._addresses: dict[Symbol, int] = {}
        self._unwritten: list[tuple[int, Piece]] = []
        self._is_writing = False
        classes.saved.judges[INITIALISED] = lambda question, _: self._has_ended(question[1])
        self._compiler = self.address((pieces.ROUTINE, "ld_compile"))
        self._roots_end = roots = runtime.allocate(_STATIC_ROOT_ROOM)
        self._roots_limit = roots + _STATIC_ROOT_ROOM
        program = classes.find_or_make(OBJECT, "program", self._program_record)
        self.program = self.place(program, {STATIC_ROOTS: roots})

    def _program_record(self) -> Piece:
        from ..frontends.java.metadata import program_record

        roots = Address.of(STATIC_ROOTS)
        return self.symbolic().record(program_record(self.classes.layout, (roots, roots), 0))

    def symbolic(self) -> SymbolicLinker:
        from .symbols import SymbolicLinker

        return SymbolicLinker(self.classes.layout, self.is_initialised)

    def is_initialised(self, cls: ClassFile) -> bool:
        """This needs no lock. Code that is being made assumes a yes from then on."""
        if not self.classes.layout.needs_initialization(cls):
            return True
        if has_ended := self._has_ended(cls.name):
            self.classes.hierarchy.note((INITIALISED, cls.name), True)
        return has_ended

    def _has_ended(self, name: str) -> bool:
        address = self._addresses.get((pieces.CLASS, name))
        # A descriptor that has yet to be written is all zeros.
        header = read_words(address, abi.CLASS_DISPLAY // 4) if address else [0]
        return bool(header[0]) and header[abi.CLASS_STATE // 4] == abi.INITIALIZED

    def method(self, symbol: Symbol) -> Linked:
        if symbol not in self.linked:
            # It passes `ld_compile` the record that lies after it.
            references, stub = reference_arguments(symbol[4]), self.cache.stubs.top
            record = len(self.methods), len(references), *references
            jump = _MOV_R11D, stub + _STUB_SIZE, _JUMP, self._compiler - stub - _STUB_SIZE + 1
            self.cache.stubs.append(struct.pack(f"<2sIBix{len(record)}I", *jump, *record))
            linked = Linked(symbol, stub, self.classes)
            self.methods.append(linked)
            self.linked[symbol], self._addresses[symbol] = linked, stub
        return self.linked[symbol]

    def jump_to_routine(self, loads: bytes, name: str) -> int:
        """The address of a new stub, which runs `loads` first."""
        routine, stubs = self.address((pieces.ROUTINE, name)), self.cache.stubs
        return stubs.append(loads + b"\xe9" + displacement(stubs.top + len(loads) + 5, routine))

    def class_address(self, name: str) -> int:
        """Loads the class if need be, and may raise `LinkageError`."""
        return self.address((pieces.CLASS, name))

    def address(self, symbol: Symbol) -> int:
        if symbol[0] == pieces.METHOD:
            return self.method(symbol).address
        if symbol not in self._addresses:
            self._addresses[symbol] = self._new_address(symbol)
            self._write_descriptors()
        return self._addresses[symbol]

    def _new_address(self, symbol: Symbol) -> int:
        quick = self.runtime.quick
        match symbol:
            case pieces.CLASS, name if name[0] != "[":
                return self._new_class(name)
            case pieces.CLASS, name if element := element_class(name):
                return quick.ld_array_class(self.class_address(element))
            case pieces.CLASS, name:
                return quick.ld_array_class(quick.ld_primitive_class(ord(name[1])))
            case pieces.STRING, text:
                units = text.encode("utf-16-le", "surrogatepass")
                return quick.ld_literal(units, len(units) // 2)
            case pieces.STATIC, _, _, descriptor, value:
                return self._new_static(descriptor, value)
            case pieces.THROWER, kind, message:
                text = self.address((pieces.STRING, message))
                loads = struct.pack("<BIBI", _MOV_EDI, abi.Linkage[kind], _MOV_ESI, text)
                return self.jump_to_routine(loads, abi.THROW_LINKAGE.symbol)
            case _:
                # The runtime is too far from the code cache for a call.
                target = struct.pack("<Q", self.runtime.routine(symbol[1]))
                return self.cache.stubs.append(b"\xff\x25\0\0\0\0" + target)

    def _new_class(self, name: str) -> int:
        piece = self.classes.find_or_make(name, ("class", name), partial(self._descriptor, name))
        address = self.runtime.allocate(len(piece.data))
        self.class_names[address] = name
        self._unwritten.append((address, piece))
        return address

    def _descriptor(self, name: str) -> Piece:
        return self.symbolic().descriptor(name)

    def _write_descriptors(self) -> None:
        """They name each other, in chains that may be too long for recursion."""
        if self._is_writing:
            return
        self._is_writing = True
        try:
            while self._unwritten:
                address, piece = self._unwritten.pop()
                write_bytes(address, self._filled(piece, address, _NO_SYMBOLS))
        finally:
            self._is_writing = False

    def _new_static(self, descriptor: str, value: int | str | None) -> int:
        is_root = is_reference(descriptor)
        if is_root and self._roots_end == self._roots_limit:
            raise MemoryError("there are too many static fields")
        bits = self.address((pieces.STRING, value)) if isinstance(value, str) else value or 0
        address = self._roots_end if is_root else self.runtime.allocate(8)
        write_bytes(address, struct.pack("<Q", bits % 2**64))
        if is_root:
            self._roots_end += 8
            set_word(self.program + 4 * _ROOTS_END_WORD, self._roots_end)
        return address

    def _filled(self, piece: Piece, start: int, given: Mapping[Symbol, int]) -> bytearray:
        known = self._addresses
        addresses = [
            known.get(each) or given.get(each) or self.address(each) for each in piece.symbols
        ]
        for symbol, offsets in piece.cells.items():
            self.linked[symbol].cells.append((start, offsets))
        for symbol, offsets in piece.calls.items():
            self.linked[symbol].calls.append((start, offsets))
        return self.runtime.fill(piece.data, start, piece.holes, addresses)

    def place(self, piece: Piece, given: Mapping[Symbol, int] = _NO_SYMBOLS) -> int:
        """The address of a new record that lasts."""
        address = self.runtime.allocate(len(piece.data))
        write_bytes(address, self._filled(piece, address, given))
        return address

    def add_code(self, piece: Piece, given: Mapping[Symbol, int] = _NO_SYMBOLS) -> int:
        """Copy it to the code cache, and describe it to the runtime."""
        address = self.cache.methods.top
        self.cache.methods.append(self._filled(piece, address, {HERE: address, **given}))
        self.runtime.quick.ld_register_code(address + piece.code_size)
        return address

    def install(self, linked: Linked, address: int, tier: Tier) -> None:
        """Send all future calls of a method to this code."""
        linked.address, linked.tier = address, tier
        self.cache.redirect(linked.stub, address)
        self._addresses[linked.symbol] = address
        for start, offsets in linked.calls:
            for offset in offsets:
                self.cache.retarget(start + offset, address)
        for start, offsets in linked.cells:
            for offset in offsets:
                set_word(start + offset, address)
