"""The `linalg` ops that xDSL lacks, and wider classes for some that it has.

What the structured ones mean is in `dialects/linalg/`.
"""

from typing import ClassVar

from xdsl.dialects.builtin import (
    AffineMapAttr,
    ArrayAttr,
    DenseArrayBase,
    DenseIntElementsAttr,
    IndexType,
    IntegerAttr,
    MemRefType,
    TensorType,
    i64,
)
from xdsl.dialects.linalg import Linalg
from xdsl.ir import Data, Dialect, Operation
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    SameVariadicOperandSize,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from ...diagnostics import Error
from ..linalg.generic import generic_of
from ..linalg.named import ELEMENTWISE, NAMED


class _Keyword(Data[str]):
    choices: ClassVar[tuple[str, ...]]

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        with parser.in_angle_brackets():
            start = parser.pos
            if (word := parser.parse_identifier()) not in cls.choices:
                parser.raise_error(f"expected one of {', '.join(cls.choices)}", start)
            return word

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


@irdl_attr_definition
class TypeFunctionAttr(_Keyword):
    """How an op converts its inputs to the output's type."""

    name = "linalg.type_fn"
    choices = ("cast_signed", "cast_unsigned")


@irdl_attr_definition
class ElementwiseKindAttr(_Keyword):
    name = "linalg.elementwise_kind"
    choices = tuple(ELEMENTWISE)


class _Structured(IRDLOperation):
    res = var_result_def(TensorType)
    body = region_def("single_block")

    def verify_(self) -> None:
        try:
            generic_of(self).loop_sources()
        except Error as error:
            raise VerifyException(error.cause) from None


@irdl_op_definition
class NamedOp(_Structured):
    """Each named op has a subclass that differs in name alone, and so costs little to define."""

    name = "linalg.named"
    inputs = var_operand_def()
    outputs = var_operand_def(TensorType | MemRefType)
    indexing_maps = opt_prop_def(ArrayAttr[AffineMapAttr])
    strides = opt_prop_def(DenseIntElementsAttr)
    dilations = opt_prop_def(DenseIntElementsAttr)
    cast = opt_prop_def(TypeFunctionAttr)
    kind = opt_prop_def(ElementwiseKindAttr)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)


@irdl_op_definition
class MapOp(_Structured):
    name = "linalg.map"
    inputs = var_operand_def(TensorType | MemRefType)
    init = operand_def(TensorType | MemRefType)


@irdl_op_definition
class ReduceOp(_Structured):
    """xDSL's has one input."""

    name = "linalg.reduce"
    inputs = var_operand_def(TensorType | MemRefType)
    inits = var_operand_def(TensorType | MemRefType)
    dimensions = prop_def(DenseArrayBase.constr(i64))
    irdl_options = (SameVariadicOperandSize(),)


@irdl_op_definition
class IndexOp(IRDLOperation):
    """xDSL's may stand only in a `linalg.generic`."""

    name = "linalg.index"
    dim = prop_def(IntegerAttr)
    result = result_def(IndexType)


@irdl_op_definition
class SoftmaxOp(IRDLOperation):
    name = "linalg.softmax"
    input = operand_def(TensorType | MemRefType)
    output = operand_def(TensorType | MemRefType)
    dimension = prop_def(IntegerAttr)
    res = var_result_def(TensorType)


@irdl_op_definition
class PackOp(IRDLOperation):
    name = "linalg.pack"
    source = operand_def(TensorType)
    dest = operand_def(TensorType)
    padding_value = opt_operand_def()
    inner_tiles = var_operand_def(IndexType)
    outer_dims_perm = opt_prop_def(DenseArrayBase.constr(i64))
    inner_dims_pos = prop_def(DenseArrayBase.constr(i64))
    static_inner_tiles = prop_def(DenseArrayBase.constr(i64))
    result = result_def(TensorType)
    irdl_options = (AttrSizedOperandSegments(as_property=True),)


@irdl_op_definition
class UnpackOp(IRDLOperation):
    name = "linalg.unpack"
    source = operand_def(TensorType)
    dest = operand_def(TensorType)
    inner_tiles = var_operand_def(IndexType)
    outer_dims_perm = opt_prop_def(DenseArrayBase.constr(i64))
    inner_dims_pos = prop_def(DenseArrayBase.constr(i64))
    static_inner_tiles = prop_def(DenseArrayBase.constr(i64))
    result = result_def(TensorType)


WINOGRAD_SCHEMES = ("F_2_3", "F_4_3", "F_2_5")
"""In the order of their numbers."""


class _WinogradOp(IRDLOperation):
    RANKS: ClassVar[list[int]]
    """Of the source and of the destination."""

    source = operand_def(TensorType)
    dest = operand_def(TensorType)
    fmr = prop_def(IntegerAttr)
    result = result_def(TensorType)

    @property
    def scheme(self) -> str:
        return WINOGRAD_SCHEMES[self.fmr.value.data]

    def verify_(self) -> None:
        if not 0 <= self.fmr.value.data < len(WINOGRAD_SCHEMES):
            raise VerifyException(f"'fmr' must be one of {', '.join(WINOGRAD_SCHEMES)}")
        ranks = [each.get_num_dims() for each in self.operand_types if isa(each, TensorType)]
        if ranks != self.RANKS or self.result.type != self.dest.type:
            raise VerifyException(f"expected the ranks {self.RANKS}, and the type of 'outs'")


def _winograd_class(step: str, *ranks: int) -> type[Operation]:
    fields = {"name": f"linalg.winograd_{step}_transform", "__module__": __name__}
    made = irdl_op_definition(type(f"Winograd{step.title()}Op", (_WinogradOp,), fields))
    made.RANKS = [*ranks]
    return made


WINOGRAD_FILTER = _winograd_class("filter", 4, 4)
WINOGRAD_INPUT = _winograd_class("input", 4, 6)
WINOGRAD_OUTPUT = _winograd_class("output", 6, 4)
WINOGRAD = {each.name: each for each in (WINOGRAD_FILTER, WINOGRAD_INPUT, WINOGRAD_OUTPUT)}


def _named_class(name: str) -> type[Operation]:
    class_name = name.removeprefix("linalg.").title().replace("_", "") + "Op"
    return type(class_name, (NamedOp,), {"name": name, "__module__": __name__})


OURS: dict[str, type[Operation]] = {
    **{name: _named_class(name) for name in (*NAMED, "linalg.elementwise")},
    **{each.name: each for each in (MapOp, ReduceOp, SoftmaxOp, PackOp, UnpackOp, IndexOp)},
    **WINOGRAD,
}
STOCK: dict[str, type[Operation]] = {each.name: each for each in Linalg.operations}
"""xDSL's classes. The reader takes one of these wherever it can hold the op."""

DIALECT = Dialect(
    "linalg",
    [each for name, each in OURS.items() if name not in STOCK],
    [TypeFunctionAttr, ElementwiseKindAttr],
)
