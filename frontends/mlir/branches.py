"""The syntax of branches, which `cf` and `llvm` share."""

from collections.abc import Sequence

from xdsl.dialects.builtin import DenseArrayBase, i1, i32
from xdsl.ir import Block, SSAValue
from xdsl.parser import Parser

from .grammar import Parts, integers, segment_sizes, typed_operands


def edge(parser: Parser) -> tuple[Block, Sequence[SSAValue]]:
    """`^block(%a, %b : i32, f32)`: the successor and its arguments."""
    successor = parser.parse_successor()
    if not parser.parse_optional_punctuation("("):
        return successor, ()
    arguments = typed_operands(parser)
    parser.parse_punctuation(")")
    return successor, arguments


def conditional_branch(parser: Parser, name: str) -> Parts:
    parts, condition = Parts(name), parser.parse_operand(i1)
    if parser.parse_optional_keyword("weights"):
        with parser.in_parens():
            parts.attributes["branch_weights"] = DenseArrayBase.from_list(i32, integers(parser))
    parser.parse_punctuation(",")
    then, then_arguments = edge(parser)
    parser.parse_punctuation(",")
    otherwise, other_arguments = edge(parser)
    parts.operands = [condition, *then_arguments, *other_arguments]
    parts.successors = [then, otherwise]
    parts.properties |= segment_sizes(1, len(then_arguments), len(other_arguments))
    parts.attributes |= parser.parse_optional_attr_dict()
    return parts
