"""Pure functions of numbers that CPUs often have an instruction for."""

from enum import StrEnum

from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import (
    Attribute,
    Operation,
    OperationInvT,
    SpacedOpaqueSyntaxAttribute,
    SSAValue,
)
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from ..canonicalization import HasCanonicalForms
from .lanes import has_float_lanes, has_integer_lanes, lane_bits


class Intrinsic(StrEnum):
    """Each means what LLVM's intrinsic of its name means, and none gives poison.

    `abs` of the least integer is that integer; `ctlz` and `cttz` of zero are the width.
    `smulh` and `umulh` are the upper half of the full product.
    """

    arity: int
    on_floats: bool

    def __new__(cls, name: str, arity: int, on_floats: bool = False) -> "Intrinsic":
        member = str.__new__(cls, name)
        member._value_, member.arity, member.on_floats = name, arity, on_floats
        return member

    SMIN = "smin", 2
    SMAX = "smax", 2
    UMIN = "umin", 2
    UMAX = "umax", 2
    ABS = "abs", 1
    SMULH = "smulh", 2
    UMULH = "umulh", 2
    CTPOP = "ctpop", 1
    CTLZ = "ctlz", 1
    CTTZ = "cttz", 1
    BSWAP = "bswap", 1
    BITREVERSE = "bitreverse", 1
    FSHL = "fshl", 3
    FSHR = "fshr", 3
    SADD_SAT = "sadd.sat", 2
    SSUB_SAT = "ssub.sat", 2
    UADD_SAT = "uadd.sat", 2
    USUB_SAT = "usub.sat", 2
    FABS = "fabs", 1, True
    SQRT = "sqrt", 1, True
    FLOOR = "floor", 1, True
    CEIL = "ceil", 1, True
    TRUNC = "trunc", 1, True
    ROUND = "round", 1, True
    RINT = "rint", 1, True
    COPYSIGN = "copysign", 2, True
    MINNUM = "minnum", 2, True
    MAXNUM = "maxnum", 2, True
    MINIMUM = "minimum", 2, True
    MAXIMUM = "maximum", 2, True
    FMA = "fma", 3, True


INTRINSICS = {intrinsic.value: intrinsic for intrinsic in Intrinsic}


@irdl_attr_definition
class IntrinsicAttr(EnumAttribute[Intrinsic], SpacedOpaqueSyntaxAttribute):  # pyright: ignore[reportInvalidTypeArguments]
    name = "ext.intrinsic_kind"


_ATTRIBUTES = {intrinsic: IntrinsicAttr(intrinsic) for intrinsic in Intrinsic}


@irdl_op_definition
class IntrinsicOp(IRDLOperation):
    """A pure function whose operands and result have one type: `ext.intrinsic smin(%a, %b) : i32`.

    On vectors it acts lane by lane. `ext-expand` rewrites those that a CPU lacks.
    """

    name = "ext.intrinsic"

    args = var_operand_def()
    result = result_def()
    kind = prop_def(IntrinsicAttr)
    traits = traits_def(Pure(), HasCanonicalForms())

    def __init__(self, intrinsic: Intrinsic, *args: SSAValue) -> None:
        kind = _ATTRIBUTES[intrinsic]
        super().__init__(operands=[args], result_types=[args[0].type], properties={"kind": kind})

    @property
    def intrinsic(self) -> Intrinsic:
        return self.kind.data

    def verify_(self) -> None:
        intrinsic, type_ = self.intrinsic, self.result.type
        if len(self.args) != intrinsic.arity or any(arg.type != type_ for arg in self.args):
            raise VerifyException(f"{intrinsic} takes {intrinsic.arity} of its result's type")
        if not (has_float_lanes if intrinsic.on_floats else has_integer_lanes)(type_):
            raise VerifyException(f"{intrinsic} is not defined on {type_}")
        if intrinsic is Intrinsic.BSWAP and lane_bits(type_) % 16:
            raise VerifyException("bswap needs an even number of bytes")

    def print(self, printer: Printer) -> None:
        print_application(printer, self, self.intrinsic)

    @classmethod
    def parse(cls, parser: Parser) -> "IntrinsicOp":
        return parse_application(parser, cls, IntrinsicAttr(IntrinsicAttr.parse_parameter(parser)))


def print_application(printer: Printer, op: Operation, function: str) -> None:
    """Write `function(%a, %b) : type`."""
    printer.print_string(f" {function}")
    with printer.in_parens():
        printer.print_list(op.operands, printer.print_ssa_value)
    printer.print_op_attributes(op.attributes)
    printer.print_string(f" : {op.results[0].type}")


def parse_application(
    parser: Parser, op_type: type[OperationInvT], kind: Attribute
) -> OperationInvT:
    """Read what follows the function's name."""
    args = parser.parse_comma_separated_list(
        parser.Delimiter.PAREN, parser.parse_unresolved_operand
    )
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    type_ = parser.parse_type()
    return op_type.create(
        operands=[parser.resolve_operand(arg, type_) for arg in args],
        result_types=[type_],
        properties={"kind": kind},
        attributes=attributes,
    )
