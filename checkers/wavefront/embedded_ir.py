"""What the LLVM IR at the head of a MIR file says of kernels' parameters and of variables."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from ...diagnostics import Error
from ...diagnostics.source import Source
from ...dialects.llvm_syntax import types
from ...dialects.llvm_syntax.signatures import Parameter, parse_signature
from ...dialects.llvm_syntax.tokens import NAME, Cursor, name_of, unescape
from ...dialects.llvm_syntax.types import Type, parse_type
from .functions import aligned
from .semantics.formats import F64, FLOATS, Float, Format, Integer
from .values import ones

LDS_SPACE = 3
_NARROW_SPACES = (2, 3, 5, 6)
_FLOATS = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
_LARGEST_VARIABLE = 1 << 28
_DEFINITION = re.compile(rf"^[ \t]*define\b(?=[^@\n]*(@{NAME}))", re.M)
_TYPE = re.compile(rf"^[ \t]*(%{NAME})\s*=\s*type\b", re.M)
_VARIABLE = re.compile(rf"^[ \t]*(@{NAME})\s*=([^@\"\n]*?)\b(global|constant)\b(.*)", re.M)
_CLOSERS = {"[": "]", "{": "}"}
_CASTS = ("addrspacecast", "bitcast", "inttoptr", "ptrtoint")


class Layout(NamedTuple):
    size: int
    alignment: int
    offsets: tuple[int, ...] = ()
    """Of a struct's fields."""


class Variable(NamedTuple):
    type: Type
    is_constant: bool
    initializer: int | None
    """Where it starts in the text."""
    lds_address: int | None


