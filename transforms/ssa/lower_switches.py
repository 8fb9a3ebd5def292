"""Switches that need no jump to a case: those that pick a constant, or one of few ways."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...analysis.addresses import address_of
from ...analysis.folding import fold, signed, unsigned
from ...analysis.frequency import WEIGHTS
from ...analysis.program import Program
from ...dialects.interfaces import (
    BRANCH,
    FUNCTION,
    Operator,
    Switch,
    constant_of,
    integer_type,
    size_of,
    width_of,
)
from ...dialects.interfaces.symbols import SymbolOffset
from ...ir import operands_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once, current_rewriter
from .cases import (
    MASK_BITS,
    Destination,
    destinations_of,
    has_default,
    is_within,
    suits_bit_tests,
    switches_in,
)
from .edit.builder import Builder, builder_before
from .edit.edges import new_block, pruned_cfg, set_terminator
from .function_pass import plain_functions

_FEWEST_CASES = 3
_ENTRIES_PER_CASE = 6
_SPARE_ENTRIES = 64
_PADDING = 8
"""How many entries a table may gain, so that it starts at 0."""
_ADDRESS_SIZE = 8

Entry = int | SymbolOffset
"""A float stands as its bits."""


class _OnSwitch(Pattern):
    def accepts(self, op_class: type[Operation]) -> bool:
        return isinstance(BRANCH[op_class], Switch)


@dataclass(eq=False, repr=False)
class LookUpResults(_OnSwitch):
    """Cases that only pass constants to one block become arithmetic, or loads from tables."""

    module: Operation

    @cached_property
    def _program(self) -> Program:
        return Program(self.module)

    @cached_property
    def _names(self) -> Iterator[str]:
        numbered = (f"switch.{number}" for number in count())
        return (name for name in numbered if name not in self._program.graph.nodes)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        (value, *_), (default, cases) = operands_of(op), destinations_of(op)
        if len(cases) < _FEWEST_CASES or len({each.block for each in cases.values()}) > 1:
            return
        low, high = min(cases), max(cases)
        if high - low >= _ENTRIES_PER_CASE * len(cases) + _SPARE_ENTRIES or not _is_word(value):
            return
        is_dense = high - low < len(cases) or not has_default(op)
        if is_dense and len(set(cases.values())) == 1:
            return  # That is one test of a range.
        join, rows = cases[low].block, {number: each.arguments for number, each in cases.items()}
        if not is_dense:
            if default.block is not join:
                return
            low = 0 if 0 < low <= _PADDING else low
            rows = {number: rows.get(number, default.arguments) for number in range(low, high + 1)}
        columns = [
            self._column({number - low: row[at] for number, row in rows.items()})
            for at in range(len(join.args))
        ]
        if any(each is None for each in columns) or not all(map(_fits_table, join.args)):
            return
        block, builder = op.parent, builder_before(op, rewriter)
        assert block is not None
        index, is_case = is_within(builder, value, low, high - low + 1)
        jump = builder.vocabulary.jump(join)
        jump.location = op.location
        rewriter.append(jump, hit := new_block(block))
        tables = _Tables(builder.before(jump), index, high - low + 1, self._names)
        passed = [tables.value(*each) for each in zip(columns, join.arg_types, strict=True)]
        set_terminator(hit, builder.vocabulary.jump(join, passed))
        otherwise = default.block, default.values(builder)
        set_terminator(block, builder.vocabulary.conditional(is_case, hit, (), *otherwise))

    def _column(self, passed: Mapping[int, SSAValue | int]) -> SSAValue | dict[int, Entry] | None:
        """The one value that all pass, or else each one's constant."""
        first, *others = set(passed.values())
        if not others and not isinstance(first, int):
            return first
        entries = {at: self._entry(each) for at, each in passed.items()}
        known = {at: each for at, each in entries.items() if each is not None}
        return known if len(known) == len(entries) else None

    def _entry(self, value: SSAValue | int) -> Entry | None:
        if isinstance(value, int):
            return value
        number, size = constant_of(value), size_of(value.type)
        if isinstance(number, float) and size in (4, 8):
            bits = fold(Operator.BITCAST, [number], value.type, integer_type(8 * size))
            return bits if isinstance(bits, int) else None
        if number is not None:
            return 0 if type(number) is int and number == 0 and size == _ADDRESS_SIZE else None
        address = address_of(value)
        # Aliasing may count on a variable's address being in no table. For a constant it cannot.
        if address.terms or not isinstance(address.base, str):
            return None
        is_constant = self._program.is_constant(address.base)
        return SymbolOffset(address.base, address.constant) if is_constant else None


