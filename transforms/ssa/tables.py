"""Local arrays that are really constant tables."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, i8
from xdsl.ir import Operation, SSAValue

from ...analysis.addresses import address_of
from ...analysis.aliasing import slot_size
from ...analysis.cfg import ops_in
from ...analysis.dominators import DominatorTree, dominators_of
from ...analysis.folding import fold, unsigned
from ...analysis.program import Program
from ...dialects.interfaces import (
    ACCESS,
    GLOBAL,
    OFFSET,
    SLOT,
    Load,
    Operator,
    Store,
    Transfer,
    constant_of,
    effects_of,
    integer_type,
    size_of,
    width_of,
)
from ...ir import operands_of, ops_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from .edit.builder import builder_before
from .edit.edges import pruned_cfg
from .function_pass import plain_functions

_LARGEST_TABLE = 1 << 14


@dataclass(eq=False, repr=False)
class MoveSlotToTable(Pattern):
    """Replaces a slot that is filled with constants, and then only read, with a constant global."""

    program: Program
    tree: DominatorTree
    position: dict[int, int]
    """Of each op in the function, by its `id`."""
    names: Iterator[str]
    """Names that no symbol has."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return SLOT[op_class] is not None

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        function = op.parent_op()
        if function is None or op.parent is not self.tree.cfg.entry or not _could_be_table(op):
            return
        writes = _initial_writes(op, self.tree, self.position)
        if not writes or (contents := _contents(op, writes, self.program)) is None:
            return
        builder, name = builder_before(op, rewriter), next(self.names)
        table = builder.vocabulary.table(name, contents)
        rewriter.replace(op, (), [builder.at_entry(builder.vocabulary.symbol_address(name))])
        rewriter.insert_before(table, function)
        for write in writes:
            operands = operands_of(write)
            rewriter.erase(write)
            rewriter.erase_if_dead(operands)


class TablesPass(PatternPass):
    """Move a local array to a constant global, if one block fills it with constants before any
    read and nothing else writes it."""

    name = "ssa-tables"
    patterns = (MoveSlotToTable,)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        program = Program(op)
        numbered = (f"table.{number}" for number in count())
        names = (name for name in numbered if name not in program.graph.nodes)
        for function in plain_functions(op):
            region = function.regions[0]
            slots = [each for each in ops_of(region.blocks[0]) if _could_be_table(each)]
            if slots and function.parent_op() is op:
                tree = dominators_of(pruned_cfg(region))
                position = {id(each): index for index, each in enumerate(ops_in(region))}
                apply_once([MoveSlotToTable(program, tree, position, names)], slots)


def _could_be_table(op: Operation) -> bool:
    return 0 < (slot_size(op) or 0) <= _LARGEST_TABLE


def _initial_writes(
    slot: Operation, tree: DominatorTree, position: dict[int, int]
) -> list[Operation] | None:
    """All writes of a slot, in order, if they stand in one block and ahead of all reads."""
    reads: set[Operation] = set()
    writes: set[Operation] = set()
    pending: list[SSAValue] = [*slot.results]
    while pending:
        for use in pending.pop().uses:
            op = use.operation
            access = None if effects_of(op).observable else ACCESS[type(op)]
            if OFFSET[type(op)] is not None:
                pending += op.results
            elif isinstance(access, Load) or (
                isinstance(access, Transfer) and use.index == access.source
            ):
                reads.add(op)
            elif access is not None and use.index == access.address:
                writes.add(op)
            else:
                return None
    blocks = {op.parent for op in writes}
    if len(blocks) != 1 or (home := blocks.pop()) is None or not reads or reads & writes:
        return None
    if not all(op.parent is not None and tree.dominates(home, op.parent) for op in reads):
        return None
    ordered = sorted(writes, key=lambda op: position[id(op)])
    last = position[id(ordered[-1])]
    return None if any(op.parent is home and position[id(op)] < last for op in reads) else ordered


def _contents(slot: Operation, writes: list[Operation], program: Program) -> bytes | None:
    size = slot_size(slot) or 0
    contents = bytearray(size)
    for op in writes:
        access = ACCESS[type(op)]
        assert access is not None
        address, data = address_of(op.operands[access.address]), _written(op, program)
        if data is None or address.terms or address.base is not slot.results[0]:
            return None
        if not 0 <= address.constant <= size - len(data):
            return None
        contents[address.constant : address.constant + len(data)] = data
    return bytes(contents)


def _written(op: Operation, program: Program) -> bytes | None:
    access = ACCESS[type(op)]
    if isinstance(access, Store):
        value = op.operands[access.value]
        number, size = constant_of(value), size_of(value.type) or 0
        if isinstance(number, float):
            number = fold(Operator.BITCAST, [number], value.type, integer_type(8 * size))
        if number is None or not size:
            return None
        return unsigned(int(number), width_of(value.type) or 8 * size).to_bytes(size, "little")
    if (
        not isinstance(access, Transfer)
        or (length := access.length(op)) is None
        or length > _LARGEST_TABLE
    ):
        return None
    if access.source is None:
        return None if (byte := access.byte(op)) is None else bytes([byte & 0xFF]) * length
    source = address_of(op.operands[access.source])
    if source.terms or not isinstance(source.base, str) or not program.is_constant(source.base):
        return None
    variable = program.graph.nodes[source.base].op
    facts = GLOBAL[type(variable)]
    assert facts is not None
    found = (facts.initial_value(variable, source.constant + at, i8) for at in range(length))
    data = bytes(byte & 0xFF for byte in found if isinstance(byte, int))
    return data if len(data) == length else None
