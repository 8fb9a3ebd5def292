"""The `dma_start` and `dma_wait` of `memref` and `affine`, whose operands are one flat list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from xdsl.dialects.builtin import AffineMapAttr, IndexType, IntegerAttr, MemRefType
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineMap
from xdsl.irdl import IRDLOperation, attr_def, irdl_op_definition, traits_def, var_operand_def
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect
from xdsl.utils.exceptions import VerifyException


@dataclass(frozen=True)
class Element:
    """The one in `array` whose indices are the map's results on `operands`."""

    array: SSAValue
    map: AffineMapAttr
    operands: Sequence[SSAValue]

    @property
    def type(self) -> MemRefType[Attribute]:
        return cast("MemRefType[Attribute]", self.array.type)

    @property
    def space(self) -> int:
        stated = self.type.memory_space
        return stated.value.data if isinstance(stated, IntegerAttr) else 0


@dataclass(frozen=True)
class Transfer:
    """`count` elements. With a `stride`, those in the slower memory lie in chunks so far apart."""

    source: Element
    destination: Element
    count: SSAValue
    stride: SSAValue | None = None
    chunk: SSAValue | None = None

    @property
    def sides(self) -> tuple[Element, Element]:
        return self.source, self.destination

    def is_strided(self, side: Element) -> bool:
        """The slower memory is the one with the lower number."""
        return self.stride is not None and side.space == min(each.space for each in self.sides)


class _Operands:
    """Takes an op's operands from left to right."""

    def __init__(self, op: Operation) -> None:
        self.op, self.left = op, list(op.operands)

    def indices(self, count: int) -> list[SSAValue]:
        taken, self.left = self.left[:count], self.left[count:]
        if [each.type for each in taken] != [IndexType()] * count:
            raise VerifyException(f"expected {count} more operands of type index")
        return taken

    def element(self, map_name: str) -> Element:
        if not self.left or not isinstance(type_ := self.left[0].type, MemRefType):
            raise VerifyException("expected a ranked memref among the operands")
        array, rank = self.left.pop(0), type_.get_num_dims()
        stated = self.op.attributes.get(map_name) if self.op.dialect_name() == "affine" else None
        if not isinstance(stated, AffineMapAttr):
            stated = AffineMapAttr(AffineMap.identity(rank))
        if len(stated.data.results) != rank:
            raise VerifyException(f"{type_} needs {rank} indices, not {len(stated.data.results)}")
        return Element(array, stated, self.indices(stated.data.num_dims + stated.data.num_symbols))


def transfer_of(op: Operation) -> Transfer:
    """Of any `dma_start`, also one of xDSL's class."""
    operands = _Operands(op)
    source, destination = operands.element("src_map"), operands.element("dst_map")
    if op.dialect_name() == "affine":
        operands.element("tag_map")
        (count,) = operands.indices(1)
    else:
        (count,) = operands.indices(1)
        operands.element("tag_map")
    if len(operands.left) not in (0, 2):
        raise VerifyException("a stride and the number of elements per stride go together")
    if source.type.element_type != destination.type.element_type:
        raise VerifyException(f"{source.type} and {destination.type} differ in their element type")
    return Transfer(source, destination, count, *operands.indices(len(operands.left)))


class _DmaOp(IRDLOperation):
    arguments = var_operand_def()
    traits = traits_def(MemoryWriteEffect(), MemoryReadEffect())

    def verify_(self) -> None:
        if self.name.endswith("start"):
            transfer_of(self)
            return
        (operands := _Operands(self)).element("tag_map")
        if [each.type for each in operands.left] != [IndexType()]:
            raise VerifyException("the number of elements must follow the tag, and nothing else")


@irdl_op_definition
class StartOp(_DmaOp):
    """Unlike xDSL's class, it may have a stride, and any tag."""

    name = "memref.dma_start"


@irdl_op_definition
class WaitOp(_DmaOp):
    """Unlike xDSL's class, it may have any tag."""

    name = "memref.dma_wait"


@irdl_op_definition
class AffineStartOp(_DmaOp):
    """Starts a transfer between the elements that the maps give."""

    name = "affine.dma_start"

    src_map = attr_def(AffineMapAttr)
    dst_map = attr_def(AffineMapAttr)
    tag_map = attr_def(AffineMapAttr)


@irdl_op_definition
class AffineWaitOp(_DmaOp):
    """Waits for the transfer that has this tag."""

    name = "affine.dma_wait"

    tag_map = attr_def(AffineMapAttr)
