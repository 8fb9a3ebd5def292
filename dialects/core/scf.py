"""`scf.forall`, which xDSL lacks."""

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, IndexType, i64
from xdsl.ir import Dialect
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import IsTerminator, NoTerminator, RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException


@irdl_op_definition
class InParallelOp(IRDLOperation):
    """Ends an `scf.forall`. Its ops say what an iteration adds to the shared tensors."""

    name = "scf.forall.in_parallel"

    body = region_def("single_block")
    traits = traits_def(IsTerminator(), NoTerminator())


@irdl_op_definition
class ForallOp(IRDLOperation):
    """A nest of loops whose iterations may run in any order. The body takes the counters, and then
    the shared tensors."""

    name = "scf.forall"

    lower_bounds = var_operand_def(IndexType)
    upper_bounds = var_operand_def(IndexType)
    steps = var_operand_def(IndexType)
    outputs = var_operand_def()
    res = var_result_def()
    staticLowerBound = prop_def(DenseArrayBase.constr(i64))
    staticUpperBound = prop_def(DenseArrayBase.constr(i64))
    staticStep = prop_def(DenseArrayBase.constr(i64))
    mapping = opt_prop_def(ArrayAttr)
    body = region_def("single_block")
    traits = traits_def(RecursiveMemoryEffect())
    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    def verify_(self) -> None:
        rank, block = len(self.staticUpperBound), self.body.block
        if not len(self.staticLowerBound) == len(self.staticStep) == rank:
            raise VerifyException("each loop must have two bounds and a step")
        counters = (IndexType(),) * rank
        if (
            block.arg_types != (*counters, *self.result_types)
            or self.outputs.types != self.result_types
        ):
            raise VerifyException("the body must take a counter for each loop, and each output")
        if not isinstance(block.last_op, InParallelOp):
            raise VerifyException(f"the body must end with '{InParallelOp.name}'")


DIALECT = Dialect("scf", [ForallOp, InParallelOp])
