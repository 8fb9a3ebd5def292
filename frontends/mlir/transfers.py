"""The custom form of `dma_start` and `dma_wait`, which `memref` and `affine` share."""

from xdsl.dialects.builtin import IndexType
from xdsl.ir import SSAValue
from xdsl.parser import Parser, UnresolvedOperand

from ...ir.text import next_token
from .affine_maps import OverValues
from .grammar import Parts, indices, type_list


def transfer_parts(parser: Parser, name: str) -> Parts:
    """`%a[%i], %n, ... : memref<4xf32>, ...`, with a type for each operand that has subscripts."""
    start, parts = parser.pos, Parts(name)
    map_names = ["src_map", "dst_map", "tag_map"] if name.endswith("start") else ["tag_map"]
    listed: list[SSAValue | UnresolvedOperand] = []
    arrays: list[UnresolvedOperand] = []

    def item() -> None:
        operand = parser.parse_unresolved_operand()
        if next_token(parser).text != "[" or len(arrays) == len(map_names):
            listed.append(parser.resolve_operand(operand, IndexType()))
            return
        if name.startswith("affine."):
            values = OverValues(parser)
            results = parser.parse_comma_separated_list(Parser.Delimiter.SQUARE, values.expression)
            parts.attributes[map_names[len(arrays)]] = values.map_of(results)
            listed.extend([operand, *values.operands])
        else:
            listed.extend([operand, *indices(parser)])
        arrays.append(operand)

    parser.parse_comma_separated_list(Parser.Delimiter.NONE, item)
    parts.attributes |= parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    typed = iter(parser.resolve_operands(arrays, type_list(parser), start))
    parts.operands = [each if isinstance(each, SSAValue) else next(typed) for each in listed]
    return parts
