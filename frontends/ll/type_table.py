"""What LLVM's types become: as values, and in memory.

In memory a struct is only its bytes, and a field is an offset. So packed structs, and fields of
types that we cannot compute with, need nothing of the later passes.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from xdsl.dialects import llvm
from xdsl.dialects.builtin import bf16, f16, f32, f64, i8, i64
from xdsl.ir import Attribute

from ...diagnostics import Error
from ...diagnostics.source import Source
from ...dialects.ext import abi, build, layout
from ...dialects.ext.lanes import is_plain_vector, lane_bits, vector_type
from ...dialects.ext.layout import StructLayout
from ...dialects.llvm_syntax import types
from ...dialects.llvm_syntax.signatures import Attributes
from ...dialects.llvm_syntax.tokens import NAME, Cursor, name_of
from ...dialects.llvm_syntax.types import Type

MAX_WIDTH = 1024
MAX_LANES = 1 << 16
MAX_SIZE = 1 << 47

_FROM_KEYWORD = re.compile(r"type\b.*")
_DEFINITION = re.compile(rf"[ \t]*+(%{NAME})[ \t]*=[ \t]*type\b", re.ASCII)
_SAYS_HOW_TO_PASS = frozenset({"byval", "sret", "alignstack", *map(str, abi.Extension)})
_VALUES: dict[str, Attribute] = {
    "void": build.VOID,
    "half": f16,
    "bfloat": bf16,
    "float": f32,
    "double": f64,
}
_SIZES = {"half": 2, "bfloat": 2, "float": 4, "double": 8, "x86_fp80": 16, "fp128": 16}
_EXPLAINED = {
    "x86_fp80": "'x86_fp80' (long double)",
    "fp128": "'fp128' (long double or __float128)",
}
_LONG_DOUBLES = {"x86_64": ("x86_fp80", 80), "aarch64": ("fp128", 128), "riscv64": ("fp128", 128)}

QUAD_IN_AGGREGATE = vector_type(i64, 2)
"""AArch64 passes an aggregate of `long double`s just as it does one of such vectors."""


class Types:
    """Its errors have no place; the reader adds that of what it was reading."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.triple = ""
        self.widest_alignment = 16
        """Of an integer. Before LLVM 18, it was 8 on x86-64."""
        self._definitions = _definitions_in(source.text)
        self._depth = 0
        self.resolve = cache(self._resolve)
        self.value = cache(self._value)
        self.layout = cache(self._layout)
        self.memory = cache(self._memory)
        self.holds_array = cache(self._holds_array)
        self.is_packed = cache(self._is_packed)

    @property
    def cpu(self) -> str:
        return self.triple.partition("-")[0]

    def is_long_double(self, type_: Type) -> bool:
        """Only the triple says how one is passed."""
        if not isinstance(type_, types.Primitive) or self.cpu not in _LONG_DOUBLES:
            return False
        return type_ == types.Primitive(_LONG_DOUBLES[self.cpu][0])

    def _holds_long_double(self, type_: Type) -> bool:
        match self.resolve(type_):
            case types.Array(_, element):
                return self._holds_long_double(element)
            case types.Struct(fields):
                return any(map(self._holds_long_double, fields))
            case other:
                return self.is_long_double(other)

    def _holds_array(self, type_: Type) -> bool:
        with self._nested():
            found = self.resolve(type_)
            if isinstance(found, types.Struct):
                return any(map(self.holds_array, found.fields))
            return isinstance(found, types.Array)

    def _member_value(self, type_: Type) -> Attribute:
        return QUAD_IN_AGGREGATE if self.is_carried_member(type_) else self.stored_value(type_)

    def is_carried_member(self, type_: Type) -> bool:
        """Whether an aggregate holds a member of this type as a `QUAD_IN_AGGREGATE`."""
        return self.cpu == "aarch64" and self.is_long_double(self.resolve(type_))

    @contextmanager
    def _nested(self) -> Iterator[None]:
        self._depth += 1
        try:
            if self._depth > types.MAX_NESTING:
                raise Error(f"a type holds itself, or is nested over {types.MAX_NESTING} deep")
            yield
        finally:
            self._depth -= 1

    def _resolve(self, type_: Type) -> Type:
        if not isinstance(type_, types.Named):
            return type_
        if type_.name not in self._definitions:
            raise Error(f"the type '%{type_.name}' is not defined")
        with self._nested():
            return self.resolve(
                types.parse_type(Cursor(self.source, self._definitions[type_.name]))
            )

    def _value(self, type_: Type) -> Attribute:
        with self._nested():
            match self.resolve(type_):
                case types.Integer(width) if width <= MAX_WIDTH:
                    return build.integer_type(width)
                case types.Pointer(0):
                    return build.PTR
                case types.Primitive(name) if name in _VALUES:
                    return _VALUES[name]
                case types.Primitive() if self.is_long_double(type_):
                    return build.integer_type(_LONG_DOUBLES[self.cpu][1])
                case types.Array(length, element):
                    return llvm.LLVMArrayType(length, self._member_value(element))
                case types.Struct(fields):
                    return llvm.LLVMStructType.from_type_list([*map(self._member_value, fields)])
                case types.Vector() as vector:
                    return self._vector(vector)
                case other:
                    raise _refusal(other)

    def _vector(self, type_: types.Vector) -> Attribute:
        if type_.scalable:
            raise Error("scalable vectors are not supported")
        if not 0 < type_.length <= MAX_LANES:
            raise Error(f"a vector must have from 1 to {MAX_LANES} lanes")
        vector = vector_type(self.stored_value(type_.element), type_.length)
        if not is_plain_vector(vector) or self.is_long_double(self.resolve(type_.element)):
            raise Error("only vectors of integers, pointers and floats up to 64 bits are supported")
        return vector

    def with_packed_lanes(self, type_: Type) -> types.Vector | None:
        """The vector that this is, if its lanes lie closer than an array's elements would."""
        if isinstance(vector := self.resolve(type_), types.Vector):
            if lane_bits(self.value(vector)) != 8 * self.size(vector.element):
                return vector
        return None

    def stored_value(self, type_: Type) -> Attribute:
        if (value := self.value(type_)) is build.VOID:
            raise Error("a value cannot be 'void'")
        return value

    def _is_packed(self, type_: Type) -> bool:
        """Whether any member lies elsewhere in memory than in the type of its `value`."""
        value = self.value(type_)
        match self.resolve(type_):
            case types.Array(_, element):
                return self.size(type_) != layout.size_of(value) or self.is_packed(element)
            case types.Struct(fields):
                offsets = layout.struct_layout(value).offsets
                return self.layout(type_).offsets != offsets or any(map(self.is_packed, fields))
            case _:
                return False

    def size(self, type_: Type) -> int:
        return self.layout(type_).size

    def alignment(self, type_: Type) -> int:
        return self.layout(type_).alignment

    def _layout(self, type_: Type) -> StructLayout:
        with self._nested():
            match self.resolve(type_):
                case types.Integer(width):
                    natural = layout.alignment_of(build.integer_type(width))
                    alignment = min(natural, self.widest_alignment)
                    found = StructLayout((), layout.align_up(width, 8 * alignment) // 8, alignment)
                case types.Primitive(name) if name in _SIZES:
                    found = StructLayout((), _SIZES[name], _SIZES[name])
                case types.Array(length, element):
                    each = self.layout(element)
                    found = StructLayout((), length * each.size, each.alignment)
                case types.Struct(fields, packed):
                    each = map(self.layout, fields)
                    found = StructLayout.of([(f.size, 1 if packed else f.alignment) for f in each])
                case _:
                    size = layout.size_of(self.stored_value(type_))
                    found = StructLayout((), size, size)
        if found.size > MAX_SIZE:
            raise Error("this type is larger than the address space")
        return found

    def _memory(self, type_: Type) -> Attribute:
        """A type of the same size, for an `alloca`, a global or a `getelementptr`."""
        size = self.size(type_)
        match self.resolve(type_):
            case types.Array(length, element):
                return llvm.LLVMArrayType(length, self.memory(element))
            case types.Integer(1 | 8 | 16 | 32 | 64) | types.Pointer():
                return self.value(type_)
            case types.Primitive("float" | "double"):
                return self.value(type_)
            case _:
                return llvm.LLVMArrayType(size, i8)

    def member(self, aggregate: Type, index: int | None) -> tuple[Type, int]:
        """A member's type and offset. An unknown index into an array counts as 0."""
        match self.resolve(aggregate):
            case types.Array(_, element):
                return element, (index or 0) * self.size(element)
            case types.Struct(fields) if index is not None and 0 <= index < len(fields):
                return fields[index], self.layout(aggregate).offsets[index]
            case types.Struct():
                raise Error("a struct's index must be a constant that names one of its fields")
            case types.Vector(_, element) if not self.with_packed_lanes(aggregate):
                return element, (index or 0) * self.size(element)
            case _:
                raise Error("only an array, a struct or a vector of whole elements has members")

    def result_passing(self, type_: Type, attributes: Attributes) -> abi.Passing:
        """x86-64 returns both parts of a complex `long double` on the stack of the x87."""
        found = self.resolve(type_)
        if self.cpu == "x86_64" and isinstance(found, types.Struct) and len(found.fields) in (1, 2):
            if all(map(self.is_long_double, found.fields)):
                return abi.LONG_DOUBLE
        return self.passing(type_, attributes)

    def passing(self, type_: Type, attributes: Attributes) -> abi.Passing:
        if not isinstance(type_, types.Integer | types.Pointer):
            self.value(type_)  # Refuses a type that holds itself.
            if self.is_long_double(self.resolve(type_)):
                return abi.LONG_DOUBLE
            if self.cpu != "aarch64" and self._holds_long_double(type_):
                raise Error("passing long doubles in this aggregate is not supported")
        if _SAYS_HOW_TO_PASS.isdisjoint(attributes):
            return abi.PLAIN
        for word in ("byval", "sret"):
            if word in attributes:
                pointee, stated = attributes[word], attributes.get("align")
                if pointee is None or isinstance(pointee, int | str):
                    raise Error(f"'{word}' needs a type")
                found = self.layout(pointee)
                alignment = checked_alignment(
                    stated if isinstance(stated, int) else found.alignment
                )
                if word == "byval":
                    return abi.Passing(byval=found.size, alignment=alignment)
                return abi.Passing(sret=found.size, alignment=alignment)
        extension = next((kind for kind in abi.Extension if kind in attributes), None)
        if (on_stack := attributes.get("alignstack", 1)) not in (1, 2, 4, 8, 16):
            raise Error(f"the attribute 'alignstack({on_stack})' is not supported")
        return abi.Passing(extension, alignment=16 if on_stack == 16 else 1)


def _definitions_in(text: str) -> dict[str, int]:
    """Where the body of each named type starts. Few lines have the keyword, so it is sought."""
    starts = (text.rfind("\n", 0, each.start()) + 1 for each in _FROM_KEYWORD.finditer(text))
    lines = (_DEFINITION.match(text, start) for start in starts)
    return {name_of(line[1]): line.end() for line in lines if line is not None}


def checked_alignment(alignment: int) -> int:
    if not 0 < alignment <= 1 << 30 or alignment & (alignment - 1):
        raise Error("an alignment must be a power of two, up to 2^30")
    return alignment


def _refusal(type_: Type) -> Error:
    match type_:
        case types.Pointer():
            return Error("address spaces are not supported")
        case types.Integer():
            return Error(f"integers of more than {MAX_WIDTH} bits are not supported")
        case types.Primitive(name):
            return Error(f"the type {_EXPLAINED.get(name, repr(name))} is not supported here")
        case _:
            return Error("a function type is not the type of a value")
