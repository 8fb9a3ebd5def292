"""The ops of MLIR's `affine` dialect that xDSL lacks, and `affine.parallel` with reductions."""

from xdsl.dialects.builtin import (
    I32,
    I64,
    AffineMapAttr,
    ArrayAttr,
    BoolAttr,
    DenseArrayBase,
    DenseIntElementsAttr,
    IndexType,
    IntegerAttr,
    MemRefType,
    UnitAttr,
    i64,
)
from xdsl.ir import Dialect
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import Pure, RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from .dma import AffineStartOp, AffineWaitOp


def _verify_operands(count: int, *maps: AffineMapAttr) -> None:
    if count != sum(each.data.num_dims + each.data.num_symbols for each in maps):
        raise VerifyException("there must be an operand for each dimension and each symbol")


def _verify_basis(basis: DenseArrayBase, index_count: int) -> None:
    if not index_count or index_count - len(basis) not in (0, 1):
        raise VerifyException("the basis must have a size for each index, or for all but the first")


@irdl_op_definition
class MaxOp(IRDLOperation):
    """The greatest of the map's results."""

    name = "affine.max"

    arguments = var_operand_def(IndexType)
    result = result_def(IndexType)
    map = prop_def(AffineMapAttr)
    traits = traits_def(Pure())

    def verify_(self) -> None:
        _verify_operands(len(self.arguments), self.map)


@irdl_op_definition
class LinearizeIndexOp(IRDLOperation):
    """The place of an element in a row-major array whose sizes are the basis."""

    name = "affine.linearize_index"

    multi_index = var_operand_def(IndexType)
    dynamic_basis = var_operand_def(IndexType)
    linear_index = result_def(IndexType)
    static_basis = prop_def(DenseArrayBase.constr(i64))
    disjoint = opt_prop_def(UnitAttr)
    traits = traits_def(Pure())
    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    def verify_(self) -> None:
        _verify_basis(self.static_basis, len(self.multi_index))


@irdl_op_definition
class DelinearizeIndexOp(IRDLOperation):
    """The inverse of `affine.linearize_index`."""

    name = "affine.delinearize_index"

    linear_index = operand_def(IndexType)
    dynamic_basis = var_operand_def(IndexType)
    multi_index = var_result_def(IndexType)
    static_basis = prop_def(DenseArrayBase.constr(i64))
    traits = traits_def(Pure())

    def verify_(self) -> None:
        _verify_basis(self.static_basis, len(self.multi_index))


@irdl_op_definition
class PrefetchOp(IRDLOperation):
    """Says that an element will soon be needed."""

    name = "affine.prefetch"

    memref = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    map = prop_def(AffineMapAttr)
    isWrite = prop_def(BoolAttr)
    localityHint = prop_def(IntegerAttr[I32])
    isDataCache = prop_def(BoolAttr)


DIALECT = Dialect(
    "affine", [MaxOp, LinearizeIndexOp, DelinearizeIndexOp, PrefetchOp, AffineStartOp, AffineWaitOp]
)


@irdl_op_definition
class ParallelOp(IRDLOperation):
    """With reductions, each the number of a `memref.Combining`. xDSL's class serves for others."""

    name = "affine.parallel"

    map_operands = var_operand_def(IndexType)
    res = var_result_def()
    reductions = prop_def(ArrayAttr[IntegerAttr[I64]])
    lowerBoundsMap = prop_def(AffineMapAttr)
    lowerBoundsGroups = prop_def(DenseIntElementsAttr)
    upperBoundsMap = prop_def(AffineMapAttr)
    upperBoundsGroups = prop_def(DenseIntElementsAttr)
    steps = prop_def(ArrayAttr[IntegerAttr[I64]])
    body = region_def("single_block")
    traits = traits_def(RecursiveMemoryEffect())

    def verify_(self) -> None:
        _verify_operands(len(self.map_operands), self.lowerBoundsMap, self.upperBoundsMap)
        end = self.body.block.last_op
        is_yielded = end is not None and end.operand_types == self.result_types
        if len(self.reductions) != len(self.res) or not is_yielded:
            raise VerifyException("there must be a reduction and a yielded value for each result")
