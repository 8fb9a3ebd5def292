"""From what a linear loop makes of each bit, to the shifts and the lookups that do the same."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import count
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp, i32, i64
from xdsl.ir import Block, Operation, SSAValue

from ....analysis.cfg import Edge
from ....analysis.induction import Evolution
from ....analysis.linear_bits import Bits, LinearRun, NotLinear
from ....analysis.program import Program
from ....dialects.interfaces import Operator as Op
from ....dialects.interfaces import integer_type, width_of
from ....rewriting import Rewriter
from ...ssa.edit.builder import Builder
from ...ssa.edit.cloning import Copy
from ...ssa.edit.edges import redirect
from ..loop_pass import LoopChange, Workspace, results_of, run_round, simple_loops

_FEWEST_ITERATIONS = 4
_MOST_TABLES = 2
_INDEX_BITS = 8

Columns = tuple[int, ...]
"""For each of some bits that go in, the bits of the result that it flips."""


class _Field(NamedTuple):
    """Bits of a value from `low` up."""

    source: SSAValue
    low: int


class _Shift(NamedTuple):
    """`(source & mask) << left`, where `left` may be negative."""

    source: SSAValue
    mask: int
    left: int


@dataclass
class _Formula:
    """An exclusive or of a constant, shifts, and table entries."""

    constant: int
    shifts: list[_Shift] = field(default_factory=list)
    lookups: dict[Columns, list[_Field]] = field(default_factory=dict)
    """The index of a table is the exclusive or of its fields."""


class Tables:
    """The loops of a module that need the same table share it."""

    def __init__(self, module: ModuleOp) -> None:
        taken = Program(module).graph.nodes
        self.names: Iterator[str] = (n for at in count() if (n := f"bits.{at}") not in taken)
        self.made: dict[bytes, str] = {}


@dataclass(eq=False, repr=False)
class LookUpResult(LoopChange):
    """Goes around a loop, with its one result from a formula."""

    exit: Edge
    result: SSAValue
    formula: _Formula
    tables: Tables

    def change(self, rewriter: Rewriter) -> list[Copy]:
        builder, type_, formula = self.before_loop(), self.result.type, self.formula
        new_tables: dict[bytes, str] = {}
        parts = [builder.resize(_shifted(builder, e), type_, Op.ZEXT) for e in formula.shifts]
        parts += (self._entry(builder, *each, new_tables) for each in formula.lookups.items())
        parts.append(builder.constant(formula.constant, type_))
        value = reduce(partial(builder.compute, Op.XOR), parts)
        for contents, name in new_tables.items():
            rewriter.insert_before(
                builder.vocabulary.table(name, contents), self.workspace.function
            )
        self.tables.made |= new_tables
        rewriter.replace_all_uses_with(self.result, value)
        redirect(self.evolution.entry, self.exit.target, self.exit.arguments)
        return []

    def _entry(
        self, builder: Builder, columns: Columns, fields: list[_Field], new: dict[bytes, str]
    ) -> SSAValue:
        entries = [0]
        for column in columns:
            entries += [entry ^ column for entry in entries]
        size = next(each for each in (1, 2, 4, 8) if max(entries) >> 8 * each == 0)
        contents = b"".join(entry.to_bytes(size, "little") for entry in entries)
        name = self.tables.made.get(contents) or new.setdefault(contents, next(self.tables.names))
        parts = (_shifted(builder, _Shift(source, -1, -low)) for source, low in fields)
        index = reduce(
            partial(builder.compute, Op.XOR), [builder.resize(e, i32, Op.ZEXT) for e in parts]
        )
        if (frozen := builder.vocabulary.freeze(index)) is not None:
            index = builder.value(frozen)  # The loop may have let poison pass. An address may not.
        index = builder.resize(builder.compute(Op.AND, index, len(entries) - 1), i64, Op.ZEXT)
        table = builder.at_entry(builder.vocabulary.symbol_address(name))
        address = builder.offset(table, index, size)
        entry = builder.value(builder.vocabulary.load(address, integer_type(8 * size)))
        return builder.resize(entry, self.result.type, Op.ZEXT)


def _shifted(builder: Builder, shift: _Shift) -> SSAValue:
    width = max(width_of(shift.source.type) or 0, shift.mask.bit_length() + shift.left)
    value = builder.resize(shift.source, i32 if width <= 32 else i64, Op.ZEXT)
    shifted_out = (1 << max(-shift.left, 0)) - 1
    value = builder.compute(Op.AND, value, shift.mask | shifted_out)
    return builder.compute(Op.SHL if shift.left > 0 else Op.LSHR, value, abs(shift.left))


def tabulate(function: Operation, headers: Container[Block], tables: Tables) -> None:
    """One loop at a time, since the result of one may go into the next."""
    workspace = Workspace(function)
    for header in [
        loop.header for loop in simple_loops(workspace.region) if loop.header in headers
    ]:
        loop = next(
            (each for each in simple_loops(workspace.region) if each.header is header), None
        )
        if loop is None or len(results := results_of(loop)) != 1 or len(loop.exit_edges) != 1:
            continue
        try:
            run = LinearRun(loop, results)
        except NotLinear:
            continue
        formula = _formula(run.outputs[0], run.inputs)
        if run.iterations >= _FEWEST_ITERATIONS and len(formula.lookups) <= _MOST_TABLES:
            plan = run.exit, results[0], formula, tables
            run_round([LookUpResult(Evolution(loop), workspace, *plan)], workspace)


def _formula(output: Bits, inputs: dict[SSAValue, Bits]) -> _Formula:
    def column_of(term: int) -> int:
        return sum(1 << at for at, bit in enumerate(output) if bit & term)

    formula = _Formula(constant=column_of(1))
    for source, unknowns in inputs.items():
        columns = [*map(column_of, unknowns)]
        _take_shift(source, columns, formula)
        while (low := next((at for at, column in enumerate(columns) if column), None)) is not None:
            window = columns[low : low + _INDEX_BITS]
            columns[low : low + _INDEX_BITS] = [0] * len(window)
            while not window[-1]:
                window.pop()
            formula.lookups.setdefault(tuple(window), []).append(_Field(source, low))
    return formula


def _take_shift(source: SSAValue, columns: list[int], formula: _Formula) -> None:
    """Take out the most bits that only move, all by one distance."""
    moves = {
        at: column.bit_length() - 1 - at
        for at, column in enumerate(columns)
        if column.bit_count() == 1
    }
    for left, number in Counter(moves.values()).most_common(1):
        moved = [at for at, distance in moves.items() if distance == left]
        if number > 1:
            formula.shifts.append(_Shift(source, sum(1 << at for at in moved), left))
            for at in moved:
                columns[at] = 0
