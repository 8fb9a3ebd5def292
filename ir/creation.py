"""Making ops, in a third of the time that xDSL's own constructor takes."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue, SSAValues, Use
from xdsl.irdl import IRDLOperation

OpT = TypeVar("OpT", bound=Operation)

_NO_VALUES = SSAValues[Any]()


def create(
    op_class: type[OpT],
    operands: Sequence[SSAValue] = (),
    result_types: Sequence[Attribute] = (),
    properties: Mapping[str, Attribute] = {},
    successors: Sequence[Block] = (),
    attributes: Mapping[str, Attribute] = {},
    location: LocationAttr | None = None,
) -> OpT:
    """As `op_class.create`, for an op without regions."""
    op = object.__new__(op_class)
    initialize(op, operands, result_types, properties, successors, attributes, location)
    return op


def initialize(
    op: Operation,
    operands: Sequence[SSAValue] = (),
    result_types: Sequence[Attribute] = (),
    properties: Mapping[str, Attribute] = {},
    successors: Sequence[Block] = (),
    attributes: Mapping[str, Attribute] = {},
    location: LocationAttr | None = None,
) -> None:
    """As `Operation.__init__`, for an op without regions."""
    op._operands = SSAValues(operands) if operands else _NO_VALUES
    op._operand_uses = add_uses(op, operands) if operands else ()
    op._successors = tuple(successors)
    op._successor_uses = add_uses(op, successors) if successors else ()
    if len(result_types) == 1:
        op.results = SSAValues((OpResult(result_types[0], op, 0),))
    elif result_types:
        op.results = SSAValues([OpResult(each, op, at) for at, each in enumerate(result_types)])
    else:
        op.results = _NO_VALUES
    op.properties = {**properties}
    op.attributes = {**attributes}
    op.location = UNKNOWN_LOC if location is None else location
    op.regions = ()
    defaults = _default_properties(type(op))
    if defaults is None or (defaults and not op.properties.keys() >= defaults):
        op.__post_init__()


def new_block(argument_types: Sequence[Attribute] = ()) -> Block:
    """As `Block(arg_types=argument_types)`."""
    block = object.__new__(Block)
    block._first_op = block._last_op = None
    block._args = ()
    if argument_types:
        block._args = tuple(
            [BlockArgument(each, block, at, UNKNOWN_LOC) for at, each in enumerate(argument_types)]
        )
    return block


def add_uses(op: Operation, used: Sequence[SSAValue | Block]) -> tuple[Use, ...]:
    uses: list[Use] = []
    for each in used:
        following = each.first_use
        each.first_use = use = Use(op, len(uses), None, following)
        if following is not None:
            following._prev_use = use
        uses.append(use)
    return tuple(uses)


@cache
def _default_properties(op_class: type[Operation]) -> frozenset[str] | None:
    """Those that `__post_init__` fills in, and most classes have none. None if it may do more."""
    if op_class.__post_init__ is not IRDLOperation.__post_init__:
        return frozenset() if op_class.__post_init__ is Operation.__post_init__ else None
    assert issubclass(op_class, IRDLOperation)
    definition = op_class.get_irdl_definition()
    if any(entry.default_value is not None for entry in definition.attributes.values()):
        return None
    entries = definition.properties.items()
    return frozenset(name for name, entry in entries if entry.default_value is not None)
