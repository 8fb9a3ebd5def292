"""How many registers of each bank a MIR function needs at each point."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cache
from typing import NamedTuple, cast

from xdsl.ir import Block

from ..diagnostics.ir import error_at
from ..dialects.mach import EARLY_CLOBBER, FuncOp, Instr, Reg, Value
from ..dialects.mach.tables import RegisterTable
from .liveness import Liveness
from .mir.accesses import UNNAMED_LANE, MIRAccessTable
from .registers import Register


class _Cell(NamedTuple):
    """One register of a bank: a physical one, or one that a virtual register will take."""

    bank: str
    identity: Hashable


@cache
def _cells_of_units(table: RegisterTable) -> dict[int, _Cell]:
    cells: dict[int, _Cell] = {}
    for bank, class_name in table.architecture.banks.items():
        members = table.register_class(class_name)
        for name in members.registers if members else ():
            cells.update(dict.fromkeys(table.units(name), _Cell(bank, name)))
    return cells


@cache
def _cells_of_lanes(table: RegisterTable, class_name: str | None, lanes: int) -> frozenset[_Cell]:
    """Those that some lanes would take if the class's first register in a bank held them."""
    cells, found = _cells_of_units(table), table.register_class(class_name)
    for register in map(table.register, found.registers if found else ()):
        if any(unit in cells for unit in register.units):
            return frozenset(
                cells[unit]
                for unit, held in zip(register.units, register.lanes, strict=True)
                if unit in cells and lanes & (held | UNNAMED_LANE)
            )
    return frozenset()


class _Tally:
    """The cells of a changing set of places."""

    def __init__(self) -> None:
        self.holders = Counter[_Cell]()
        self.banks = Counter[str]()

    def change(self, cells: Iterable[_Cell], step: int) -> None:
        for cell in cells:
            before = self.holders[cell]
            self.holders[cell] += step
            if not before or not self.holders[cell]:
                self.banks[cell.bank] += step


class RegisterPressure:
    """A snapshot. Each answer is a `Counter` by bank, such as `gpr` or `vgpr`.

    Virtual and physical registers count alike, reserved ones not at all, and of a tuple only the
    parts that are live.
    """

    def __init__(self, function: FuncOp, liveness: Liveness | None = None) -> None:
        self.liveness = liveness or Liveness(function)
        if not isinstance(accesses := self.liveness.accesses, MIRAccessTable):
            raise error_at(function, "register pressure is known only for MIR")
        self._accesses = accesses
        self._cells = cache(self._find_cells)
        self._before: dict[Instr, Counter[str]] = {}
        self._after: dict[Instr, Counter[str]] = {}
        self._peaks = {block: self._measure(block) for block in self.liveness.cfg.blocks}

    def before(self, op: Instr) -> Counter[str]:
        return self._before.get(op, Counter())

    def after(self, op: Instr) -> Counter[str]:
        return self._after.get(op, Counter())

    def peak(self, blocks: Iterable[Block] | None = None) -> Counter[str]:
        """The most in these blocks, or else in the function. An unused result counts here."""
        most = Counter[str]()
        for block in self._peaks if blocks is None else blocks:
            most |= self._peaks.get(block, Counter())
        return most

    @property
    def available(self) -> Counter[str]:
        """The registers that are not reserved. A GPU's function is granted fewer than these."""
        cells = _cells_of_units(self._accesses.file.table)
        closed = {cells.get(unit) for unit in self._accesses.file.reserved}
        return Counter(cell.bank for cell in set(cells.values()) - closed)

    def _find_cells(self, place: int) -> list[_Cell]:
        file = self._accesses.file
        if (part := self._accesses.parts.get(place)) is not None:
            cells = _cells_of_lanes(file.table, part.class_name, part.lanes)
            return [_Cell(cell.bank, (part.register, cell.identity)) for cell in cells]
        cell = _cells_of_units(file.table).get(place)
        return [] if cell is None or place in file.reserved else [cell]

    def _measure(self, block: Block) -> Counter[str]:
        tally, most = _Tally(), Counter[str]()

        def change(places: Iterable[int], step: int) -> None:
            for place in places:
                tally.change(self._cells(place), step)

        change(self.liveness.live_out[block], 1)
        for op, live in self.liveness.backwards(block):
            reads, _, writes = self._accesses[op]
            defines = self._accesses.filled_by(op)
            self._after[op] = +tally.banks
            change(defines - live, 1)
            most |= tally.banks
            change(defines | (writes & live), -1)
            change((place for place in reads if place in writes or place not in live), 1)
            self._before[op] = +tally.banks
            early = self._written_early(op) - reads
            change(early, 1)
            most |= tally.banks
            change(early, -1)
        return most

    def _written_early(self, op: Instr) -> set[int]:
        """The places of the results that may not share a register with any operand."""
        fields = zip(op.flagged_fields, op.form.data, strict=True)
        early = (
            field
            for field, entry in fields
            if isinstance(entry, Reg | Value) and entry.flags & EARLY_CLOBBER and not _is_tied(op)
        )
        return {place for field in early for place in self._accesses.places(cast(Register, field))}


def _is_tied(op: Instr) -> bool:
    row = op.description
    return op.form.has_ties or bool(row and row.ties)
