"""What the tables of a finished function's indirect jumps hold."""

from xdsl.ir import Block

from ..diagnostics.ir import error_at
from ..dialects import mach
from ..dialects.mach import Instr, Symbol
from ..ir import blocks_of, successors_of


def table_targets(op: Instr) -> list[Block]:
    successors, entries = successors_of(op), op.table.data
    if entries and not 0 <= min(entries) <= max(entries) < len(successors):
        raise error_at(op, "an entry of this jump table is not the number of a successor")
    return [successors[entry] for entry in entries]


def address_tables(function: mach.FuncOp) -> dict[Symbol, list[Block]]:
    """Those that have a name, since other instructions take their address."""
    tables: dict[Symbol, list[Block]] = {}
    for block in blocks_of(function.body):
        op = block.last_op
        if isinstance(op, Instr) and mach.names_its_table(op) and type(op.symbol) is Symbol:
            targets = table_targets(op)
            if tables.setdefault(op.symbol, targets) != targets:
                raise error_at(op, "another jump gives this table other entries")
    return tables
