"""Ops that make vectors or move their lanes."""

from math import prod
from typing import ClassVar

from xdsl.dialects.builtin import (
    I64,
    ArrayAttr,
    DenseArrayBase,
    FixedBitwidthType,
    IndexType,
    IntegerAttr,
    VectorType,
)
from xdsl.irdl import (
    IRDLOperation,
    ParsePropInAttrDict,
    VarConstraint,
    base,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import Pure

from ...definition import op_definition
from .checks import MASK, element_of, require, require_one_element_type, require_shape, shape_of

_INDEX_BITS = 64


def numbers(array: ArrayAttr[IntegerAttr]) -> list[int]:
    return [each.value.data for each in array]


def _verify_slice(
    whole: tuple[int, ...], offsets: list[int], sizes: list[int], strides: list[int]
) -> None:
    require(all(stride == 1 for stride in strides), "each stride must be 1")
    for extent, offset, size in zip(whole, offsets, sizes, strict=False):
        require(0 <= offset <= extent - size, f"the slice does not fit the shape {list(whole)}")


@op_definition
class ExtractStridedSliceOp(IRDLOperation):
    name = "vector.extract_strided_slice"

    source = operand_def(VectorType)
    result = result_def(VectorType)
    offsets = prop_def(ArrayAttr[IntegerAttr])
    sizes = prop_def(ArrayAttr[IntegerAttr])
    strides = prop_def(ArrayAttr[IntegerAttr])
    traits = traits_def(Pure())

    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = "$source attr-dict `:` type($source) `to` type($result)"

    def verify_(self) -> None:
        whole, sizes = shape_of(self.source), numbers(self.sizes)
        agree = len(self.offsets) == len(sizes) == len(self.strides) <= len(whole)
        require(agree, "offsets, sizes and strides must have one length, of at most the rank")
        _verify_slice(whole, numbers(self.offsets), sizes, numbers(self.strides))
        require_shape(self.result, [*sizes, *whole[len(sizes) :]])
        require_one_element_type(self.source, self.result)


@op_definition
class InsertStridedSliceOp(IRDLOperation):
    name = "vector.insert_strided_slice"
    T: ClassVar = VarConstraint("T", base(VectorType))

    source = operand_def(VectorType)
    dest = operand_def(T)
    result = result_def(T)
    offsets = prop_def(ArrayAttr[IntegerAttr])
    strides = prop_def(ArrayAttr[IntegerAttr])
    traits = traits_def(Pure())

    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = "$source `,` $dest attr-dict `:` type($source) `into` type($dest)"

    def verify_(self) -> None:
        whole, part = shape_of(self.dest), shape_of(self.source)
        agree = len(self.strides) == len(part) <= len(whole) == len(self.offsets)
        require(
            agree, "the source needs a stride, and the destination an offset, in each dimension"
        )
        sizes = [*[1] * (len(whole) - len(part)), *part]
        _verify_slice(whole, numbers(self.offsets), sizes, numbers(self.strides))
        require_one_element_type(self.source, self.dest)


@op_definition
class InterleaveOp(IRDLOperation):
    name = "vector.interleave"
    T: ClassVar = VarConstraint("T", base(VectorType))

    lhs = operand_def(T)
    rhs = operand_def(T)
    result = result_def(VectorType)
    traits = traits_def(Pure())

    assembly_format = "$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)"

    def verify_(self) -> None:
        *leading, last = shape_of(self.lhs) or (1,)
        require_shape(self.result, [*leading, 2 * last])
        require_one_element_type(self.lhs, self.result)


@op_definition
class DeinterleaveOp(IRDLOperation):
    name = "vector.deinterleave"
    T: ClassVar = VarConstraint("T", base(VectorType))

    source = operand_def(VectorType)
    even = result_def(T)
    odd = result_def(T)
    traits = traits_def(Pure())

    assembly_format = "$source attr-dict `:` type($source) `->` type($even)"

    def verify_(self) -> None:
        *leading, last = shape_of(self.even) or (1,)
        require_shape(self.source, [*leading, 2 * last])
        require_one_element_type(self.source, self.even)


@op_definition
class ShapeCastOp(IRDLOperation):
    name = "vector.shape_cast"

    source = operand_def(VectorType)
    result = result_def(VectorType)
    traits = traits_def(Pure())

    assembly_format = "$source attr-dict `:` type($source) `to` type($result)"

    def verify_(self) -> None:
        same = prod(shape_of(self.source)) == prod(shape_of(self.result))
        require(same, "the source and the result must have as many elements")
        require_one_element_type(self.source, self.result)


@op_definition
class BitcastOp(IRDLOperation):
    """xDSL's does not know the width of `index`."""

    name = "vector.bitcast"

    source = operand_def(VectorType)
    result = result_def(VectorType)
    traits = traits_def(Pure())

    assembly_format = "$source attr-dict `:` type($source) `to` type($result)"

    def verify_(self) -> None:
        sizes: set[int] = set()
        for value in (self.source, self.result):
            lane = element_of(value)
            width = lane.bitwidth if isinstance(lane, FixedBitwidthType) else _INDEX_BITS
            sizes.add(width * prod(shape_of(value)))
        require(len(sizes) == 1, "the source and the result must have as many bits")


@op_definition
class TransposeOp(IRDLOperation):
    name = "vector.transpose"

    vector = operand_def(VectorType)
    result = result_def(VectorType)
    permutation = prop_def(DenseArrayBase[I64])
    traits = traits_def(Pure())

    assembly_format = "$vector `,` $permutation attr-dict `:` type($vector) `to` type($result)"

    def verify_(self) -> None:
        shape, order = shape_of(self.vector), self.permutation.get_values()
        require(sorted(order) == list(range(len(shape))), "each dimension must be named once")
        require_shape(self.result, [shape[dimension] for dimension in order])
        require_one_element_type(self.vector, self.result)


@op_definition
class FromElementsOp(IRDLOperation):
    name = "vector.from_elements"

    elements = var_operand_def()
    result = result_def(VectorType)
    traits = traits_def(Pure())

    def verify_(self) -> None:
        lanes = (element_of(self.result),) * prod(shape_of(self.result))
        require(self.operand_types == lanes, "there must be one scalar for each lane")


@op_definition
class ToElementsOp(IRDLOperation):
    name = "vector.to_elements"

    source = operand_def(VectorType)
    elements = var_result_def()
    traits = traits_def(Pure())

    def verify_(self) -> None:
        lanes = (element_of(self.source),) * prod(shape_of(self.source))
        require(self.result_types == lanes, "there must be one scalar for each lane")


@op_definition
class StepOp(IRDLOperation):
    name = "vector.step"

    result = result_def(VectorType.constr(IndexType()))
    traits = traits_def(Pure())

    assembly_format = "attr-dict `:` type($result)"

    def verify_(self) -> None:
        require(len(shape_of(self.result)) == 1, "the result must have one dimension")


@op_definition
class ConstantMaskOp(IRDLOperation):
    name = "vector.constant_mask"

    result = result_def(MASK)
    mask_dim_sizes = prop_def(DenseArrayBase[I64])
    traits = traits_def(Pure())

    assembly_format = "$mask_dim_sizes attr-dict `:` type($result)"

    def verify_(self) -> None:
        shape, sizes = shape_of(self.result) or (1,), self.mask_dim_sizes.get_values()
        require(len(sizes) == len(shape), "each dimension needs a size")
        fit = all(0 <= size <= extent for size, extent in zip(sizes, shape, strict=True))
        require(fit, f"the sizes do not fit {self.result.type}")


@op_definition
class CreateMaskOp(IRDLOperation):
    """Of a 0-D mask, which has one size where xDSL's wants none."""

    name = "vector.create_mask"

    mask_dim_sizes = var_operand_def(IndexType)
    mask_vector = result_def(MASK)
    traits = traits_def(Pure())

    assembly_format = "$mask_dim_sizes attr-dict `:` type($mask_vector)"

    def verify_(self) -> None:
        rank = len(shape_of(self.mask_vector)) or 1
        require(len(self.mask_dim_sizes) == rank, "each dimension needs a size")


OPS = (
    ExtractStridedSliceOp,
    InsertStridedSliceOp,
    InterleaveOp,
    DeinterleaveOp,
    ShapeCastOp,
    BitcastOp,
    TransposeOp,
    FromElementsOp,
    ToElementsOp,
    StepOp,
    ConstantMaskOp,
    CreateMaskOp,
)
