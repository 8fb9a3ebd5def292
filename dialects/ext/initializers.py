"""What a global starts as. Both attributes are sparse: zeros cost nothing."""

from __future__ import annotations

import struct
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    ArrayAttr,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    Float32Type,
    Float64Type,
    FloatAttr,
    IntAttr,
    IntegerAttr,
    IntegerType,
    StringAttr,
)
from xdsl.ir import Attribute, Data, ParametrizedAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from ...diagnostics.ir import error_at
from .dense import contents, signalling_bits
from .lanes import Half, bits_of
from .layout import POINTER_SIZE, alignment_of, size_of

GLOBAL_GATE = 1
_LONGEST_WRITTEN_OUT = 64
_FLOAT_CODES: dict[type, str] = {Float32Type: "f", Float64Type: "d"}
_INTEGER_CODES = {1: "b", 2: "h", 4: "i", 8: "q"}


def _format(element: Attribute, count: int) -> str:
    return f"<{count}{_FLOAT_CODES.get(type(element)) or _INTEGER_CODES[size_of(element)]}"


def encode(element: Attribute, values: Sequence[int | float]) -> bytes:
    """Numbers as they lie in memory. Integers wrap."""
    if isinstance(element, Half):
        return b"".join(bits_of(value, element).to_bytes(2, "little") for value in values)
    if type(element) is not IntegerType:
        return struct.pack(_format(element, len(values)), *values)
    size, mask = size_of(element), (1 << element.width.data) - 1
    return b"".join((int(value) & mask).to_bytes(size, "little") for value in values)


