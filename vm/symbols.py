"""From classes and their members to the symbols and pieces that the linker takes."""

from collections.abc import Callable, Sequence

from ..frontends.java import metadata
from ..frontends.java.classes import ClassFile, Field, Method, Number
from ..frontends.java.errors import LinkageError
from ..frontends.java.layout import Layout
from ..frontends.java.metadata import Word
from ..runtime.java import abi
from ..runtime.java.abi import SymbolKind
from .pieces import (
    CLASS,
    METHOD,
    ROUTINE,
    STATIC,
    STRING,
    THROWER,
    Address,
    Piece,
    Symbol,
    piece_of,
)


def method_symbol(method: Method) -> Symbol:
    return METHOD, method.owner.name, method.name, method.descriptor, method.parameter_kinds


def static_symbol(field: Field) -> Symbol:
    value = field.constant.bits if isinstance(field.constant, Number) else field.constant
    if field.descriptor == "Z" and isinstance(value, int):
        value &= 1
    return STATIC, field.owner.name, field.name, field.descriptor, value


def thrower_symbol(error: LinkageError) -> Symbol:
    return THROWER, error.kind, error.message


class SymbolicLinker:
    """Stands in for the linker while one piece is made: its addresses are symbolic."""

    def __init__(self, layout: Layout, is_initialised: Callable[[ClassFile], bool]) -> None:
        self.layout = layout
        self.hierarchy = layout.hierarchy
        self.is_initialised = is_initialised
        self._addresses: dict[Symbol, Address] = {}

    def _address(self, symbol: Symbol) -> Address:
        if symbol not in self._addresses:
            self._addresses[symbol] = Address.of(symbol, number=len(self._addresses))
        return self._addresses[symbol]

    def class_address(self, name: str) -> Address:
        """Loads the class if need be, and may raise `LinkageError`."""
        self.hierarchy.load_type(name)
        return self._address((CLASS, name))

    def method_address(self, method: Method) -> Address:
        return self._address(method_symbol(method))

    def static_address(self, field: Field) -> Address:
        return self._address(static_symbol(field))

    def literal(self, text: str) -> Address:
        return self._address((STRING, text))

    def routine(self, name: str) -> Address:
        return self._address((ROUTINE, name))

    def named(self, name: str) -> Address:
        """For a symbol as an assembler spells it."""
        match abi.parse_symbol(name):
            case SymbolKind.CLASS, (cls,):
                return self.class_address(cls)
            case SymbolKind.STRING, (text,):
                return self.literal(text)
            case SymbolKind.STATIC, (owner, member, descriptor):
                return self.static_address(self.hierarchy.load(owner).fields[member, descriptor])
            case SymbolKind.METHOD, (owner, member, descriptor):
                return self.method_address(self.hierarchy.load(owner).methods[member, descriptor])
            case _:
                return self.routine(name)

    def record(self, words: Sequence[Word]) -> Piece:
        return piece_of([word if isinstance(word, int) else self._word(word) for word in words])

    def descriptor(self, name: str) -> Piece:
        cls = self.hierarchy.load(name)
        return self.record(metadata.class_descriptor(self.layout, cls, has_code=lambda _: True))

    def _word(self, word: str | ClassFile | Method | LinkageError) -> Address:
        if isinstance(word, Method):
            return self.method_address(word)
        if isinstance(word, str):
            return self._addresses.get((ROUTINE, word)) or self.named(word)
        if isinstance(word, LinkageError):
            return self._address(thrower_symbol(word))
        return self.class_address(word.name)