@dataclass
class _Tables:
    """Makes the values for an index that is less than `length`. Missing entries never occur."""

    builder: Builder
    index: SSAValue
    length: int
    names: Iterator[str]

    def value(self, column: SSAValue | Mapping[int, Entry] | None, type_: Attribute) -> SSAValue:
        assert column is not None
        if isinstance(column, SSAValue):
            return column
        entries = [column.get(at, 0) for at in range(self.length)]
        numbers = {at: each for at, each in column.items() if isinstance(each, int)}
        if len(numbers) < len(column):
            addresses = [each if isinstance(each, SymbolOffset) else None for each in entries]
            name = next(self.names)
            table = self.builder.vocabulary.address_table(name, addresses)
            return self._load(table, name, type_, _ADDRESS_SIZE)
        listed = [numbers.get(at, 0) for at in range(self.length)]
        if (width := width_of(type_)) is None:
            return self._listed(listed, type_, size_of(type_) or 0)
        return self._linear(numbers, type_, width) or self._integer(listed, type_, width)

    def _linear(self, numbers: Mapping[int, int], type_: Attribute, width: int) -> SSAValue | None:
        builder, start = self.builder, numbers[0]
        step = numbers.get(1, start) - start
        if any(unsigned(start + step * at - each, width) for at, each in numbers.items()):
            return None
        product = builder.compute(Operator.MUL, self._index_as(type_), step)
        return builder.compute(Operator.ADD, product, start)

    def _integer(self, numbers: Sequence[int], type_: Attribute, width: int) -> SSAValue:
        builder, plain = self.builder, [unsigned(each, width) for each in numbers]
        if max(plain) == 1 and self.length <= MASK_BITS:
            mask = sum(bit << at for at, bit in enumerate(plain))
            bit = _bit_of(builder, mask, self.index, self.length)
            is_flag = width == 1
            return (
                builder.compute(Operator.NE, bit, 0)
                if is_flag
                else builder.resize(bit, type_, Operator.ZEXT)
            )
        for bits in (8, 16, 32, 64):
            if max(plain) >> bits == 0:
                loaded = self._listed(plain, integer_type(bits), bits // 8)
                return builder.resize(loaded, type_, Operator.ZEXT)
            if all(signed(each, bits) == each for each in numbers):
                loaded = self._listed(numbers, integer_type(bits), bits // 8)
                return builder.resize(loaded, type_, Operator.SEXT)
        raise AssertionError("an entry has at most 64 bits")

    def _listed(self, numbers: Sequence[int], type_: Attribute, size: int) -> SSAValue:
        data = b"".join(unsigned(each, 8 * size).to_bytes(size, "little") for each in numbers)
        name = next(self.names)
        return self._load(self.builder.vocabulary.table(name, data), name, type_, size)

    def _load(self, table: Operation, name: str, type_: Attribute, size: int) -> SSAValue:
        builder, function = self.builder, self.builder.region.parent
        assert function is not None
        current_rewriter().insert_before(table, function)
        start = builder.at_entry(builder.vocabulary.symbol_address(name))
        address = builder.offset(start, self._index_as(i64), size)
        return builder.value(builder.vocabulary.load(address, type_))

    def _index_as(self, type_: Attribute) -> SSAValue:
        return self.builder.resize(self.index, type_, Operator.ZEXT)


class UseBitTests(_OnSwitch):
    """Many cases in a short range, with at most three destinations, become tests of masks."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        (value, *_), (default, cases) = operands_of(op), destinations_of(op)
        groups: dict[Destination, set[int]] = defaultdict(set)
        for number, destination in cases.items():
            groups[destination].add(number)
        if WEIGHTS in op.attributes or not _is_word(value) or not suits_bit_tests(groups.values()):
            return
        low = 0 if min(cases) >= 0 and max(cases) < MASK_BITS else min(cases)
        block, builder = op.parent, builder_before(op, rewriter)
        assert block is not None
        conditional, otherwise = builder.vocabulary.conditional, default.values(builder)
        length = max(cases) - low + 1
        index, is_near = is_within(builder, value, low, length)
        following, passed = default.block, otherwise
        for destination, numbers in sorted(groups.items(), key=lambda group: len(group[1])):
            jump = builder.vocabulary.jump(following, passed)
            jump.location = op.location
            rewriter.append(jump, test := new_block(block))
            mask = sum(1 << each - low for each in numbers)
            bit = _bit_of(builder.before(jump), mask, index, length)
            taken = destination.block, destination.values(builder)
            is_set = builder.compute(Operator.NE, bit, 0)
            set_terminator(test, conditional(is_set, *taken, following, passed))
            following, passed = test, []
        set_terminator(block, conditional(is_near, following, (), default.block, otherwise))


class LowerSwitchesPass(PatternPass):
    """Replace a switch that only picks constants with arithmetic or a table, and one that has
    many cases but few destinations with tests of bits. Selection makes jumps of the rest."""

    name = "ssa-lower-switches"
    patterns = (LookUpResults, UseBitTests)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        look_up = LookUpResults(op)
        for function in plain_functions(op):
            facts = FUNCTION[type(function)]
            has_tables = facts is not None and facts.allows_switch_tables(function)
            patterns = [look_up, UseBitTests()] if has_tables else [UseBitTests()]
            if function.parent_op() is op and apply_once(patterns, switches_in(function)):
                pruned_cfg(function.regions[0])


def _fits_table(value: SSAValue) -> bool:
    return (size_of(value.type) or _ADDRESS_SIZE + 1) <= _ADDRESS_SIZE


def _is_word(value: SSAValue) -> bool:
    return 1 < (width_of(value.type) or 0) <= 64


def _bit_of(builder: Builder, mask: int, index: SSAValue, length: int) -> SSAValue:
    """0 or 1, for an index that is less than `length`."""
    word = integer_type(32 if length <= 32 and width_of(index.type) == 32 else 64)
    shifted = builder.compute(Operator.LSHR, mask, builder.resize(index, word, Operator.ZEXT))
    return builder.compute(Operator.AND, shifted, 1)
