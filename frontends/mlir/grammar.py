"""What a file in `syntax/` is written with: its tables, and the phrases that dialects share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, IndexType, i32, i64
from xdsl.dialects.utils import parse_dynamic_index_list_without_types
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.parser import Parser, UnresolvedOperand

from ...dialects.dispatch import DispatchTable

Op = TypeVar("Op", bound=Operation)
_SIZES = ("operandSegmentSizes", "resultSegmentSizes")


@dataclass
class Parts:
    """An op as its generic form spells it, before it has a class."""

    name: str
    operands: Sequence[SSAValue] = ()
    result_types: Sequence[Attribute] = ()
    properties: dict[str, Attribute] = field(default_factory=dict)
    attributes: dict[str, Attribute] = field(default_factory=dict)
    successors: Sequence[Block] = ()
    regions: Sequence[Region] = ()

    def create(self, op_class: type[Op]) -> Op:
        """Those of the attributes that the class takes for properties become properties."""
        if issubclass(op_class, IRDLOperation):
            for key in op_class.get_irdl_definition().properties:
                if key in self.attributes and key not in self.properties:
                    self.properties[key] = self.attributes.pop(key)
        return op_class.create(
            operands=self.operands,
            result_types=self.result_types,
            properties=self.properties,
            attributes=self.attributes,
            successors=self.successors,
            regions=self.regions,
        )

    def create_leniently(self, op_class: type[Op]) -> Op:
        """Also, the properties that the class does not have become attributes."""
        assert issubclass(op_class, IRDLOperation)
        definition = op_class.get_irdl_definition()
        for key in sorted(self.properties.keys() - {*definition.properties, *_SIZES}):
            self.attributes[key] = self.properties.pop(key)
        return self.create(op_class)


class Syntax:
    """How to read one dialect. Each table is keyed by full names, and filled with `@table.on`.

    A key such as `llvm.intr.*` stands for the names under it that have no entry of their own.
    """

    def __init__(self, *, keeps_unknown_attributes: bool = False) -> None:
        self.keeps_unknown_attributes = keeps_unknown_attributes
        """Whether an attribute of the dialect that has no class is kept as its text."""
        self.custom = DispatchTable[str, Callable[[Parser, str], Operation]]()
        """Reads what follows the op's name, which it is given. If it fails before it has entered
        a region, the op's class has a try, so what xDSL prints is still read."""
        self.generic = DispatchTable[str, Callable[[Parts], Operation]]()
        """Makes the op of a generic form."""
        self.attributes = DispatchTable[str, Callable[[Parser], Attribute]]()
        """Reads what follows a name such as `#llvm.linkage` or `!llvm.struct`."""


def operand_list(
    parser: Parser, delimiter: Parser.Delimiter = Parser.Delimiter.NONE
) -> list[UnresolvedOperand]:
    """`%a, %b`, or none."""
    if delimiter is not Parser.Delimiter.NONE:
        return parser.parse_comma_separated_list(delimiter, parser.parse_unresolved_operand)
    found = parser.parse_optional_undelimited_comma_separated_list(
        parser.parse_optional_unresolved_operand, parser.parse_unresolved_operand
    )
    return found or []


def type_list(parser: Parser) -> list[Attribute]:
    """`i32, f32`: at least one."""
    return parser.parse_comma_separated_list(Parser.Delimiter.NONE, parser.parse_type)


def typed_operands(parser: Parser) -> Sequence[SSAValue]:
    """`%a, %b : i32, f32`, or nothing at all."""
    start = parser.pos
    if not (operands := operand_list(parser)):
        return []
    parser.parse_punctuation(":")
    return parser.resolve_operands(operands, type_list(parser), start)


def indices(
    parser: Parser, delimiter: Parser.Delimiter = Parser.Delimiter.SQUARE
) -> list[SSAValue]:
    """`[%i, %j]`, all of type `index`."""
    return [parser.resolve_operand(each, IndexType()) for each in operand_list(parser, delimiter)]


def mixed_indices(
    parser: Parser, delimiter: Parser.Delimiter = Parser.Delimiter.SQUARE
) -> tuple[list[SSAValue], DenseArrayBase]:
    """`[%i, 4]`: the values, and the array that has `DYNAMIC_INDEX` in their places."""
    dynamic, static = parse_dynamic_index_list_without_types(
        parser, DYNAMIC_INDEX, delimiter=delimiter
    )
    values: list[SSAValue] = [parser.resolve_operand(each, IndexType()) for each in dynamic]
    return values, DenseArrayBase.from_list(i64, static)


def integers(parser: Parser) -> list[int]:
    """`[1, 2]`."""
    return parser.parse_comma_separated_list(Parser.Delimiter.SQUARE, parser.parse_integer)


def arrow_types(parser: Parser) -> list[Attribute]:
    """`-> i32`, `-> (i32, f32)`, or nothing."""
    if parser.parse_optional_punctuation("->") is None:
        return []
    listed = parser.parse_optional_comma_separated_list(Parser.Delimiter.PAREN, parser.parse_type)
    return [parser.parse_type()] if listed is None else list(listed)


def colon_type(parser: Parser) -> Attribute:
    parser.parse_punctuation(":")
    return parser.parse_type()


def segment_sizes(*sizes: int) -> dict[str, Attribute]:
    """The property of an op with several groups of operands."""
    return {"operandSegmentSizes": DenseArrayBase.from_list(i32, sizes)}
