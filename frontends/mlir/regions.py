"""The phrases of ops that have a body."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import IndexType
from xdsl.dialects.utils import parse_assignment
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.traits import IsTerminator


def body(
    parser: Parser, terminator: Callable[[], Operation], arguments: Sequence[Parser.Argument] = ()
) -> Region:
    """A region whose terminator may be left out."""
    region = parser.parse_region(arguments or None)
    if (block := region.last_block) is None:
        region.add_block(block := Block())
    last = block.last_op
    if last is None or not last.has_trait(IsTerminator, value_if_unregistered=False):
        block.add_op(terminator())
    return region


def counters(parser: Parser) -> list[Parser.Argument]:
    """`(%i, %j)`."""
    return parser.parse_comma_separated_list(
        Parser.Delimiter.PAREN,
        lambda: parser.parse_argument(expect_type=False).resolve(IndexType()),
    )


@dataclass(frozen=True)
class Carried:
    """What a loop hands from one iteration to the next."""

    arguments: Sequence[Parser.Argument] = ()
    initial: Sequence[SSAValue] = ()

    @property
    def types(self) -> list[Attribute]:
        return [each.type for each in self.initial]


Assignments = list[tuple[Parser.UnresolvedArgument, UnresolvedOperand]]


def assignments(parser: Parser) -> Assignments:
    """`(%a = %x, %b = %y)`, or nothing."""
    found = parser.parse_optional_comma_separated_list(
        Parser.Delimiter.PAREN, lambda: parse_assignment(parser)
    )
    return found or []


def carried(parser: Parser, pairs: Assignments, types: Sequence[Attribute]) -> Carried:
    initial = parser.resolve_operands([value for _, value in pairs], types, parser.pos)
    return Carried([name.resolve(t) for (name, _), t in zip(pairs, types, strict=True)], initial)
