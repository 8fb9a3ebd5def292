"""Loads and stores of the lanes that a mask chooses. The memory of the others is not touched.

Each lane is an access of its own, in rising order, to as many bytes as its type has in an array.
`alignment` is that of each, and is needed only where it is less than the lane type's.
"""

from xdsl.dialects.builtin import I64, IntegerAttr, IntegerType, VectorType, i64
from xdsl.dialects.llvm import LLVMPointerType
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    ParsePropInAttrDict,
    VarConstraint,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect

from ..definition import op_definition
from .lanes import is_vector
from .vector_ops import ANY_MASK, verify_lengths

_DATA = VarConstraint("T", VectorType.constr())
_POINTER = LLVMPointerType()


def _properties(**numbers: int | None) -> dict[str, Attribute]:
    return {name: IntegerAttr(each, i64) for name, each in numbers.items() if each is not None}


class MaskedAccess(IRDLOperation):
    """`data` is what a store writes, and what a load gives in the lanes that it leaves out."""

    ptr = operand_def(_POINTER)
    mask = operand_def(ANY_MASK)
    data = operand_def(_DATA)
    alignment = opt_prop_def(IntegerAttr[I64])
    irdl_options = (ParsePropInAttrDict(),)

    @property
    def is_load(self) -> bool:
        return self.has_trait(MemoryReadEffect)

    @property
    def stated_alignment(self) -> int | None:
        return None if self.alignment is None else self.alignment.value.data

    def verify_(self) -> None:
        verify_lengths(*filter(is_vector, self.operand_types))


class _Adjacent(MaskedAccess):
    def __init__(
        self, ptr: SSAValue, mask: SSAValue, data: SSAValue, alignment: int | None = None
    ) -> None:
        super().__init__(
            operands=[ptr, mask, data],
            result_types=[data.type] if self.is_load else [],
            properties=_properties(alignment=alignment),
        )


class Scattered(MaskedAccess):
    """A lane's address is `ptr` plus `scale` times its signed index.

    For a vector of pointers, `ptr` is null, the indices are their bits and `scale` is 1.
    """

    indices = operand_def(VectorType.constr(IntegerType))
    scale = prop_def(IntegerAttr[I64])

    def __init__(
        self,
        ptr: SSAValue,
        indices: SSAValue,
        scale: int,
        mask: SSAValue,
        data: SSAValue,
        alignment: int | None = None,
    ) -> None:
        super().__init__(
            operands=[indices, ptr, mask, data],
            result_types=[data.type] if self.is_load else [],
            properties=_properties(scale=scale, alignment=alignment),
        )


_ADJACENT = "$ptr `,` $mask `,` $data attr-dict `:` type($mask) `,` type($data)"
_SCATTERED = (
    "$ptr `[` $indices `*` $scale `]` `,` $mask `,` $data attr-dict"
    " `:` type($indices) `,` type($mask) `,` type($data)"
)


@op_definition
class MaskedLoadOp(_Adjacent):
    """Loads the chosen lanes of the vector at an address. The others are those of its last operand:
    `ext.masked_load %p, %mask, %others : vector<4xi1>, vector<4xf32>`.
    """

    name = "ext.masked_load"

    result = result_def(_DATA)
    traits = traits_def(MemoryReadEffect())
    assembly_format = _ADJACENT


@op_definition
class MaskedStoreOp(_Adjacent):
    """Stores the chosen lanes of a vector, each in its own place."""

    name = "ext.masked_store"

    traits = traits_def(MemoryWriteEffect())
    assembly_format = _ADJACENT


@op_definition
class ExpandLoadOp(_Adjacent):
    """Loads neighbouring elements into the chosen lanes."""

    name = "ext.expand_load"

    result = result_def(_DATA)
    traits = traits_def(MemoryReadEffect())
    assembly_format = _ADJACENT


@op_definition
class CompressStoreOp(_Adjacent):
    """Stores the chosen lanes side by side."""

    name = "ext.compress_store"

    traits = traits_def(MemoryWriteEffect())
    assembly_format = _ADJACENT


@op_definition
class GatherOp(Scattered):
    """Loads each chosen lane from a base plus a scaled, signed index:
    `ext.gather %p[%indices * 4], %mask, %others : vector<4xi32>, vector<4xi1>, vector<4xf32>`.
    """

    name = "ext.gather"

    result = result_def(_DATA)
    traits = traits_def(MemoryReadEffect())
    assembly_format = _SCATTERED


@op_definition
class ScatterOp(Scattered):
    """Stores each chosen lane at a base plus a scaled, signed index. The last lane goes last."""

    name = "ext.scatter"

    traits = traits_def(MemoryWriteEffect())
    assembly_format = _SCATTERED


MASKED_LOADS = (MaskedLoadOp, ExpandLoadOp, GatherOp)
MASKED_STORES = (MaskedStoreOp, CompressStoreOp, ScatterOp)
