"""Constants, casts, comparisons and addresses."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerAttr,
    UnitAttr,
    VectorType,
    i1,
    i32,
)
from xdsl.dialects.utils import parse_dynamic_index_list_without_types
from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser

from .....dialects import ext
from .....dialects.core.elementwise import Signature
from .....dialects.ext import vector_ops
from ... import elementwise
from ...grammar import Parts, colon_type
from .table import SYNTAX, as_in_xdsl, carried, made

_IN_EXT: dict[str, type[Operation]] = {
    "llvm.mlir.poison": llvm.UndefOp,
    "llvm.fptosi": ext.FPToSIOp,
    "llvm.fptoui": ext.FPToUIOp,
    "llvm.uitofp": ext.UIToFPOp,
    "llvm.freeze": ext.FreezeOp,
    "llvm.extractelement": vector_ops.ExtractElementOp,
}
_CASTS = "fptosi fptoui uitofp ptrtoint inttoptr addrspacecast"
_SIGNATURES = {
    **{f"llvm.{name}": Signature("i", "j", "i to j") for name in _CASTS.split()},
    "llvm.mlir.poison": Signature("", "a", "a"),
    "llvm.mlir.zero": Signature("", "a", "a"),
    "llvm.freeze": Signature("a", "a", "a"),
    "llvm.select": Signature("kaa", "a", "k, a"),
    "llvm.icmp": Signature("aa", "b", "a", tuple(each.value for each in llvm.ICmpPredicateFlag)),
    "llvm.fcmp": Signature("aa", "b", "a", tuple(each.value for each in llvm.FCmpPredicateFlag)),
}
_IN_BOUNDS = 1
_NO_WRAP_FLAGS = {"inbounds": 3, "inbounds_flag": _IN_BOUNDS, "nusw": 2, "nuw": 4, "none": 0}


def _is_vector(type_: Attribute) -> bool:
    return isinstance(type_, VectorType)


@SYNTAX.custom.on(*_SIGNATURES)
def _read(parser: Parser, name: str) -> Operation:
    return made(elementwise.read(parser, name, _SIGNATURES[name]))


@SYNTAX.generic.on(*_IN_EXT)
def _renamed(parts: Parts) -> Operation:
    return parts.create(_IN_EXT[parts.name])


SYNTAX.generic.on("llvm.addrspacecast")(carried)


@SYNTAX.generic.on("llvm.fcmp", "llvm.select", "llvm.ptrtoint", "llvm.inttoptr")
def _scalar_in_xdsl(parts: Parts) -> Operation:
    is_vector = any(_is_vector(each.type) for each in parts.operands[:1])
    return carried(parts) if is_vector else as_in_xdsl(parts)


@SYNTAX.generic.on("llvm.icmp")
def _integer_comparison(parts: Parts) -> Operation:
    lanes = (getattr(each.type, "element_type", each.type) for each in parts.operands)
    on_pointers = any(isinstance(each, llvm.LLVMPointerType) for each in lanes)
    return carried(parts) if on_pointers else as_in_xdsl(parts)


@SYNTAX.generic.on("llvm.trunc")
def _truncation(parts: Parts) -> Operation:
    """xDSL has these flags as a number on all other ops, but not on this one."""
    if isinstance(flags := parts.properties.get("overflowFlags"), IntegerAttr):
        parts.properties["overflowFlags"] = llvm.OverflowAttr.from_int(flags.value.data)
    return as_in_xdsl(parts)


@SYNTAX.generic.on("llvm.mlir.zero")
def _zero(parts: Parts) -> Operation:
    fits = all(isinstance(each, llvm.LLVMType) for each in parts.result_types)
    return as_in_xdsl(parts) if fits else carried(parts)


@SYNTAX.generic.on("llvm.mlir.constant")
def _constant(parts: Parts) -> Operation:
    value = parts.properties.get("value", parts.attributes.get("value"))
    fits = value is None or isinstance(value, IntegerAttr | FloatAttr | DenseIntOrFPElementsAttr)
    return as_in_xdsl(parts) if fits else carried(parts)


@SYNTAX.custom.on("llvm.mlir.constant")
def _read_constant(parser: Parser, name: str) -> Operation:
    with parser.in_parens():
        value = llvm.ConstantOp.parse_value(parser)
    attributes = parser.parse_optional_attr_dict()
    return _constant(Parts(name, (), [colon_type(parser)], {"value": value}, attributes))


@SYNTAX.custom.on("llvm.extractelement")
def _read_element(parser: Parser, name: str) -> Operation:
    vector = parser.parse_unresolved_operand()
    with parser.in_square_brackets():
        index = parser.resolve_operand(parser.parse_unresolved_operand(), colon_type(parser))
    attributes = parser.parse_optional_attr_dict()
    type_ = colon_type(parser)
    operands = [parser.resolve_operand(vector, type_), index]
    return _renamed(Parts(name, operands, [getattr(type_, "element_type", i1)], {}, attributes))


@SYNTAX.generic.on("llvm.getelementptr")
def _address(parts: Parts) -> Operation:
    """xDSL has `inbounds` by itself, and the other promises are of no use to us."""
    flags = parts.properties.get("noWrapFlags")
    if isinstance(flags, IntegerAttr) and flags.value.data & _IN_BOUNDS:
        parts.properties["inbounds"] = UnitAttr()
    parts.properties["noWrapFlags"] = IntegerAttr(0, i32)
    steps = parts.properties.get("rawConstantIndices")
    depth = len(steps) - 1 if isinstance(steps, DenseArrayBase) else 0
    enters_vector = _has_vector(parts.properties.get("elem_type"), depth)
    if enters_vector or any(map(_is_vector, parts.result_types)):
        return carried(parts)
    return as_in_xdsl(parts)


def _has_vector(type_: Attribute | None, depth: int) -> bool:
    """Whether `depth` steps into this type can end in a lane."""
    if depth <= 0:
        return False
    if isinstance(type_, llvm.LLVMStructType):
        return any(_has_vector(each, depth - 1) for each in type_.types)
    if isinstance(type_, llvm.LLVMArrayType):
        return _has_vector(type_.type, depth - 1)
    return isinstance(type_, VectorType)


@SYNTAX.custom.on("llvm.getelementptr")
def _read_address(parser: Parser, name: str) -> Operation:
    flags = 0
    while word := parser.parse_optional_keyword_in(_NO_WRAP_FLAGS):
        flags |= _NO_WRAP_FLAGS[word]
        parser.parse_optional_punctuation("|")
    start, base = parser.pos, parser.parse_unresolved_operand()
    variable, raw = parse_dynamic_index_list_without_types(parser, llvm.GEP_USE_SSA_VAL)
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    type_ = parser.parse_function_type()
    parser.parse_punctuation(",")
    properties: dict[str, Attribute] = {
        "rawConstantIndices": DenseArrayBase.from_list(i32, raw),
        "elem_type": parser.parse_type(),
        "noWrapFlags": IntegerAttr(flags, i32),
    }
    operands = parser.resolve_operands([base, *variable], type_.inputs.data, start)
    return _address(Parts(name, operands, type_.outputs.data, properties, attributes))