def decode(element: Attribute, data: bytes) -> tuple[int | float, ...]:
    """The numbers in these bytes. Integers are signed."""
    return struct.unpack(_format(element, len(data) // size_of(element)), data)


@irdl_attr_definition
class PlainTensorAttr(ParametrizedAttribute):
    """A flat initialiser: explicit runs and zero runs by turns.

    A run of zeros no longer than `gate` stays inside the explicit run around it:
    `#ext.plain_tensor<i32, gate 1, [1, 2, 3, 0, 4], zeros 3>`.
    """

    name = "ext.plain_tensor"

    element: Attribute
    gate: IntAttr
    runs: ArrayAttr[BytesAttr | IntAttr]
    """An explicit run is its bytes, and a zero run its length in elements."""

    @staticmethod
    def of(
        element: Attribute,
        count: int,
        values: Iterable[tuple[int, int | float]],
        gate: int = GLOBAL_GATE,
    ) -> PlainTensorAttr:
        """`count` elements, zero but for `values`: positions in rising order, with their values."""
        runs: list[BytesAttr | IntAttr] = []
        explicit: list[int | float] = []

        def close_run() -> None:
            if explicit:
                runs.append(BytesAttr(encode(element, explicit)))
                explicit.clear()

        def skip(zeros: int) -> None:
            if zeros > gate:
                close_run()
                runs.append(IntAttr(zeros))
            else:
                explicit.extend([0] * zeros)

        end = 0
        for position, value in values:
            if value or any(encode(element, [value])):  # -0.0 is not zero in memory.
                skip(position - end)
                explicit.append(value)
                end = position + 1
        skip(count - end)
        close_run()
        return PlainTensorAttr(element, IntAttr(gate), ArrayAttr(runs))

    def verify(self) -> None:
        is_integer = type(self.element) is IntegerType and self.element.width.data <= 64
        if not is_integer and type(self.element) not in _FLOAT_CODES:
            raise VerifyException(f"a plain tensor cannot hold {self.element}")
        size, gate, runs = size_of(self.element), self.gate.data, self.runs.data
        if gate < 0:
            raise VerifyException("the gate cannot be negative")
        if any(type(a) is type(b) for a, b in pairwise(runs)):
            raise VerifyException("explicit runs and zero runs must come by turns")
        for position, run in enumerate(runs):
            if isinstance(run, IntAttr):
                if run.data <= gate:
                    raise VerifyException(f"a zero run must be longer than the gate, {gate}")
                continue
            zeros = bytes(any(run.data[at : at + size]) for at in range(0, len(run.data), size))
            if not zeros or bytes(gate + 1) in zeros:
                raise VerifyException(f"an explicit run is empty or has over {gate} zeros in a row")
            if (position and not zeros[0]) or (position + 1 < len(runs) and not zeros[-1]):
                raise VerifyException("a zero next to a zero run belongs to that run")

    @property
    def image(self) -> Image:
        pieces: list[Piece] = []
        offset = 0
        for run in self.runs.data:
            if isinstance(run, IntAttr):
                offset += run.data * size_of(self.element)
            else:
                pieces.append(Piece(offset, run.data))
                offset += len(run.data)
        return Image(offset, tuple(pieces))

    def print_parameters(self, printer: Printer) -> None:
        element = self.element
        printer.print_string(f"<{element}, gate {self.gate.data}")
        for run in self.runs.data:
            if isinstance(run, IntAttr):
                printer.print_string(f", zeros {run.data}")
                continue
            values = decode(element, run.data)
            printer.print_string(", [")
            if isinstance(element, Float32Type | Float64Type):
                printer.print_list(values, lambda value: printer.print_float(value, element))
            else:
                printer.print_string(", ".join(map(str, values)))
            printer.print_string("]")
        printer.print_string(">")

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        def parse_element() -> bytes:
            if type(element) is IntegerType:
                return encode(element, [parser.parse_integer()])
            number = parser.parse_number()
            if isinstance(number, int):  # As in the builtin dialect, these are the float's bits.
                return encode(IntegerType(8 * size_of(element)), [number])
            return encode(element, [number])

        runs: list[BytesAttr | IntAttr] = []
        with parser.in_angle_brackets():
            element = parser.parse_type()
            parser.parse_punctuation(",")
            parser.parse_keyword("gate")
            gate = parser.parse_integer()
            while parser.parse_optional_punctuation(","):
                if parser.parse_optional_keyword("zeros"):
                    runs.append(IntAttr(parser.parse_integer()))
                else:
                    run = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parse_element)
                    runs.append(BytesAttr(b"".join(run)))
        return element, IntAttr(gate), ArrayAttr(runs)


@dataclass(frozen=True)
class Address:
    """Eight bytes that the linker fills in."""

    symbol: str
    addend: int = 0

    def __len__(self) -> int:
        return POINTER_SIZE


@dataclass(frozen=True)
class Repeat:
    """The same few bytes over and over. It reads like `bytes`, and takes no room."""

    unit: bytes
    count: int

    def __len__(self) -> int:
        return len(self.unit) * self.count

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(len(self))
        first, skipped = divmod(start, len(self.unit))
        return (self.unit * (stop // len(self.unit) - first + 1))[skipped : skipped + stop - start]


@dataclass(frozen=True)
class Piece:
    offset: int
    content: bytes | Repeat | Address

    @property
    def end(self) -> int:
        return self.offset + len(self.content)


@dataclass(frozen=True)
class Image:
    """`size` bytes that are zero outside `pieces`, which rise and do not overlap."""

    size: int
    pieces: tuple[Piece, ...] = ()

    def read(self, offset: int, size: int) -> bytes | Address | None:
        """What a load finds; None if it is out of bounds or sees part of an address."""
        if not 0 <= offset <= self.size - size:
            return None
        found = bytearray(size)
        first = bisect_right(self.pieces, offset, key=lambda piece: piece.end)
        for piece in self.pieces[first : first + size]:
            start, end = max(offset, piece.offset), min(offset + size, piece.end)
            if start >= end:
                break
            if isinstance(piece.content, Address):
                return piece.content if (offset, size) == (piece.offset, POINTER_SIZE) else None
            part = piece.content[start - piece.offset : end - piece.offset]
            found[start - offset : end - offset] = part
        return bytes(found)

    @property
    def symbols(self) -> list[str]:
        return [p.content.symbol for p in self.pieces if isinstance(p.content, Address)]


@irdl_attr_definition
class ImageAttr(Data[Image]):
    """Any initialiser, as a size in bytes and what is not zero, by offset.

    `#ext.image<24, 0 = "hi\\0A", 8 = @table + 4>` holds three bytes and an address, and
    `#ext.image<400, 0 = "\\01\\00" * 200>` a repeat.
    """

    name = "ext.image"

    def verify(self) -> None:
        end = 0
        for piece in self.data.pieces:
            if piece.offset < end or piece.end > self.data.size or not len(piece.content):
                raise VerifyException(
                    f"the piece at {piece.offset} is empty, overlaps or is out of bounds"
                )
            end = piece.end

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data.size}")
        for piece in self.data.pieces:
            printer.print_string(f", {piece.offset} = ")
            if isinstance(piece.content, Address):
                printer.print_symbol_name(piece.content.symbol)
                if piece.content.addend:
                    printer.print_string(f" + {piece.content.addend}")
            elif isinstance(piece.content, Repeat):
                printer.print_bytes_literal(piece.content.unit)
                printer.print_string(f" * {piece.content.count}")
            else:
                printer.print_bytes_literal(piece.content)
        printer.print_string(">")

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Image:
        pieces: list[Piece] = []
        with parser.in_angle_brackets():
            size = parser.parse_integer()
            while parser.parse_optional_punctuation(","):
                offset = parser.parse_integer()
                parser.parse_punctuation("=")
                if (symbol := parser.parse_optional_symbol_name()) is not None:
                    addend = parser.parse_integer() if parser.parse_optional_punctuation("+") else 0
                    pieces.append(Piece(offset, Address(symbol.data, addend)))
                    continue
                if (text := parser.parse_optional_bytes_literal()) is None:
                    text = parser.parse_str_literal().encode()
                if parser.parse_optional_punctuation("*"):
                    count = parser.parse_integer(allow_negative=False)
                    pieces.append(Piece(offset, Repeat(text, count)))
                else:
                    pieces.append(Piece(offset, text))
        return Image(size, tuple(pieces))


def dense_image(dense: DenseIntOrFPElementsAttr) -> Image:
    unit, count = contents(dense)
    size = len(unit) * count
    if not size or not any(unit):
        return Image(size)
    content = unit * count if count <= _LONGEST_WRITTEN_OUT else Repeat(unit, count)
    return Image(size, (Piece(0, content),))


def image_of(op: llvm.GlobalOp) -> Image | None:
    """The first contents of a global, whichever attribute gives them. None for a declaration."""
    value, type_ = op.value, op.global_type
    size = size_of(type_)
    if op.body.first_block is not None:
        raise error_at(op, "a global's initialiser region is not supported; use #ext.image")
    if value is None:
        return None if op.linkage.linkage.data in ("external", "extern_weak") else Image(size)
    if isinstance(value, ImageAttr):
        image = value.data
    elif isinstance(value, PlainTensorAttr):
        image = value.image
    elif isinstance(value, DenseIntOrFPElementsAttr):
        image = dense_image(value)
    else:
        if isinstance(value, FloatAttr) and (bits := signalling_bits(value)) is not None:
            data = bits.to_bytes(4, "little")
        elif isinstance(value, IntegerAttr | FloatAttr):
            data = encode(type_, [value.value.data])
        elif isinstance(value, StringAttr):
            data = value.data.encode()
        elif isinstance(value, BytesAttr):
            data = value.data
        else:
            raise error_at(op, f"the initialiser {value.name} is not supported")
        image = Image(len(data), (Piece(0, data),) if any(data) else ())
    if image.size != size:
        raise error_at(op, f"the initialiser has {image.size} bytes, but the global has {size}")
    return image


def global_alignment(op: llvm.GlobalOp) -> int:
    return op.alignment.value.data if op.alignment is not None else alignment_of(op.global_type)
