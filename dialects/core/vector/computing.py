"""Ops that combine lanes, and `vector.mask`, which leaves some out."""

from enum import StrEnum
from typing import ClassVar

from xdsl.dialects.builtin import (
    I64,
    AffineMapAttr,
    ArrayAttr,
    BoolAttr,
    DenseArrayBase,
    IntegerAttr,
    VectorType,
)
from xdsl.dialects.utils import EnumAttribute
from xdsl.dialects.vector import CombiningKindAttr, CombiningKindFlag
from xdsl.ir import Operation
from xdsl.ir.affine import AffineDimExpr
from xdsl.irdl import (
    AnyAttr,
    IRDLOperation,
    ParsePropInAttrDict,
    VarConstraint,
    base,
    irdl_attr_definition,
    operand_def,
    opt_operand_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.traits import HasParent, IsTerminator, Pure, RecursiveMemoryEffect

from ...definition import op_definition
from .checks import MASK, Shape, require, require_one_element_type, require_shape, shape_of

_ADD = CombiningKindAttr(CombiningKindFlag.ADD)


class IteratorType(StrEnum):
    PARALLEL = "parallel"
    REDUCTION = "reduction"


@irdl_attr_definition
class IteratorTypeAttr(EnumAttribute[IteratorType]):  # pyright: ignore[reportInvalidTypeArguments]
    name = "vector.iterator_type"

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> IteratorType:
        with parser.in_angle_brackets():
            return super().parse_parameter(parser)


@op_definition
class OuterProductOp(IRDLOperation):
    name = "vector.outerproduct"
    T: ClassVar = VarConstraint("T", base(VectorType))

    lhs = operand_def(VectorType)
    rhs = operand_def()
    acc = opt_operand_def(T)
    result = result_def(T)
    kind = prop_def(CombiningKindAttr, default_value=_ADD)
    traits = traits_def(Pure())

    def verify_(self) -> None:
        rows, columns = shape_of(self.lhs), shape_of(self.rhs)
        require(len(rows) == 1 and len(columns) <= 1, "the factors must have one dimension")
        require_shape(self.result, rows + columns)
        require_one_element_type(self.lhs, self.rhs, self.result)


@op_definition
class ContractOp(IRDLOperation):
    name = "vector.contract"
    T: ClassVar = VarConstraint("T", AnyAttr())

    lhs = operand_def(VectorType)
    rhs = operand_def(VectorType)
    acc = operand_def(T)
    result = result_def(T)
    indexing_maps = prop_def(ArrayAttr[AffineMapAttr])
    iterator_types = prop_def(ArrayAttr[IteratorTypeAttr])
    kind = prop_def(CombiningKindAttr, default_value=_ADD)
    traits = traits_def(Pure())

    def loops_of_operands(self) -> list[list[int]]:
        """For each operand, the loop that runs along each of its dimensions."""
        return [
            [each.position for each in map_.data.results if isinstance(each, AffineDimExpr)]
            for map_ in self.indexing_maps
        ]

    def trip_counts(self) -> Shape:
        counts: dict[int, int] = {}
        for operand, loops in zip(self.operands, self.loops_of_operands(), strict=True):
            for loop, size in zip(loops, shape_of(operand), strict=True):
                agrees = counts.setdefault(loop, size) == size
                require(agrees, f"the operands disagree on the size of d{loop}")
        every_loop = range(len(self.iterator_types))
        require(counts.keys() == set(every_loop), "each iterator must run along some operand")
        return tuple(counts[loop] for loop in every_loop)

    def verify_(self) -> None:
        require(len(self.indexing_maps) == 3, "each of the three operands needs a map")
        used = self.loops_of_operands()
        for operand, loops, map_ in zip(self.operands, used, self.indexing_maps, strict=True):
            fits = len(set(loops)) == len(map_.data.results) == len(shape_of(operand))
            require(fits, f"{map_} must give each dimension of {operand.type} its own iterator")
        self.trip_counts()
        for loop, kind in enumerate(self.iterator_types):
            is_right = (kind.data is IteratorType.PARALLEL) == (loop in used[-1])
            require(is_right, "the result must have the parallel iterators, and no other")


@op_definition
class MultiReductionOp(IRDLOperation):
    name = "vector.multi_reduction"
    T: ClassVar = VarConstraint("T", AnyAttr())

    source = operand_def(VectorType)
    acc = operand_def(T)
    result = result_def(T)
    kind = prop_def(CombiningKindAttr)
    reduction_dims = prop_def(DenseArrayBase[I64])
    traits = traits_def(Pure())

    assembly_format = (
        "$kind `,` $source `,` $acc attr-dict $reduction_dims `:` type($source) `to` type($result)"
    )

    def verify_(self) -> None:
        shape, reduced = shape_of(self.source), self.reduction_dims.get_values()
        require(set(reduced) <= set(range(len(shape))), "a reduced dimension does not exist")
        require_shape(self.result, [size for at, size in enumerate(shape) if at not in reduced])
        require_one_element_type(self.source, self.result)


@op_definition
class ScanOp(IRDLOperation):
    name = "vector.scan"
    SOURCE: ClassVar = VarConstraint("SOURCE", base(VectorType))
    SLICE: ClassVar = VarConstraint("SLICE", base(VectorType))

    source = operand_def(SOURCE)
    initial_value = operand_def(SLICE)
    dest = result_def(SOURCE)
    accumulated_value = result_def(SLICE)
    kind = prop_def(CombiningKindAttr)
    reduction_dim = prop_def(IntegerAttr)
    inclusive = prop_def(BoolAttr)
    traits = traits_def(Pure())

    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = (
        "$kind `,` $source `,` $initial_value attr-dict `:` type($source) `,` type($initial_value)"
    )

    def verify_(self) -> None:
        shape, along = shape_of(self.source), self.reduction_dim.value.data
        require(0 <= along < len(shape), "the scanned dimension does not exist")
        require_shape(self.initial_value, shape[:along] + shape[along + 1 :])
        require_one_element_type(self.source, self.initial_value)


@op_definition
class MaskOp(IRDLOperation):
    name = "vector.mask"

    mask = operand_def(MASK)
    passthru = opt_operand_def()
    outputs = var_result_def()
    body = region_def("single_block")
    traits = traits_def(RecursiveMemoryEffect())

    @property
    def masked_op(self) -> Operation | None:
        first = self.body.block.first_op
        return None if isinstance(first, YieldOp) else first

    def verify_(self) -> None:
        last, masked = self.body.block.last_op, self.masked_op
        is_plain = isinstance(last, YieldOp) and (masked is None or masked.next_op is last)
        require(is_plain, "the region must hold at most one op, and then 'vector.yield'")
        assert last is not None
        if masked is not None:
            require(tuple(last.operands) == masked.results, "the op's results must be yielded")
        require(last.operand_types == self.result_types, "the results must have the yielded types")
        if self.passthru is not None:
            fits = self.result_types == (self.passthru.type,)
            require(fits, "the passthru value must have the type of the one result")


@op_definition
class YieldOp(IRDLOperation):
    name = "vector.yield"

    arguments = var_operand_def()
    traits = traits_def(IsTerminator(), Pure(), HasParent(MaskOp))

    assembly_format = "attr-dict ($arguments^ `:` type($arguments))?"


OPS = (OuterProductOp, ContractOp, MultiReductionOp, ScanOp, MaskOp, YieldOp)
