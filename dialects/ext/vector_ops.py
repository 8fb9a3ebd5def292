"""What xDSL's `llvm` dialect cannot say about vectors.

Its arithmetic, `icmp`, casts, `load`, `store`, `insertelement` and `shufflevector` take vectors as
they are. Its pointer casts do not, so `llvm.bitcast` goes between lanes of pointers and of `i64`.

A *mask* is a vector of integers whose lanes are each all ones or all zeros. Its lanes are `i1`,
until a CPU that keeps masks in ordinary vector registers has them made wider.
"""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import ClassVar

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, StringAttr, UnitAttr, VectorType, i32
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import Attribute, Data, SpacedOpaqueSyntaxAttribute, SSAValue
from xdsl.irdl import (
    AnyAttr,
    IRDLOperation,
    VarConstraint,
    irdl_attr_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from ..definition import op_definition
from .lanes import (
    FloatLane,
    bits_of,
    has_float_lanes,
    has_integer_lanes,
    is_plain_vector,
    is_vector,
    lane_bits,
    lane_count,
    lane_type,
    number_of,
)

ANY_MASK = VectorType.constr(IntegerType)


def verify_lengths(*types: Attribute) -> None:
    if not all(map(is_plain_vector, types)) or len(set(map(lane_count, types))) != 1:
        raise VerifyException("expected vectors of scalars with one dimension, all as long")


@irdl_attr_definition
class LaneBitsAttr(Data[tuple[int, ...]]):
    """The bits of each lane of a constant, unsigned: `#ext.lane_bits<1, 2, 255>`."""

    name = "ext.lane_bits"

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{', '.join(map(str, self.data))}>")

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[int, ...]:
        return (*parser.parse_comma_separated_list(parser.Delimiter.ANGLE, parser.parse_integer),)


@op_definition
class VectorConstantOp(IRDLOperation):
    """A constant vector: `ext.constant [1, 2, 3] : vector<3xi32>`.

    One number stands for every lane. Among floats, an integer gives the lane's bits.
    """

    name = "ext.constant"

    result = result_def(VectorType)
    bits = prop_def(LaneBitsAttr)
    traits = traits_def(Pure())

    def __init__(self, bits: Sequence[int], type_: Attribute) -> None:
        kept = bits[:1] if len(set(bits)) == 1 else bits
        super().__init__(result_types=[type_], properties={"bits": LaneBitsAttr(tuple(kept))})

    def verify_(self) -> None:
        type_, bits = self.result.type, self.bits.data
        verify_lengths(type_)
        if len(bits) not in (1, lane_count(type_)) or any(
            each >> lane_bits(type_) for each in bits
        ):
            raise VerifyException(f"these are not the lanes of a {type_}")

    def print(self, printer: Printer) -> None:
        element = lane_type(self.result.type)

        def print_lane(bits: int) -> None:
            number = number_of(bits, element)
            if not isinstance(element, FloatLane):
                printer.print_string(str(bits if lane_bits(element) == 1 else number))
            elif math.isfinite(number) and "e" not in repr(number):
                printer.print_string(repr(number))
            else:
                printer.print_string(f"0x{bits:X}")

        printer.print_string(" ")
        with printer.in_square_brackets():
            printer.print_list(self.bits.data, print_lane)
        printer.print_op_attributes(self.attributes)
        printer.print_string(f" : {self.result.type}")

    @classmethod
    def parse(cls, parser: Parser) -> "VectorConstantOp":
        numbers = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_number)
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        type_ = parser.parse_type()
        element = lane_type(type_)
        if not has_float_lanes(type_) and any(isinstance(each, float) for each in numbers):
            parser.raise_error(f"a lane of {element} cannot hold a float")
        bits = [
            each if has_float_lanes(type_) and isinstance(each, int) else bits_of(each, element)
            for each in numbers
        ]
        op = cls(bits, type_)
        op.attributes |= attributes
        return op


