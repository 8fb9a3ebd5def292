"""`dense<...>` and hexadecimal floats, read as MLIR reads them.

xDSL takes a hexadecimal element of a float tensor for its value and not its bits, knows only its
own packing of a string of bytes, and quiets a signalling NaN.
"""

import re
import struct
from functools import cached_property
from math import prod
from typing import Any

from xdsl.dialects.builtin import (
    AnyFloat,
    BytesAttr,
    ComplexType,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    FloatData,
    IntegerAttr,
    IntegerType,
    f32,
    i1,
)
from xdsl.ir import Attribute
from xdsl.parser import Parser

from ...dialects.ext.dense import unpack_bits
from ...ir.text import next_token, parse_dense_type, parse_tensor_literal, resume_from

_RESOURCE = re.compile(r'([\w$.]++|"[^"]*+")\s*:\s*"0x[0-9A-Fa-f]{8}([0-9A-Fa-f]*+)"')
_LARGEST_SPARSE = 1 << 30
_LARGEST_EXPANDED_SPLAT = 1 << 20
"""In bytes. xDSL's passes expect every element, so a splat that is cheap to write out is."""


class LiteralParser(Parser):
    latest_attribute: Attribute | None = None
    """Inside `array<...>`, this is the type of the elements."""

    def is_in_global(self) -> bool:
        """Whether a large splat may stay one element here."""
        return False

    def parse_attribute(self) -> Attribute:
        self.latest_attribute = super().parse_attribute()
        return self.latest_attribute

    def parse_float(self, *, allow_negative: bool = True) -> float:
        """xDSL prints some elements of an `array<f32: ...>` as their bits, and cannot read that."""
        token, type_ = next_token(self), self.latest_attribute
        if not _is_hexadecimal(token.text) or not isinstance(type_, AnyFloat):
            return super().parse_float(allow_negative=allow_negative)
        (value,) = type_.unpack(self._number(token.text, self.parse_integer(), type_, token), 1)
        return value

    def parse_optional_builtin_int_or_float_attr(self) -> IntegerAttr | FloatAttr | None:
        text = next_token(self).text
        found = super().parse_optional_builtin_int_or_float_attr()
        if isinstance(found, FloatAttr) and found.type == f32 and _is_hexadecimal(text):
            if found.value.data != found.value.data:
                return _nan(int(text, 16))
        return found

    def parse_dense_int_or_fp_elements_attr(self, type: Any) -> DenseIntOrFPElementsAttr:
        self.parse_punctuation("<", " in dense attribute")
        start = self.pos
        blob, literals, shape = self.parse_optional_str_literal(), [], [0]
        if blob is None and next_token(self).text != ">":
            literals, shape = parse_tensor_literal(self)
        self.parse_punctuation(">", " in dense attribute")
        if type is None:
            self.parse_punctuation(":", " in dense attribute")
            type = parse_dense_type(self)
        element, count = type.element_type, prod(type.get_shape())
        if blob is not None:
            data = self._blob(blob, element, count, start)
        elif shape and shape != list(type.get_shape()) and (literals or count):
            self.raise_error(f"a literal of the shape {shape} does not fit {type}", start)
        else:
            data = b"".join(self._element(literal, element) for literal in literals)
        if len(data) == element.compile_time_size:
            if len(data) * count <= _LARGEST_EXPANDED_SPLAT or not self.is_in_global():
                data *= count
        return DenseIntOrFPElementsAttr(type, BytesAttr(data))

    @cached_property
    def _resources(self) -> dict[str, str]:
        """They come at the end of the text. Each starts with four bytes of alignment."""
        text = self.lexer.input.content
        found = _RESOURCE.finditer(text, text.rfind("{-#")) if "{-#" in text else ()
        return {each[1].strip('"'): each[2] for each in found}

    def parse_dense_resource(self, type_: Any = None) -> DenseIntOrFPElementsAttr | None:
        """`dense_resource<name>` as its elements. If the text lacks them, nothing is read."""
        start = self.pos
        self.parse_keyword("dense_resource")
        with self.in_angle_brackets():
            blob = self._resources.get(self.parse_identifier_or_str_literal())
        if blob is None:
            resume_from(self, start)
            return None
        if type_ is None:
            self.parse_punctuation(":")
            type_ = parse_dense_type(self)
        element, count = type_.element_type, prod(type_.get_shape())
        if element == i1:
            data = bytes(0xFF if byte else 0 for byte in bytes.fromhex(blob))
        else:
            data = self._blob(blob, element, count, start)
        if len(data) != count * element.compile_time_size:
            self.raise_error(f"{len(data)} bytes are not {count} elements of {element}", start)
        return DenseIntOrFPElementsAttr(type_, BytesAttr(data))

    def parse_sparse(self, type_: Any = None) -> DenseIntOrFPElementsAttr:
        """`sparse<places, values>`, with zeros in all other places."""
        start, places, shape, values = self.pos, [], [], []
        self.parse_keyword("sparse")
        with self.in_angle_brackets():
            if next_token(self).text != ">":
                places, shape = parse_tensor_literal(self)
                self.parse_punctuation(",")
                values, _ = parse_tensor_literal(self)
        if type_ is None:
            self.parse_punctuation(":")
            type_ = parse_dense_type(self)
        sizes, element = type_.get_shape(), type_.element_type
        rank, size = max(len(sizes), 1), element.compile_time_size
        numbers = [each.to_int(self) for each in places] * (rank if places and not shape else 1)
        count = len(numbers) // rank
        if len(numbers) % rank or len(values) not in (1, count):
            self.raise_error(f"these are not places in {type_}, each with its value", start)
        if prod(sizes) * size > _LARGEST_SPARSE:
            self.raise_error("a sparse constant of over 1 GiB is not supported", start)
        data = bytearray(prod(sizes) * size)
        for at in range(count):
            offset = 0
            for number, extent in zip(numbers[at * rank : (at + 1) * rank], sizes, strict=False):
                if not 0 <= number < extent:
                    self.raise_error(f"a place is outside {type_}", start)
                offset = offset * extent + number
            value = self._element(values[at % len(values)], element)
            data[offset * size : (offset + 1) * size] = value
        return DenseIntOrFPElementsAttr(type_, BytesAttr(bytes(data)))

    def _element(self, literal: Any, element: Any) -> bytes:
        text = literal.span.text
        if isinstance(element, ComplexType) and isinstance(literal.value, tuple):
            parts = zip(text[1:-1].split(","), literal.value, strict=True)
            return b"".join(self._number(*part, element.element_type, literal) for part in parts)
        if isinstance(element, AnyFloat):
            return self._number(text, literal.to_float(self), element, literal)
        return self._number(text, literal.to_type(self, element), element, literal)

    def _number(self, text: str, value: Any, type_: Any, literal: Any) -> bytes:
        if isinstance(type_, IntegerType):
            type_.verify_value(value)
            return type_.pack([type_.get_normalized_value(value)])
        if not isinstance(type_, AnyFloat) or not _is_hexadecimal(text):
            return type_.pack([value])
        if not 0 <= (bits := int(text, 16)) < 1 << type_.bitwidth or "-" in text:
            self.raise_error(f"these are not the bits of an {type_}", literal.span)
        return bits.to_bytes(type_.compile_time_size, "little")

    def _blob(self, text: str, element: Any, count: int, start: int) -> bytes:
        """One element or all of them, in xDSL's packing. The length tells whose `text` is in."""
        try:
            data = bytes.fromhex(text.removeprefix("0x"))
        except ValueError:
            self.raise_error("this string is not hexadecimal", start)
        size = element.compile_time_size
        width = element.bitwidth if isinstance(element, IntegerType) else 8 * size
        narrow = (width + 7) // 8
        if width == 1:
            if len(data) == (count + 7) // 8 and data not in (b"\x00", b"\xff"):
                return unpack_bits(data, count)
            if not set(data) <= {0x00, 0x01, 0xFF}:
                self.raise_error(f"{len(data)} bytes are not {count} elements of i1", start)
        elif narrow != size and len(data) in (narrow, narrow * count):
            items = (data[at : at + narrow] for at in range(0, len(data), narrow))
            values = (int.from_bytes(item, "little") % (1 << width) for item in items)
            return element.pack([element.get_normalized_value(value) for value in values])
        if len(data) not in (size, size * count):
            self.raise_error(f"{len(data)} bytes are not {count} elements of {element}", start)
        return data


def _is_hexadecimal(text: str) -> bool:
    return text.lstrip("- \t\n").startswith(("0x", "0X"))


def _nan(bits: int) -> FloatAttr:
    """An `f32` NaN, as the double with the same sign and payload."""
    double = (bits >> 31 << 63) | (0x7FF << 52) | ((bits & 0x7FFFFF) << 29)
    (value,) = struct.unpack("<d", double.to_bytes(8, "little"))
    return FloatAttr.new((FloatData(value), f32))
