"""Ops that read or write memory, or print.

xDSL's loads and stores have no alignment and take no `memref` of vectors, its masked ones have one
dimension, and its `print` has no punctuation. Those here have the same fields, and more.
"""

from enum import StrEnum

from xdsl.dialects.builtin import (
    BoolAttr,
    BytesAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    StringAttr,
    TensorType,
    VectorType,
)
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import SSAValue
from xdsl.irdl import (
    IRDLOperation,
    ParsePropInAttrDict,
    VarConstraint,
    base,
    irdl_attr_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    opt_result_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect, Pure

from ...definition import op_definition
from .checks import MASK, element_of, require, require_one_element_type, require_shape, shape_of

_VECTOR = VarConstraint("VECTOR", base(VectorType))
_OFFSETS = VectorType.constr(base(IntegerType) | base(IndexType))
_MASKED_LOAD = """$base `[` $indices `]` `,` $mask `,` $pass_thru attr-dict `:`
    type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)"""
_MASKED_STORE = """$base `[` $indices `]` `,` $mask `,` $value_to_store attr-dict `:`
    type($base) `,` type($mask) `,` type($value_to_store)"""


def _verify_access(
    array: SSAValue, indices: tuple[SSAValue, ...], vector: SSAValue, *same_shape: SSAValue
) -> None:
    require(len(indices) == len(shape_of(array)), f"{array.type} needs an index in each dimension")
    if same_shape or element_of(array) != vector.type:
        require_one_element_type(array, vector)
    for each in same_shape:
        require_shape(each, shape_of(vector))


class _Access(IRDLOperation):
    alignment = opt_prop_def(IntegerAttr)
    irdl_options = (ParsePropInAttrDict(),)


@op_definition
class LoadOp(_Access):
    name = "vector.load"

    base = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    result = result_def(VectorType)
    nontemporal = opt_prop_def(BoolAttr)
    traits = traits_def(MemoryReadEffect())

    assembly_format = "$base `[` $indices `]` attr-dict `:` type($base) `,` type($result)"

    def verify_(self) -> None:
        _verify_access(self.base, self.indices, self.result)


@op_definition
class StoreOp(_Access):
    name = "vector.store"

    vector = operand_def(VectorType)
    base = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    nontemporal = opt_prop_def(BoolAttr)
    traits = traits_def(MemoryWriteEffect())

    assembly_format = (
        "$vector `,` $base `[` $indices `]` attr-dict `:` type($base) `,` type($vector)"
    )

    def verify_(self) -> None:
        _verify_access(self.base, self.indices, self.vector)


class _MaskedRead(_Access):
    base = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    mask = operand_def(MASK)
    pass_thru = operand_def(_VECTOR)
    result = result_def(_VECTOR)
    traits = traits_def(MemoryReadEffect())

    assembly_format = _MASKED_LOAD

    def verify_(self) -> None:
        _verify_access(self.base, self.indices, self.result, self.mask)


class _MaskedWrite(_Access):
    base = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    mask = operand_def(MASK)
    value_to_store = operand_def(VectorType)
    traits = traits_def(MemoryWriteEffect())

    assembly_format = _MASKED_STORE

    def verify_(self) -> None:
        _verify_access(self.base, self.indices, self.value_to_store, self.mask)


@op_definition
class MaskedLoadOp(_MaskedRead):
    name = "vector.maskedload"


@op_definition
class MaskedStoreOp(_MaskedWrite):
    name = "vector.maskedstore"


@op_definition
class ExpandLoadOp(_MaskedRead):
    name = "vector.expandload"


@op_definition
class CompressStoreOp(_MaskedWrite):
    name = "vector.compressstore"


@op_definition
class GatherOp(_Access):
    name = "vector.gather"

    base = operand_def(MemRefType | TensorType)
    indices = var_operand_def(IndexType)
    offsets = operand_def(_OFFSETS)
    mask = operand_def(MASK)
    pass_thru = operand_def(_VECTOR)
    result = result_def(_VECTOR)
    traits = traits_def(MemoryReadEffect())

    assembly_format = """$base `[` $indices `]` `[` $offsets `]` `,` $mask `,` $pass_thru attr-dict
        `:` type($base) `,` type($offsets) `,` type($mask) `,` type($pass_thru)
        `into` type($result)"""

    def verify_(self) -> None:
        _verify_access(self.base, self.indices, self.result, self.offsets, self.mask)


@op_definition
class ScatterOp(_Access):
    name = "vector.scatter"

    base = operand_def(MemRefType | TensorType)
    indices = var_operand_def(IndexType)
    offsets = operand_def(_OFFSETS)
    mask = operand_def(MASK)
    value_to_store = operand_def(VectorType)
    result = opt_result_def(TensorType)
    traits = traits_def(MemoryWriteEffect())

    assembly_format = """$base `[` $indices `]` `[` $offsets `]` `,` $mask `,` $value_to_store
        attr-dict `:` type($base) `,` type($offsets) `,` type($mask) `,` type($value_to_store)
        (`->` type($result)^)?"""

    def verify_(self) -> None:
        _verify_access(self.base, self.indices, self.value_to_store, self.offsets, self.mask)
        wanted = (self.base.type,) if isinstance(self.base.type, TensorType) else ()
        require(self.result_types == wanted, "a tensor, and only a tensor, comes back as a result")


@op_definition
class TypeCastOp(IRDLOperation):
    name = "vector.type_cast"

    memref = operand_def(MemRefType)
    result = result_def(MemRefType)
    traits = traits_def(Pure())

    assembly_format = "$memref attr-dict `:` type($memref) `to` type($result)"

    def verify_(self) -> None:
        before, after = (_in_lanes(each) for each in (self.memref, self.result))
        require(before == after, "the source and the result must have the same lanes")


def _in_lanes(array: SSAValue) -> object:
    """The shape and the scalars, wherever the `memref` ends and its vectors begin."""
    element = element_of(array)
    if isinstance(element, VectorType):
        return shape_of(array) + element.get_shape(), element.get_element_type()
    return shape_of(array), element


class Punctuation(StrEnum):
    NONE = "no_punctuation"
    NEWLINE = "newline"
    COMMA = "comma"
    OPEN = "open"
    CLOSE = "close"


@irdl_attr_definition
class PunctuationAttr(EnumAttribute[Punctuation]):  # pyright: ignore[reportInvalidTypeArguments]
    name = "vector.punctuation"

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Punctuation:
        with parser.in_angle_brackets():
            return super().parse_parameter(parser)


NEWLINE = PunctuationAttr(Punctuation.NEWLINE)


@op_definition
class PrintOp(IRDLOperation):
    name = "vector.print"

    source = opt_operand_def()
    punctuation = prop_def(PunctuationAttr, default_value=NEWLINE)
    text = opt_prop_def(StringAttr | BytesAttr, prop_name="stringLiteral")
    traits = traits_def(MemoryWriteEffect())


OPS = (
    LoadOp,
    StoreOp,
    MaskedLoadOp,
    MaskedStoreOp,
    ExpandLoadOp,
    CompressStoreOp,
    GatherOp,
    ScatterOp,
    TypeCastOp,
    PrintOp,
)