class _OnOneVector(IRDLOperation):
    LANE: ClassVar = VarConstraint("LANE", AnyAttr())
    traits = traits_def(Pure())

    def verify_(self) -> None:
        verify_lengths(*filter(is_vector, (*self.operand_types, *self.result_types)))


@op_definition
class SplatOp(_OnOneVector):
    """A scalar in every lane: `ext.splat %x : vector<4xf32>`."""

    name = "ext.splat"

    scalar = operand_def(_OnOneVector.LANE)
    result = result_def(VectorType.constr(_OnOneVector.LANE))
    assembly_format = "$scalar attr-dict `:` type($result)"

    def __init__(self, scalar: SSAValue, type_: Attribute) -> None:
        super().__init__(operands=[scalar], result_types=[type_])


@op_definition
class ExtractElementOp(_OnOneVector):
    """One lane: `ext.extractelement %v[%i : i64] : vector<4xf32>`.

    The index is unsigned. Past the end, the result is any value.
    """

    name = "ext.extractelement"

    vector = operand_def(VectorType.constr(_OnOneVector.LANE))
    index = operand_def(IntegerType)
    result = result_def(_OnOneVector.LANE)
    assembly_format = "$vector `[` $index `:` type($index) `]` attr-dict `:` type($vector)"

    def __init__(self, vector: SSAValue, index: SSAValue) -> None:
        super().__init__(operands=[vector, index], result_types=[lane_type(vector.type)])


INTEGER_PREDICATES = tuple(flag.value for flag in llvm.ICmpPredicateFlag)
FLOAT_PREDICATES = tuple(flag.value for flag in llvm.FCmpPredicateFlag)[1:-1]
"""All but the two that give a constant."""


@op_definition
class CompareOp(IRDLOperation):
    """The mask of the lanes in which a predicate of `llvm.icmp` or `llvm.fcmp` holds:
    `ext.compare "olt" %a, %b : vector<4xf32> to vector<4xi1>`.
    """

    name = "ext.compare"

    T: ClassVar = VarConstraint("T", VectorType.constr())
    lhs = operand_def(T)
    rhs = operand_def(T)
    result = result_def(ANY_MASK)
    predicate = prop_def(StringAttr)
    traits = traits_def(Pure())
    assembly_format = "$predicate $lhs `,` $rhs attr-dict `:` type($lhs) `to` type($result)"

    def __init__(self, predicate: str, lhs: SSAValue, rhs: SSAValue, mask: Attribute) -> None:
        properties = {"predicate": StringAttr(predicate)}
        super().__init__(operands=[lhs, rhs], result_types=[mask], properties=properties)

    def verify_(self) -> None:
        type_, predicate = self.lhs.type, self.predicate.data
        verify_lengths(type_, self.result.type)
        on_floats = has_float_lanes(type_) and predicate in FLOAT_PREDICATES
        if not on_floats and not (has_integer_lanes(type_) and predicate in INTEGER_PREDICATES):
            raise VerifyException(f"'{predicate}' does not compare lanes of {lane_type(type_)}")


@op_definition
class BlendOp(_OnOneVector):
    """Each lane of one vector where a mask is set, and of another where it is not:
    `ext.blend %mask, %a, %b : vector<4xi1>, vector<4xf32>`.
    """

    name = "ext.blend"

    T: ClassVar = VarConstraint("T", VectorType.constr())
    mask = operand_def(ANY_MASK)
    if_set = operand_def(T)
    if_clear = operand_def(T)
    result = result_def(T)
    assembly_format = "$mask `,` $if_set `,` $if_clear attr-dict `:` type($mask) `,` type($result)"

    def __init__(self, mask: SSAValue, if_set: SSAValue, if_clear: SSAValue) -> None:
        super().__init__(operands=[mask, if_set, if_clear], result_types=[if_set.type])