class EmbeddedIR:
    def __init__(self, text: str) -> None:
        self._source = Source("<embedded IR>", text)
        self._definitions = {name_of(m[1]): m.end() for m in _DEFINITION.finditer(text)}
        self._types = {name_of(m[1]): m.end() for m in _TYPE.finditer(text)}
        self._variables = {name_of(m[1]): m for m in _VARIABLE.finditer(text)}
        self._layouts: dict[Type, Layout] = {}
        version = re.search(r'"amdhsa_code_object_version", i32 (\d{1,9})', text)
        self.code_object_version = int(version[1]) // 100 if version else 6

    def parameters(self, function: str) -> tuple[Parameter, ...]:
        if function not in self._definitions:
            return ()
        return parse_signature(Cursor(self._source, self._definitions[function])).parameters

    def format_of(self, type_: Type) -> Format | None:
        """None unless it is one number."""
        match type_:
            case types.Integer(width):
                return Integer(width)
            case types.Pointer(space):
                return Integer(32 if space in _NARROW_SPACES else 64)
            case types.Primitive(name) if name in _FLOATS:
                return FLOATS[_FLOATS[name]]
        return None

    def resolved(self, type_: Type) -> Type:
        if isinstance(type_, types.Named) and type_.name in self._types:
            return parse_type(Cursor(self._source, self._types[type_.name]))
        return type_

    def layout(self, type_: Type, depth: int = 0) -> Layout:
        if depth > types.MAX_NESTING:
            raise Error(f"the embedded IR nests types more than {types.MAX_NESTING} deep")
        if type_ not in self._layouts:
            self._layouts[type_] = self._lay_out(self.resolved(type_), depth + 1)
        return self._layouts[type_]

    def _lay_out(self, type_: Type, depth: int) -> Layout:
        match type_:
            case types.Array(length, element):
                size, alignment, _ = self.layout(element, depth)
                return Layout(length * size, alignment)
            case types.Vector(length, element):
                size = _power_of_two(length * self.layout(element, depth).size)
                return Layout(size, size)
            case types.Struct(fields, is_packed):
                end, largest, offsets = 0, 1, []
                for size, alignment, _ in (self.layout(each, depth) for each in fields):
                    alignment = 1 if is_packed else alignment
                    offsets.append(aligned(end, alignment))
                    end, largest = offsets[-1] + size, max(largest, alignment)
                return Layout(aligned(end, largest), largest, tuple(offsets))
        if (format_ := self.format_of(type_)) is None:
            raise Error(f"the embedded IR has a type of unknown size: {type_}")
        size = _power_of_two((format_.bits + 7) // 8)
        return Layout(size, min(size, 8))

    def member(self, aggregate: Type, index: int) -> tuple[Type, int]:
        """Its type and its offset."""
        match self.resolved(aggregate):
            case types.Struct(fields) if 0 <= index < len(fields):
                return fields[index], self.layout(aggregate).offsets[index]
            case types.Array(_, element) | types.Vector(_, element):
                return element, index * self.layout(element).size
        raise Error(f"a constant of the embedded IR has no member {index}")

    def variable(self, name: str) -> Variable | None:
        if (found := self._variables.get(name)) is None:
            return None
        cursor = Cursor(self._source, found.start(4))
        type_ = parse_type(cursor)
        is_external = re.search(r"\bextern(al|_weak)\b", found[2])
        address = None
        if node := re.search(r"!absolute_symbol (!\d+)", found[4]):
            start = re.search(rf"{node[1]} = !{{i\d+ (\d{{1,9}})", self._source.text)
            address = int(start[1]) if start else None
        initializer = None if is_external else cursor.offset
        return Variable(type_, found[3] == "constant", initializer, address)

    def initial_bytes(self, variable: Variable, address_of: Callable[[str], int]) -> bytearray:
        size = self.layout(variable.type).size
        if size > _LARGEST_VARIABLE:
            raise Error(f"a variable has at most {_LARGEST_VARIABLE} bytes")
        image = bytearray(size)
        if variable.initializer is not None:
            cursor = Cursor(self._source, variable.initializer)
            _Initializer(self, cursor, image, address_of).fill(variable.type, 0, depth=0)
        return image


@dataclass(frozen=True)
class _Initializer:
    """Reads a constant into `image`."""

    ir: EmbeddedIR
    cursor: Cursor
    image: bytearray
    address_of: Callable[[str], int]

    def _deeper(self, depth: int) -> int:
        if depth > types.MAX_NESTING:
            raise self.cursor.error(f"constants are nested more than {types.MAX_NESTING} deep")
        return depth + 1

    def _put(self, offset: int, data: bytes) -> None:
        if offset + len(data) > len(self.image):
            raise self.cursor.error("this constant is larger than its variable")
        self.image[offset : offset + len(data)] = data

    def fill(self, type_: Type, offset: int, depth: int) -> None:
        cursor = self.cursor
        if cursor.token.startswith('c"'):
            self._put(offset, unescape(cursor.advance()[1:]))
        elif cursor.token in ("zeroinitializer", "undef", "poison"):
            cursor.advance()
        elif format_ := self.ir.format_of(type_):
            value = self._number(format_, depth) & ones(format_.bits)
            self._put(offset, value.to_bytes(self.ir.layout(type_).size, "little"))
        else:
            self._fill_members(self.ir.resolved(type_), offset, self._deeper(depth))

    def _fill_members(self, type_: Type, offset: int, depth: int) -> None:
        cursor = self.cursor

        def fill_member(index: int) -> None:
            self.fill(parse_type(cursor), offset + self.ir.member(type_, index)[1], depth)

        if isinstance(type_, types.Vector) and cursor.accept("splat"):
            start = cursor.offset
            for index in range(type_.length):
                cursor.seek(start)
                cursor.expect("(")
                fill_member(index)
            cursor.expect(")")
            return
        is_packed = isinstance(type_, types.Struct) and cursor.accept("<")
        indices = count()
        cursor.items(_CLOSERS.get(cursor.advance(), ">"), lambda: fill_member(next(indices)))
        if is_packed:
            cursor.expect(">")

    def _number(self, format_: Format, depth: int) -> int:
        if self.cursor.token in (*_CASTS, "getelementptr"):
            return self._expression(self._deeper(depth))
        token = self.cursor.advance()
        if token.startswith("@"):
            return self.address_of(name_of(token))
        if token in ("null", "false", "true"):
            return int(token == "true")
        try:
            if not isinstance(format_, Float):
                return int(token)
            if token.startswith(("0xH", "0xR")):
                return int(token[3:], 16)
            if token.startswith("0x"):  # These are the bits of a double, also for a float.
                return format_.encode(F64.decode([int(token, 16) & ones(64)]))[0]
            return format_.encode([float(token)])[0]
        except ValueError:
            raise self.cursor.error(f"the interpreter cannot read the constant `{token}`") from None

    def _expression(self, depth: int) -> int:
        cursor = self.cursor

        def typed_number() -> int:
            return self._number(self.ir.format_of(parse_type(cursor)) or Integer(64), depth)

        is_cast = cursor.advance() in _CASTS
        while cursor.token in ("inbounds", "nuw", "nusw", "inrange"):
            if cursor.advance() == "inrange" and cursor.token == "(":
                cursor.skip_group()
        cursor.expect("(")
        if is_cast:
            value = typed_number()
            cursor.expect("to")
            parse_type(cursor)
        else:
            type_: Type = types.Array(0, parse_type(cursor))
            cursor.expect(",")
            value = typed_number()
            while cursor.accept(","):
                type_, offset = self.ir.member(type_, typed_number())
                value += offset
        cursor.expect(")")
        return value


def _power_of_two(size: int) -> int:
    return 1 << (size - 1).bit_length()
