"""Constants: reading them, folding what a linker could, and laying them out as a global's bytes."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from xdsl.dialects.builtin import Float32Type, Float64Type, IntegerType

from ...diagnostics import Error
from ...dialects.ext import Address, Image, Piece, build
from ...dialects.ext.initializers import encode
from ...dialects.ext.lanes import Half, lane_bits
from ...dialects.llvm_syntax import types
from ...dialects.llvm_syntax.tokens import Cursor, name_of, unescape
from ...dialects.llvm_syntax.types import Type, parse_type
from . import dropped
from .checks import KEPT_FLAGS
from .type_table import Types

CASTS = frozenset(
    {"trunc", "zext", "sext", "bitcast", "ptrtoint", "inttoptr"}
    | {"fptrunc", "fpext", "fptosi", "fptoui", "sitofp", "uitofp"}
)
INTEGER_OPERATORS = frozenset(
    {"add", "sub", "mul", "sdiv", "udiv", "srem", "urem", "and", "or", "xor", "shl", "lshr", "ashr"}
)
_EXPRESSIONS = CASTS | INTEGER_OPERATORS | {"getelementptr", "icmp", "fcmp", "select"}
FLAGS = frozenset({*KEPT_FLAGS, *dropped.INSTRUCTION_FLAGS})
_MAX_GAP = 16
"""A shorter run of zeros stays inside a piece."""
_INTEGER = re.compile(r"-?[0-9]+")
_DECIMAL = re.compile(r"[-+]?[0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?")
_HEXADECIMAL = re.compile(r"0x[0-9a-fA-F]{1,16}")
_HALF = re.compile(r"0x[HR][0-9a-fA-F]{4}")
_LONG_DOUBLE = re.compile(
    r"0xK([0-9a-fA-F]{4})([0-9a-fA-F]{16})|0xL([0-9a-fA-F]{16})([0-9a-fA-F]{16})"
)


@dataclass(frozen=True)
class Zero:
    is_undefined: bool = False
    is_poison: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Aggregate:
    members: list[Typed]


@dataclass(frozen=True)
class Expression:
    """What is left to compute at run time."""

    opcode: str
    operands: list[Typed]
    predicate: str = ""
    source_type: Type | None = None
    """Of a `getelementptr`."""


Constant: TypeAlias = int | float | bytes | Address | Zero | Aggregate | Expression
Typed: TypeAlias = tuple[Type, Constant]

_WORDS: dict[str, Constant] = {
    "zeroinitializer": Zero(),
    "undef": Zero(is_undefined=True),
    "poison": Zero(is_undefined=True, is_poison=True),
    "null": 0,
    "false": 0,
    "true": 1,
}
STARTS_CONSTANT = frozenset({*_WORDS, *_EXPRESSIONS, "blockaddress", "splat", "asm"})


def symbol_name(token: str) -> str:
    return linked_name(name_of(token))


def linked_name(name: str) -> str:
    """A first byte of 1 only tells LLVM not to decorate the name."""
    name = name.removeprefix("\x01")
    if not name.isprintable() or not name:
        raise Error("a symbol's name must be printable UTF-8")
    return name


def _from_bits(bits: int, type_: Type) -> Constant:
    """Both float types are written as a double. A NaN stays an integer until the program runs,
    because a conversion on the way would make it quiet, or lose its payload."""
    (number,) = struct.unpack("<d", bits.to_bytes(8, "little"))
    if not math.isnan(number):
        return number
    if type_ == types.Primitive("double"):
        return Expression("bitcast", [(types.Integer(64), bits)])
    fraction, lost = divmod(bits % (1 << 52), 1 << 29)
    if type_ != types.Primitive("float") or lost:
        raise Error("this NaN is not of its type")
    return Expression("bitcast", [(types.Integer(32), bits >> 63 << 31 | 0xFF << 23 | fraction)])


def read_flags(cursor: Cursor) -> set[str]:
    flags: set[str] = set()
    while cursor.token in FLAGS:
        flags.add(cursor.advance())
    return flags


class Constants:
    def __init__(self, type_table: Types) -> None:
        self.types = type_table
        self.mentioned: dict[str, int] = {}
        """Each symbol that was named, with the offset of its first mention."""
        self._labels: dict[tuple[str, str], int] = {}

    def label_address(self, function: str, label: str) -> int:
        """A `blockaddress` is a small number, and `indirectbr` a switch on it."""
        return self._labels.setdefault((function, label), len(self._labels) + 1)

    def typed(self, cursor: Cursor, depth: int) -> Typed:
        type_ = parse_type(cursor)
        return type_, self.read(cursor, type_, depth + 1)

    def read(self, cursor: Cursor, type_: Type, depth: int = 0) -> Constant:
        token = cursor.token
        if depth > types.MAX_NESTING:
            raise cursor.error(f"constants are nested more than {types.MAX_NESTING} deep")
        if token in _WORDS:
            return _WORDS[cursor.advance()]
        if _INTEGER.fullmatch(token):
            return cursor.integer()
        if token[:1] == "@":
            self.mentioned.setdefault(name := symbol_name(token), cursor.offset)
            cursor.advance()
            return Address(name)
        if _DECIMAL.fullmatch(token):
            return float(cursor.advance())
        if _HEXADECIMAL.fullmatch(token):
            return _from_bits(int(cursor.advance(), 16), type_)
        if _HALF.fullmatch(token):
            return Expression("bitcast", [(types.Integer(16), int(cursor.advance()[3:], 16))])
        if (found := _LONG_DOUBLE.fullmatch(token)) and self.types.is_long_double(type_):
            cursor.advance()  # An `fp128` is written with its low word first.
            return int(found[1] + found[2] if found[1] else found[4] + found[3], 16)
        if token[:2] == 'c"':
            return unescape(cursor.advance()[1:])
        if token in _EXPRESSIONS:
            return self._expression(cursor, type_, depth)
        if cursor.accept("blockaddress"):
            cursor.expect("(")
            names = cursor.items(")", cursor.advance)
            if len(names) != 2:
                raise cursor.error("'blockaddress' takes a function and a label")
            return self.label_address(symbol_name(names[0]), name_of(names[1]))
        if isinstance(resolved := self.types.resolve(type_), types.Vector):
            return self._lanes(cursor, resolved, depth)
        if not isinstance(resolved, types.Array | types.Struct):
            self.types.stored_value(type_)  # Refuses a long double by name.
        if token not in ("[", "{", "<"):
            raise cursor.expected("a value")
        is_packed = cursor.accept("<")
        closer = "]" if cursor.advance() == "[" else "}"
        members = cursor.items(closer, lambda: self.typed(cursor, depth))
        if is_packed:
            cursor.expect(">")
        return Aggregate(members)

    def _lanes(self, cursor: Cursor, type_: types.Vector, depth: int) -> Aggregate:
        self.types.stored_value(type_)
        is_splat = cursor.accept("splat")
        cursor.expect("(" if is_splat else "<")
        found = cursor.items(")" if is_splat else ">", lambda: self.typed(cursor, depth))
        if [each for each, _ in found] != [type_.element] * (1 if is_splat else type_.length):
            raise Error("this constant does not have the lanes that its type has")
        return Aggregate(found * type_.length if is_splat else found)

    def bits_in_lane(self, type_: Type, lane: Constant) -> int | None:
        """None for an address, or for what is computed at run time."""
        if isinstance(lane, Expression) and lane.opcode != "bitcast":
            return None
        content = next((each for _, each in self._contents(type_, lane, 0)), b"")
        return None if isinstance(content, Address) else int.from_bytes(content, "little")

    def _packed(self, type_: types.Vector, lanes: Aggregate) -> bytes:
        width = lane_bits(self.types.value(type_))
        bits = [self.bits_in_lane(*each) for each in reversed(lanes.members)]
        if None in bits:
            raise Error("a lane of this initialiser must be a number")
        digits = "".join(f"{each:0{width}b}" for each in bits)
        return int(digits, 2).to_bytes((len(digits) + 7) // 8, "little")

    def _expression(self, cursor: Cursor, type_: Type, depth: int) -> Constant:
        opcode = cursor.advance()
        read_flags(cursor)
        if cursor.accept("inrange") and cursor.token == "(":
            cursor.skip_group()
        predicate = cursor.advance() if opcode in ("icmp", "fcmp") else ""
        cursor.expect("(")
        source_type = None
        if opcode == "getelementptr":
            source_type = parse_type(cursor)
            cursor.expect(",")
        if opcode in CASTS:
            operands = [self.typed(cursor, depth)]
            cursor.expect("to")
            parse_type(cursor)
            cursor.expect(")")
        else:
            operands = cursor.items(")", lambda: self.typed(cursor, depth))
        expected = {"select": 3, "getelementptr": max(len(operands), 1)}.get(opcode, 2)
        if opcode not in CASTS and len(operands) != expected:
            raise cursor.error(f"'{opcode}' takes {expected} operands")
        return self._folded(Expression(opcode, operands, predicate, source_type), type_)

    def _folded(self, expression: Expression, type_: Type) -> Constant:
        """An address plus a number, where the expression comes to that."""
        opcode, ((first_type, first), *rest) = expression.opcode, expression.operands
        numbers = [value for _, value in rest if isinstance(value, int)]
        if not isinstance(first, Address | int) or len(numbers) != len(rest):
            return expression
        if opcode == "trunc" and isinstance(first, int):  # The distance between two labels.
            return first if isinstance(type_, types.Integer) else expression
        words = (types.Pointer(), types.Integer(64))
        if type_ not in words or first_type not in words:
            return expression
        if opcode in ("bitcast", "ptrtoint", "inttoptr"):
            offset = 0
        elif opcode in ("add", "sub"):
            offset = numbers[0] if opcode == "add" else -numbers[0]
        elif (reached := expression.source_type) is not None:
            offset = numbers[0] * self.types.size(reached) if numbers else 0
            for index in numbers[1:]:
                reached, start = self.types.member(reached, index)
                offset += start
        else:
            return expression
        if isinstance(first, int):
            return first + offset
        return Address(first.symbol, build.integer_attribute(first.addend + offset, 64).value.data)

    def members(self, type_: Type, constant: Aggregate | bytes) -> Iterator[tuple[int, Typed]]:
        """Each member with its offset, checked against the aggregate's type."""
        whole = self.types.resolve(type_)
        if isinstance(constant, bytes):
            constant = Aggregate([(types.Integer(8), byte) for byte in constant])
        count = whole.length if isinstance(whole, types.Array | types.Vector) else None
        if len(constant.members) != (
            len(whole.fields) if isinstance(whole, types.Struct) else count
        ):
            raise Error("this constant does not have the members that its type has")
        for index, member in enumerate(constant.members):
            expected, offset = self.types.member(whole, index)
            if member[0] != expected:
                raise Error(f"member {index} of this constant has the wrong type")
            yield offset, member

    def image(self, type_: Type, constant: Constant) -> Image:
        pieces: list[Piece] = []
        start, run = 0, bytearray()
        for offset, content in self._contents(type_, constant, 0):
            gap = offset - start - len(run)
            if run and (isinstance(content, Address) or gap > _MAX_GAP):
                pieces.append(Piece(start, bytes(run)))
                run.clear()
            if isinstance(content, Address):
                pieces.append(Piece(offset, content))
            elif run:
                run += bytes(gap) + content
            else:
                start, run = offset, bytearray(content)
        if run:
            pieces.append(Piece(start, bytes(run)))
        return Image(self.types.size(type_), tuple(pieces))

    def _contents(
        self, type_: Type, constant: Constant, offset: int
    ) -> Iterator[tuple[int, bytes | Address]]:
        """What is not zero, by rising offset."""
        if isinstance(constant, Zero):
            return
        match constant:
            case Expression("bitcast", [(types.Integer() as source, int(bits))]):
                type_, constant = source, bits
            case _:
                pass
        if isinstance(constant, Expression):
            raise Error(f"'{constant.opcode}' is not supported in a global's initialiser")
        if isinstance(constant, bytes) and type_ == types.Array(len(constant), types.Integer(8)):
            content = constant
        elif isinstance(constant, Aggregate) and (vector := self.types.with_packed_lanes(type_)):
            content = self._packed(vector, constant)
        elif isinstance(constant, Aggregate | bytes):
            for start, member in self.members(type_, constant):
                yield from self._contents(*member, offset + start)
            return
        else:
            content = self._scalar_content(type_, constant)
        if isinstance(content, Address) or any(content):
            yield offset, content

    def _scalar_content(self, type_: Type, constant: int | float | Address) -> bytes | Address:
        value_type = self.types.stored_value(type_)
        check_scalar(constant, value_type)
        if isinstance(constant, Address):
            return constant
        if isinstance(constant, float):
            return encode(value_type, [constant])
        width = value_type.width.data if isinstance(value_type, IntegerType) else 64
        return (constant % (1 << width)).to_bytes((width + 7) // 8, "little")


def relative_table(name: str, constant: Constant) -> Aggregate | None:
    """The pointers of a table that holds their distances from its start, in 32 bits each."""
    pointers: list[Typed] = []
    for _, member in constant.members if isinstance(constant, Aggregate) else ():
        match member:
            case Expression("trunc", [(_, Expression("sub", [(_, Address() as to), (_, start)]))]):
                if start != Address(name):
                    return None
                pointers.append((types.Pointer(), to))
            case _:
                return None
    return Aggregate(pointers) if pointers else None


def check_scalar(constant: int | float | Address, type_: object) -> None:
    if isinstance(constant, Address):
        fits = type_ in (build.PTR, build.integer_type(64))
    elif isinstance(constant, int):
        fits = isinstance(type_, IntegerType) or type_ == build.PTR
    else:
        is_single = not 2.0**128 - 2.0**103 <= abs(constant) < float("inf")
        fits = isinstance(type_, Half | Float64Type) or (
            isinstance(type_, Float32Type) and is_single
        )
    if not fits:
        raise Error(f"this constant is not of the type {type_}")