@op_definition
class MaskBitsOp(IRDLOperation):
    """A bit for each lane of a mask, from the lowest bit up:
    `ext.mask_bits %mask : vector<4xi32>`. It is what a bitcast of `i1` lanes becomes on a CPU.
    """

    name = "ext.mask_bits"

    mask = operand_def(ANY_MASK)
    result = result_def(i32)
    traits = traits_def(Pure())
    assembly_format = "$mask attr-dict `:` type($mask)"

    def __init__(self, mask: SSAValue) -> None:
        super().__init__(operands=[mask], result_types=[i32])

    def verify_(self) -> None:
        verify_lengths(self.mask.type)
        if lane_count(self.mask.type) > 32:
            raise VerifyException("the bits of more than 32 lanes do not fit the result")


class Reduction(StrEnum):
    """Each is named after the instruction or the intrinsic that joins two lanes."""

    ADD = "add"
    MUL = "mul"
    AND = "and"
    OR = "or"
    XOR = "xor"
    SMIN = "smin"
    SMAX = "smax"
    UMIN = "umin"
    UMAX = "umax"
    FADD = "fadd"
    FMUL = "fmul"
    MINNUM = "minnum"
    MAXNUM = "maxnum"
    MINIMUM = "minimum"
    MAXIMUM = "maximum"

    @property
    def on_floats(self) -> bool:
        return self.startswith(("f", "min", "max"))


@irdl_attr_definition
class ReductionAttr(EnumAttribute[Reduction], SpacedOpaqueSyntaxAttribute):  # pyright: ignore[reportInvalidTypeArguments]
    name = "ext.reduction"


@op_definition
class ReduceOp(_OnOneVector):
    """The lanes of a vector joined in order, after any first value:
    `ext.reduce fadd %v from %start : vector<4xf32>`. With `unordered`, in any order.
    """

    name = "ext.reduce"

    vector = operand_def(VectorType.constr(_OnOneVector.LANE))
    start = opt_operand_def(_OnOneVector.LANE)
    result = result_def(_OnOneVector.LANE)
    kind = prop_def(ReductionAttr)
    unordered = opt_prop_def(UnitAttr)
    assembly_format = (
        "$kind (`unordered` $unordered^)? $vector (`from` $start^)? attr-dict `:` type($vector)"
    )

    def __init__(
        self,
        reduction: Reduction,
        vector: SSAValue,
        start: SSAValue | None = None,
        unordered: bool = False,
    ) -> None:
        properties = {
            "kind": ReductionAttr(reduction),
            "unordered": UnitAttr() if unordered else None,
        }
        result = lane_type(vector.type)
        super().__init__(operands=[vector, start], result_types=[result], properties=properties)

    @property
    def reduction(self) -> Reduction:
        return self.kind.data

    @property
    def is_ordered(self) -> bool:
        """Whether another order could give a result that is not allowed."""
        return self.unordered is None and self.reduction in (Reduction.FADD, Reduction.FMUL)

    def verify_(self) -> None:
        verify_lengths(type_ := self.vector.type)
        if not (has_float_lanes if self.reduction.on_floats else has_integer_lanes)(type_):
            raise VerifyException(f"{self.reduction} does not reduce {type_}")


@op_definition
class MapOp(IRDLOperation):
    """A pure function of the C library, called for each lane:
    `ext.map "tanhf"(%v) : (vector<4xf32>) -> vector<4xf32>`.
    """

    name = "ext.map"

    args = var_operand_def(VectorType)
    result = result_def(VectorType)
    function = prop_def(StringAttr)
    traits = traits_def(Pure())
    assembly_format = "$function `` `(` $args `)` attr-dict `:` functional-type($args, $result)"

    def __init__(self, function: str, args: Sequence[SSAValue], type_: Attribute) -> None:
        properties = {"function": StringAttr(function)}
        super().__init__(operands=[args], result_types=[type_], properties=properties)

    def verify_(self) -> None:
        verify_lengths(*self.operand_types, self.result.type)


VECTOR_OPS = (
    *(VectorConstantOp, SplatOp, ExtractElementOp, CompareOp, BlendOp),
    *(MaskBitsOp, ReduceOp, MapOp),
)
