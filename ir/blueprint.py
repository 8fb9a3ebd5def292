"""A record of a function's body, to compare it with another or to make it again.

It is kept in columns, one for each field of an op. So taking it runs no Python code for each op,
and costs a tenth of a copy.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice
from operator import attrgetter
from typing import Generic, NamedTuple, TypeVar

from xdsl.ir import Attribute, Block, Operation, Region

from .creation import create
from .links import link_last, set_operands
from .walking import blocks_of, operands_of, ops_of, successors_of, type_of

T = TypeVar("T")
_flat = chain.from_iterable


class Column(NamedTuple, Generic[T]):
    """Rows of any length, one after the other."""

    lengths: list[int]
    items: list[T]

    def rows(self) -> Iterator[list[T]]:
        items = iter(self.items)
        return (list(islice(items, length)) for length in self.lengths)


class Blueprint:
    """Of a function's body as it is now, without name hints and inner regions."""

    def __init__(self, region: Region) -> None:
        blocks = blocks_of(region)
        lengths, ops = _column(map(ops_of, blocks))
        arguments = _column(map(attrgetter("_args"), blocks))
        results = _column(map(attrgetter("results"), ops))
        numbers = dict(zip(map(id, chain(blocks, arguments.items, results.items)), count()))

        def numbered(column: Column[object]) -> Column[int]:
            return Column(column.lengths, [*map(numbers.__getitem__, map(id, column.items))])

        self.classes = Column(lengths, [*map(type, ops)])
        """A row for each block, as in the next. The others have one for each op."""
        self.argument_types = Column(arguments.lengths, [*map(type_of, arguments.items)])
        self.result_types = Column(results.lengths, [*map(type_of, results.items)])
        self.operands = numbered(_column(map(operands_of, ops)))
        """Blocks are numbered first, then their arguments, then results."""
        self.successors = numbered(_column(map(successors_of, ops)))
        self.property_names, self.properties = _named(ops, "properties")
        self.attribute_names, self.attributes = _named(ops, "attributes")
        self.locations = [*map(attrgetter("location"), ops)]
        self.has_regions = any(map(attrgetter("regions"), ops))
        attributes = self.all_attributes()
        self.distinct_attributes = dict(zip(map(id, attributes), attributes, strict=True))
        """By `id`, since hashing one runs Python code."""

    def __len__(self) -> int:
        return len(self.classes.items)

    def all_attributes(self) -> list[Attribute]:
        """The types, and the values of properties and attributes, each as often as it occurs."""
        types = self.argument_types.items + self.result_types.items
        return types + self.properties.items + self.attributes.items

    def build(self) -> Region:
        """Its uses are in the order that `sort_uses` gives."""
        blocks = [Block(arg_types=types) for types in self.argument_types.rows()]
        ops = map(
            create,
            self.classes.items,
            [()] * len(self),
            self.result_types.rows(),
            _dictionaries(self.property_names, self.properties),
            ([blocks[number] for number in row] for row in self.successors.rows()),
            _dictionaries(self.attribute_names, self.attributes),
            self.locations,
        )
        for block, length in zip(blocks, self.classes.lengths, strict=True):
            for op in islice(ops, length):
                link_last(op, block)
        made = [*_flat(map(ops_of, blocks))]
        values = [*_flat(block.args for block in blocks), *_flat(op.results for op in made)]
        for op, numbers in zip(made, self.operands.rows(), strict=True):
            set_operands(op, [values[number - len(blocks)] for number in numbers])
        return Region(blocks)


def sort_uses(region: Region) -> None:
    """Link the uses of each value and block as if the ops had been made from first to last.

    Their order tells of earlier edits, and is all that a pass could see beyond the blueprint.
    """
    ops = [*_flat(map(ops_of, blocks_of(region)))]
    used = [*_flat(map(operands_of, ops)), *_flat(map(successors_of, ops))]
    uses = chain(*map(attrgetter("_operand_uses"), ops), *map(attrgetter("_successor_uses"), ops))
    for each in used:
        each.first_use = None
    for each, use in zip(used, uses, strict=True):
        use._prev_use = None
        use._next_use = following = each.first_use
        each.first_use = use
        if following is not None:
            following._prev_use = use


def _column(rows: Iterable[Sequence[T]]) -> Column[T]:
    rows = list(rows)
    return Column([*map(len, rows)], [*_flat(rows)])


def _named(ops: Sequence[Operation], field: str) -> tuple[list[str], Column[Attribute]]:
    tables: list[dict[str, Attribute]] = [*map(attrgetter(field), ops)]
    return [*_flat(tables)], Column([*map(len, tables)], [*_flat(map(dict.values, tables))])


def _dictionaries(names: list[str], values: Column[Attribute]) -> Iterator[dict[str, Attribute]]:
    rows = zip(Column(values.lengths, names).rows(), values.rows(), strict=True)
    return (dict(zip(keys, row, strict=True)) for keys, row in rows)
