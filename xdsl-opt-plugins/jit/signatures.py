"""Where each argument and result of a function lies in the frame of a call."""

import ctypes
import struct
from dataclasses import dataclass
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import MemRefType, UnrankedMemRefType
from xdsl.ir import Attribute, BlockArgument, Operation

from ...dialects.ext import build, layout
from ...runtime.python import frames
from ...transforms.core.addresses import is_bare
from ...transforms.core.elements import storage_type
from ...transforms.core.geometry import Geometry, geometry_of
from ...transforms.core.types import MEMREFS
from ...transforms.guards.naming import parameter_name
from ...transforms.guards.uses import Fate, Uses
from .values import Element, Scalar, element_of, scalar_of

_WORD = layout.POINTER_SIZE
_SLOT_ALIGNMENT = 16


@dataclass(frozen=True)
class ArrayType:
    element: Element
    geometry: Geometry | None
    """None if it is unranked."""
    is_bare: bool

    @staticmethod
    def of(type_: MemRefType[Attribute] | UnrankedMemRefType[Attribute]) -> "ArrayType":
        geometry = geometry_of(type_) if isinstance(type_, MemRefType) else None
        return ArrayType(element_of(type_.element_type), geometry, is_bare(type_))


@dataclass(frozen=True)
class Slot:
    """An argument or a result. That of an array argument holds its descriptor."""

    name: str
    type: str
    kind: Scalar | ArrayType
    offset: int


class Signature:
    """It holds no IR. Making it fails with an `Error` if Python has no value for some type."""

    def __init__(self, function: Any, uses: Uses) -> None:
        self.name: str = function.sym_name.data
        parameters: list[BlockArgument] = list(function.body.blocks[0].args)
        self.keywords = [each.name_hint for each in parameters]
        self.arguments: list[Slot] = []
        self.lowered_offsets: list[int] = []
        """Of each parameter that the function has once it is lowered."""
        self.is_closed = uses.is_closed
        self.returned_arguments: list[int] = []
        """The positions of those that a result may be a view of."""
        self._array_count = 0
        array_count = sum(isinstance(each.type, MEMREFS) for each in parameters)
        self.template = bytearray(self.record_offset(array_count))
        """What each frame starts as."""
        for each in parameters:
            if isinstance(each.type, MEMREFS):
                self._add_array(each, uses.fate(each))
            else:
                self._add_scalar(each)
        self._add_results(_result_types(function))
        header = frames.Call.from_buffer(self.template)
        header.array_count, header.is_closed = array_count, uses.is_closed
        header.returns_blocks = self.returns_arrays

    @property
    def returns_arrays(self) -> bool:
        return any(isinstance(each.kind, ArrayType) for each in self.results)

    def __str__(self) -> str:
        pairs = zip(self.keywords, self.arguments, strict=True)
        inputs = ", ".join(f"%{name}: {each.type}" if name else each.type for name, each in pairs)
        return f"{self.name}({inputs}) -> ({', '.join(each.type for each in self.results)})"

    @staticmethod
    def record_offset(number: int) -> int:
        return ctypes.sizeof(frames.Call) + number * ctypes.sizeof(frames.Array)

    def _reserve(self, content: bytes) -> int:
        self.template += bytes(-len(self.template) % _SLOT_ALIGNMENT) + content
        return len(self.template) - len(content)

    def _add(self, parameter: BlockArgument, kind: Scalar | ArrayType, offset: int) -> None:
        name = parameter_name(parameter.index, parameter.name_hint)
        self.arguments.append(Slot(name, str(parameter.type), kind, offset))

    def _add_scalar(self, parameter: BlockArgument) -> None:
        kind = scalar_of(parameter.type)
        offset = self._reserve(bytes(layout.size_of(storage_type(parameter.type))))
        self._add(parameter, kind, offset)
        self.lowered_offsets.append(offset)

    def _add_array(self, parameter: BlockArgument[Any], fate: Fate) -> None:
        kind = ArrayType.of(parameter.type)
        geometry, element = kind.geometry, kind.element
        if geometry is None:
            start, numbers = 0, [None] * (2 * frames.MOST_DIMENSIONS)
        else:
            start, numbers = geometry.offset or 0, [*geometry.sizes, *geometry.strides]
        words = [0, 0, start, *(frames.DYNAMIC if each is None else each for each in numbers)]
        offset = self._reserve(struct.pack(f"{len(words)}q", *words))
        self._add(parameter, kind, offset)
        if fate.results or not self.is_closed:
            self.returned_arguments.append(parameter.index)
        record = frames.Array(
            position=parameter.index,
            item_size=element.size,
            alignment=max(element.alignment, fate.alignment),
            is_written=fate.is_written,
            is_contiguous=geometry is not None and geometry.is_row_major,
            offset=offset,
            rank=frames.DYNAMIC if geometry is None else len(geometry.sizes),
            letters=element.letters.encode(),
        )
        at = self.record_offset(self._array_count)
        self._array_count += 1
        self.template[at : at + ctypes.sizeof(record)] = bytes(record)
        if geometry is None:
            self.lowered_offsets += [
                at + frames.Array.rank.offset,
                at + frames.Array.descriptor.offset,
            ]
        else:
            # The allocated pointer is the address of the first element.
            count = 1 if kind.is_bare else len(words)
            self.lowered_offsets += range(offset, offset + count * _WORD, _WORD)

    def _add_results(self, types: list[Any]) -> None:
        kinds = [ArrayType.of(t) if isinstance(t, MEMREFS) else scalar_of(t) for t in types]
        lowered = [build.PTR if is_bare(each) else storage_type(each) for each in types]
        packed = layout.struct_layout(llvm.LLVMStructType.from_type_list(lowered))
        self.result_offset = self._reserve(bytes(packed.size))
        self.results = [
            Slot(f"result {number + 1}", str(type_), kind, self.result_offset + offset)
            for number, (type_, kind, offset) in enumerate(
                zip(types, kinds, packed.offsets, strict=True)
            )
        ]


def _result_types(function: Operation) -> list[Attribute]:
    type_: Any = function.properties["function_type"]
    if not isinstance(type_, llvm.LLVMFunctionType):
        return list(type_.outputs)
    return [] if type_.output == build.VOID else [type_.output]
