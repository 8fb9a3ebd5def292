"""The `bufferization` ops that xDSL lacks, and wider classes for those whose memrefs xDSL's must
have the default layout."""

from xdsl.dialects.builtin import (
    I1,
    MemRefType,
    TensorType,
    UnitAttr,
    UnrankedMemRefType,
    UnrankedTensorType,
)
from xdsl.ir import Dialect
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    operand_def,
    opt_prop_def,
    opt_result_def,
    result_def,
    var_operand_def,
    var_result_def,
)

from ..definition import op_definition

AnyTensor = TensorType | UnrankedTensorType
AnyMemRef = MemRefType | UnrankedMemRefType


@op_definition
class DeallocOp(IRDLOperation):
    name = "bufferization.dealloc"
    memrefs = var_operand_def(AnyMemRef)
    conditions = var_operand_def(I1)
    retained = var_operand_def(AnyMemRef)
    updated_conditions = var_result_def(I1)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)


@op_definition
class DeallocTensorOp(IRDLOperation):
    name = "bufferization.dealloc_tensor"
    tensor = operand_def(AnyTensor)
    assembly_format = "$tensor attr-dict `:` type($tensor)"


@op_definition
class CloneOp(IRDLOperation):
    name = "bufferization.clone"
    input = operand_def(AnyMemRef)
    output = result_def(AnyMemRef)


@op_definition
class ToTensorOp(IRDLOperation):
    name = "bufferization.to_tensor"
    memref = operand_def(AnyMemRef)
    tensor = result_def(AnyTensor)
    restrict = opt_prop_def(UnitAttr)
    writable = opt_prop_def(UnitAttr)


@op_definition
class ToBufferOp(IRDLOperation):
    name = "bufferization.to_buffer"
    tensor = operand_def(AnyTensor)
    memref = result_def(AnyMemRef)
    read_only = opt_prop_def(UnitAttr)


@op_definition
class MaterializeInDestinationOp(IRDLOperation):
    name = "bufferization.materialize_in_destination"
    source = operand_def(AnyTensor)
    dest = operand_def(AnyTensor | AnyMemRef)
    result = opt_result_def(AnyTensor)
    restrict = opt_prop_def(UnitAttr)
    writable = opt_prop_def(UnitAttr)


WIDER = {each.name: each for each in (CloneOp, ToTensorOp, ToBufferOp, MaterializeInDestinationOp)}
DIALECT = Dialect("bufferization", [DeallocOp, DeallocTensorOp])
