"""The module of one program: its globals, its constants and the runtime functions that it calls."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from math import prod

from xdsl.dialects import llvm
from xdsl.dialects.builtin import FloatAttr, LocationAttr, UnitAttr, f32, i8, i32
from xdsl.ir import Attribute, Operation

from ...diagnostics.ir import location
from ...diagnostics.source import Source
from ...dialects import ext
from ...dialects.ext import build, layout
from ...dialects.ext.abi import ARGUMENT_MEMORY, READS_ONLY
from . import tree
from .tree import Array, Scalar

WORD_SIZE = 4
VECTOR_SIZE = 16

_SCALARS = {Scalar.INT: i32, Scalar.FLOAT: f32, Scalar.VOID: build.VOID, Scalar.STRING: build.PTR}
# Code generators call these on their own, and must not reach a program's function by mistake.
_CALLED_BY_COMPILERS = ("memcpy", "memmove", "memset", "memcmp", "bcmp")


def value_type(type_: tree.Type) -> Attribute:
    return build.PTR if isinstance(type_, Array) else _SCALARS[type_]


@lru_cache(maxsize=1024)
def memory_type(element: Scalar, shape: tuple[int, ...]) -> Attribute:
    return layout.array_type(shape, _SCALARS[element])


def alignment(words: int) -> int:
    return VECTOR_SIZE if words * WORD_SIZE >= VECTOR_SIZE else WORD_SIZE


class Symbols:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.ops: list[Operation] = []
        self.names: dict[tree.Variable | tree.Function, str] = {}
        self.flat: set[tree.Variable] = set()
        """The arrays whose initialiser has runs, which `ext.global_fix` gives a shape again."""
        self._taken = Counter([*_CALLED_BY_COMPILERS, *(f.symbol for f in tree.LIBRARY.values())])
        self._library: dict[str, llvm.FuncOp] = {}
        self._strings: dict[bytes, str] = {}

    def location(self, offset: int) -> LocationAttr:
        return location(self.source.name, *self.source.line_and_column(offset))

    def unique(self, name: str) -> str:
        earlier = self._taken[name]
        self._taken[name] += 1
        return f"{name}.{earlier}" if earlier else name

    def _add_global(
        self, name: str, offset: int, type_: Attribute, value: Attribute, is_const: bool, align: int
    ) -> str:
        name = self.unique(name)
        op = llvm.GlobalOp(type_, name, "internal", constant=is_const, value=value, alignment=align)
        op.location = self.location(offset)
        self.ops.append(op)
        return name

    def add_variable(self, variable: tree.Variable, name: str) -> None:
        """A global, or a local constant array."""
        initial = variable.initial or {}
        values = {at: each.value for at, each in initial.items() if isinstance(each, tree.Literal)}
        if isinstance(type_ := variable.type, Array):
            self.names[variable] = self.add_array(
                name, variable.offset, type_, values.items(), variable.is_const
            )
            if any(values.values()):
                self.flat.add(variable)
            return
        number = values.get(0, 0)
        if type_ is Scalar.INT:
            value = build.integer_attribute(int(number), 32)
        else:
            value = FloatAttr(float(number), f32)
        self.names[variable] = self._add_global(
            name, variable.offset, value.type, value, variable.is_const, WORD_SIZE
        )

    def add_array(
        self,
        name: str,
        offset: int,
        array: Array,
        values: Iterable[tuple[int, int | float]],
        is_const: bool,
    ) -> str:
        count = prod(array.shape)
        value = ext.PlainTensorAttr.of(_SCALARS[array.element], count, values)
        type_ = memory_type(array.element, array.shape)
        return self._add_global(name, offset, type_, value, is_const, alignment(count))

    def string(self, text: tree.Text) -> str:
        if text.data not in self._strings:
            data = text.data + b"\0"
            value = ext.ImageAttr(ext.Image(len(data), (ext.Piece(0, data),)))
            type_ = llvm.LLVMArrayType(len(data), i8)
            self._strings[text.data] = self._add_global(".str", text.offset, type_, value, True, 1)
        return self._strings[text.data]

    def library_function(self, function: tree.LibraryFunction) -> llvm.FuncOp:
        if function.symbol not in self._library:
            inputs = [i32] if function.takes_line else [value_type(t) for t in function.parameters]
            type_ = llvm.LLVMFunctionType(inputs, value_type(function.result), function.is_variadic)
            op = self._library[function.symbol] = build.function(function.symbol, type_)
            op.attributes[ARGUMENT_MEMORY] = UnitAttr()
            if not function.writes_array:
                op.attributes[READS_ONLY] = UnitAttr()
            self.ops.append(op)
        return self._library[function.symbol]
