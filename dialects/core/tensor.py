"""The `tensor` ops that xDSL lacks, and wider classes where its verifiers refuse valid MLIR."""

from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    IndexType,
    TensorType,
    UnitAttr,
    UnrankedTensorType,
    i64,
)
from xdsl.ir import Dialect
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import Pure

from ..definition import op_definition

AnyTensor = TensorType | UnrankedTensorType


@op_definition
class BitcastOp(IRDLOperation):
    name = "tensor.bitcast"
    source = operand_def(AnyTensor)
    dest = result_def(AnyTensor)
    traits = traits_def(Pure())
    assembly_format = "$source attr-dict `:` type($source) `to` type($dest)"


@op_definition
class RankOp(IRDLOperation):
    name = "tensor.rank"
    tensor = operand_def(AnyTensor)
    rank = result_def(IndexType)
    traits = traits_def(Pure())
    assembly_format = "$tensor attr-dict `:` type($tensor)"


@op_definition
class GenerateOp(IRDLOperation):
    name = "tensor.generate"
    dynamic_sizes = var_operand_def(IndexType)
    result = result_def(TensorType)
    body = region_def("single_block")
    assembly_format = "$dynamic_sizes $body attr-dict `:` type($result)"


@op_definition
class GatherOp(IRDLOperation):
    name = "tensor.gather"
    source = operand_def(TensorType)
    indices = operand_def(TensorType)
    gather_dims = prop_def(DenseArrayBase.constr(i64))
    unique = opt_prop_def(UnitAttr)
    result = result_def(TensorType)
    traits = traits_def(Pure())


@op_definition
class ScatterOp(IRDLOperation):
    name = "tensor.scatter"
    source = operand_def(TensorType)
    dest = operand_def(TensorType)
    indices = operand_def(TensorType)
    scatter_dims = prop_def(DenseArrayBase.constr(i64))
    unique = opt_prop_def(UnitAttr)
    result = result_def(TensorType)
    traits = traits_def(Pure())


@op_definition
class ParallelInsertSliceOp(IRDLOperation):
    name = "tensor.parallel_insert_slice"
    source = operand_def(TensorType)
    dest = operand_def(TensorType)
    offsets = var_operand_def(IndexType)
    sizes = var_operand_def(IndexType)
    strides = var_operand_def(IndexType)
    static_offsets = prop_def(DenseArrayBase.constr(i64))
    static_sizes = prop_def(DenseArrayBase.constr(i64))
    static_strides = prop_def(DenseArrayBase.constr(i64))
    irdl_options = (AttrSizedOperandSegments(as_property=True),)


@op_definition
class ReshapeOp(IRDLOperation):
    """xDSL's takes only static shapes."""

    name = "tensor.reshape"
    source = operand_def(AnyTensor)
    shape = operand_def(TensorType)
    result = result_def(AnyTensor)
    traits = traits_def(Pure())


@op_definition
class ExpandScalarOp(IRDLOperation):
    """xDSL's `tensor.expand_shape` does not take a tensor of rank 0."""

    name = "tensor.expand_shape"
    src = operand_def(TensorType)
    reassociation = prop_def(ArrayAttr)
    static_output_shape = prop_def(DenseArrayBase.constr(i64))
    result = result_def(TensorType)
    traits = traits_def(Pure())


@op_definition
class PadOp(IRDLOperation):
    """xDSL's cannot have a static size where an amount or the source's size is dynamic."""

    name = "tensor.pad"
    source = operand_def(TensorType)
    low = var_operand_def(IndexType)
    high = var_operand_def(IndexType)
    static_low = prop_def(DenseArrayBase.constr(i64))
    static_high = prop_def(DenseArrayBase.constr(i64))
    nofold = opt_prop_def(UnitAttr)
    region = region_def("single_block")
    result = result_def(TensorType)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)


DIALECT = Dialect(
    "tensor", [BitcastOp, RankOp, GenerateOp, GatherOp, ScatterOp, ParallelInsertSliceOp]
)
