"""Aggregates, which may hold packed structs. Inside a type, `!llvm.` is left out."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ArrayAttr, StringAttr
from xdsl.ir import Attribute
from xdsl.parser import Parser

from .....dialects.ext.layout import PACKED
from .table import SYNTAX


def _member(parser: Parser) -> Attribute:
    if word := parser.parse_optional_keyword_in(("struct", "array")):
        return SYNTAX.attributes[f"!llvm.{word}"](parser)
    return llvm.parse_llvm_type(parser)


@SYNTAX.attributes.on("!llvm.struct")
def _struct(parser: Parser) -> Attribute:
    with parser.in_angle_brackets():
        if (name := parser.parse_optional_str_literal()) is not None:
            parser.parse_punctuation(",")
        if parser.parse_optional_keyword("opaque"):
            return llvm.LLVMStructType(StringAttr(name or ""), ArrayAttr(()))
        mark = PACKED if parser.parse_optional_keyword("packed") else ""
        fields = parser.parse_comma_separated_list(Parser.Delimiter.PAREN, lambda: _member(parser))
    return llvm.LLVMStructType(StringAttr(mark + (name or "")), ArrayAttr(fields))


@SYNTAX.attributes.on("!llvm.array")
def _array(parser: Parser) -> Attribute:
    with parser.in_angle_brackets():
        size = parser.parse_integer(allow_boolean=False, allow_negative=False)
        parser.parse_shape_delimiter()
        return llvm.LLVMArrayType(size, _member(parser))
