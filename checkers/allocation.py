"""Proves that two versions of a machine function compute the same, though values have moved.

Both must have the same real instructions in the same blocks. They may differ in their *moves*
(copies, swaps, spills, reloads, constants and block arguments), in blocks that hold only moves, and
in the registers that instructions name. The checker is told nothing of how the second was made.

It works backwards with *equations*, each of which says that a cell of the first version must hold
what a cell of the second does. A cell is one unit of a register, value or slot. An instruction
demands an equation for each operand. A move carries the equations on its destination to its
source. A definition must settle every equation that mentions either of its sides, and a clobber
must find none. What reaches the entry must be true there. Since every instruction then reads equal
operands in both versions on every path, they do the same.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import NamedTuple

from xdsl.ir import Block, SSAValue

from ..analysis.cfg import CFG
from ..analysis.registers import register_file
from ..diagnostics.ir import PassError, error_at
from ..dialects import mach
from ..dialects.mach import (
    DEBUG_USE,
    DEF,
    EARLY_CLOBBER,
    UNDEF,
    Flow,
    FuncOp,
    Instr,
    Reg,
    Slot,
    Value,
)
from ..ir import operands_of


class _Part(NamedTuple):
    """One unit of a virtual register, by its number, or of a value, a slot or a constant."""

    kind: str
    whole: Hashable
    lane: int


_Cell = int | _Part
"""An `int` is a register unit."""
_Equation = tuple[_Cell, _Cell]
_Move = dict[_Cell, _Cell]
"""From each destination to its source."""

_ANYTHING = _Part("constant", None, 0)


class _Operand(NamedTuple):
    flags: int
    cells: Sequence[_Cell]
    register: str | None
    """The physical register, or else the class that the virtual one needs."""
    is_virtual: bool
    sub: str | None
    forgets: Sequence[_Cell]
    """The other cells of a register that a partial definition leaves undefined."""


@dataclass
class _Real:
    """An instruction that is no move, and the moves before it."""

    op: Instr
    moves: list[_Move]
    shape: tuple[object, ...]
    operands: dict[int, _Operand]
    ties: dict[int, int]
    clobbers: frozenset[int]
    edges: list[tuple[Block, _Move]] = field(default_factory=list[tuple[Block, _Move]])


class Snapshot:
    """What the checker needs of a function. It stays as it is when the function changes."""

    def __init__(self, function: FuncOp) -> None:
        self.function = function
        self.file = register_file(function)
        self.open_units = self.file.open_units(function)
        self.wide_cells: set[_Cell] = set()
        """Those of virtual registers of more than a word."""
        self.blocks = {block: self._read_block(block) for block in CFG(function.body).blocks}

    def _read_block(self, block: Block) -> list[_Real]:
        code: list[_Real] = []
        moves: list[_Move] = []
        machine = self.file.machine
        for op in block.ops:
            if not isinstance(op, Instr):
                continue
            entries = op.form.data
            operands = {
                position: self._operand(entry, value)
                for position, (entry, value) in enumerate(zip(entries, op.fields, strict=True))
                if isinstance(entry, Reg | Value)
            }
            if (move := self._as_move(op, operands)) is not None:
                moves.append(move)
                continue
            shape = [None if isinstance(entry, Reg | Value) else entry for entry in entries]
            ties = {
                p: e.tied
                for p, e in enumerate(entries)
                if isinstance(e, Reg | Value) and e.tied is not None
            }
            mask = op.form.clobbers
            clobbers = self.file.clobbered(mask.name) if mask else frozenset[int]()
            identity = (machine.operation(op), op.attributes.copy(), *shape)
            code.append(
                _Real(op, moves, identity, operands, {**machine.ties(op), **ties}, clobbers)
            )
            moves = []
        for successor, values in zip(code[-1].op.successors, code[-1].op.arguments, strict=True):
            pairs = zip(successor.args, values, strict=True)
            cells = [zip(self._cells(a), self._cells(b), strict=False) for a, b in pairs]
            code[-1].edges.append((successor, dict(pair for each in cells for pair in each)))
        return code

    def _width(self, class_name: str | None) -> int:
        register_class = self.file.class_named(class_name)
        return len(self.file.units(register_class.registers[0])) if register_class else 1

    def _cells(self, value: SSAValue) -> list[_Cell]:
        return [_Part("value", value, lane) for lane in range(self._width(_class_of(value)))]

    def _operand(self, entry: Reg | Value, value: object) -> _Operand:
        if isinstance(entry, Reg) and isinstance(entry.name, str):
            return _Operand(entry.flags, self.file.units(entry.name), entry.name, False, None, ())
        if isinstance(entry, Reg):
            name = entry.class_name
            whole: list[_Cell] = [_Part("vreg", entry.name, n) for n in range(self._width(name))]
        else:
            assert isinstance(value, SSAValue)
            name, whole = _class_of(value), self._cells(value)
        cells, register_class = whole, self.file.class_named(name)
        if register_class and register_class.spill_size > self.file.machine.word_size:
            self.wide_cells.update(whole)
        if entry.sub is not None and name in self.file.classes:
            sample = self.file.classes[name].registers[0]
            part = self.file.units(self.file.machine.subregister(sample, entry.sub))
            cells = [whole[self.file.units(sample).index(unit)] for unit in part]
        forgets = [cell for cell in whole if cell not in cells] if entry.flags & UNDEF else ()
        return _Operand(entry.flags, cells, name, True, entry.sub, forgets)

    def _slot_cells(self, slot: object, width: int) -> list[_Cell]:
        assert isinstance(slot, Slot)
        first = slot.offset // self.file.machine.word_size
        return [_Part("slot", Slot(slot.index), first + lane) for lane in range(width)]

    def _as_move(self, op: Instr, operands: dict[int, _Operand]) -> _Move | None:
        kind, entries = type(op), op.form.data
        written = [cell for each in operands.values() if each.flags & DEF for cell in each.cells]
        if any(type(cell) is int and cell not in self.open_units for cell in written):
            return None
        if kind is mach.IMPLICIT_DEF:
            return dict.fromkeys([*written, *operands[0].forgets], _ANYTHING)
        if kind in (mach.COPY, mach.SPILL, mach.RELOAD):
            positions = [(0, 1)]
        elif kind is mach.SWAP:
            positions = [(0, 3), (1, 2)]
        elif kind is mach.PARALLEL_COPY:
            positions = [(position, position + 1) for position in range(0, len(entries), 2)]
        elif operands_of(op) or self.file.machine.rematerialization_cost(op) is None:
            return None
        else:
            constant = (self.file.machine.operation(op), entries[1:])
            move: _Move = dict.fromkeys(operands[0].forgets, _ANYTHING)
            return move | {c: _Part("constant", constant, n) for n, c in enumerate(written)}
        move = {}
        for first, second in positions:
            ends = [operands.get(first), operands.get(second)]
            width = max((len(end.cells) for end in ends if end), default=1)
            destination, source = (
                end.cells if end else self._slot_cells(entries[position], width)
                for end, position in zip(ends, (first, second), strict=True)
            )
            if ends[1] and ends[1].flags & UNDEF:
                source = [_ANYTHING] * width
            # A copy of a half to a word leaves the other half undefined.
            lost = [*(ends[0].forgets if ends[0] else ()), *destination[len(source) :]]
            move.update(dict.fromkeys(lost, _ANYTHING))
            move.update(zip(destination, source, strict=False))
        return move


def _class_of(value: SSAValue) -> str | None:
    return value.type.data if isinstance(value.type, mach.RegClass) else None


class _Equations:
    """A set of equations, indexed by each of its two sides."""

    def __init__(self, equations: Iterable[_Equation]) -> None:
        self.sides: tuple[dict[_Cell, set[_Cell]], dict[_Cell, set[_Cell]]] = {}, {}
        for first, second in equations:
            self.add(first, second)

    def __iter__(self) -> Iterator[_Equation]:
        return ((first, second) for first, others in self.sides[0].items() for second in others)

    def add(self, first: _Cell, second: _Cell) -> None:
        if first is _ANYTHING or (first == second and _is_constant(first)):
            return
        self.sides[0].setdefault(first, set()).add(second)
        self.sides[1].setdefault(second, set()).add(first)

    def pop(self, side: int, cell: _Cell) -> set[_Cell]:
        """Remove the equations that have `cell` on one side, and give their other sides."""
        others = self.sides[side].pop(cell, set())
        for other in others:
            cells = self.sides[1 - side][other]
            cells.remove(cell)
            if not cells:
                del self.sides[1 - side][other]
        return others

    def undo(self, side: int, moves: Sequence[_Move]) -> None:
        for move in reversed(moves):
            carried = [(source, self.pop(side, written)) for written, source in move.items()]
            for source, others in carried:
                for other in others:
                    self.add(*((other, source) if side else (source, other)))


def _is_constant(cell: _Cell) -> bool:
    return type(cell) is _Part and cell.kind == "constant"


def check_allocation(before: Snapshot, after: Snapshot) -> None:
    """Raise an error at the first instruction at which `after` may differ from `before`."""
    _Proof(before, after).run()


class _Proof:
    def __init__(self, before: Snapshot, after: Snapshot) -> None:
        self.before, self.after, self.file = before, after, after.file
        self.blocks = list(before.blocks)
        self.number = {block: index for index, block in enumerate(self.blocks)}
        self.edges_into: dict[Block, list[tuple[Block, list[_Move], list[_Move], bool]]]
        self.edges_into = defaultdict(list)

    def run(self) -> None:
        for block in self.blocks:
            self._match(block)
        # Equations do not affect each other, so a block is walked again only with its new ones.
        seen: dict[Block, set[_Equation]] = defaultdict(set)
        fresh: dict[Block, set[_Equation]] = {block: set() for block in self.blocks}
        unvisited = set(self.blocks)
        pending = list(range(1 - len(self.blocks), 1))
        while pending:
            block = self.blocks[-heappop(pending)]
            needed = list(self._walk(block, fresh.pop(block), block in unvisited))
            unvisited.discard(block)
            if block is self.blocks[0]:
                self._check_entry(needed)
            for source, old, new, throws in self.edges_into[block]:
                found = self._cross(block, needed, old, new, throws) - seen[source]
                seen[source] |= found
                if found and source not in fresh:
                    heappush(pending, -self.number[source])
                    fresh[source] = set()
                if found:
                    fresh[source] |= found

    def _fault(self, op: Instr | FuncOp, cause: str) -> PassError:
        where = f"@{self.after.function.sym_name.data}"
        if isinstance(op, Instr):
            where = f"{op.mir_name or op.name} in {where}"
        return error_at(op, f"wrong allocation at {where}: {cause}")

    def _show(self, cell: _Cell) -> str:
        if isinstance(cell, int):
            return self.file.unit_name(cell)
        if isinstance(cell.whole, SSAValue):
            return f"%{cell.whole.name_hint}" if cell.whole.name_hint else "a value"
        if isinstance(cell.whole, Slot):
            return f"slot<{cell.whole.index}>"
        return f"vreg{cell.whole}" if cell.kind == "vreg" else "a constant"

    # The two versions have one shape

    def _match(self, block: Block) -> None:
        old, new = self.before.blocks[block], self.after.blocks.get(block)
        if new is None:
            raise self._fault(old[0].op, "its block is gone")
        for first, second in zip(old, new, strict=False):
            if first.shape != second.shape or first.operands.keys() < second.operands.keys():
                raise self._fault(second.op, f"it stands where {first.op.name} did")
            self._check_constraints(first, second)
        if len(old[-1].edges) != len(new[-1].edges):
            raise self._fault(new[-1].op, "its successors have changed")
        for position, (target, arguments) in enumerate(old[-1].edges):
            throws = old[-1].op.opcode.flow is Flow.INVOKE and position == 1
            reached, passed = new[-1].edges[position]
            moves, bridges = [passed], set[Block]()
            while reached not in self.before.blocks and reached not in bridges and not throws:
                bridges.add(reached)
                jump = self.after.blocks[reached][0]
                if type(jump.op) is not mach.JUMP:
                    break
                reached, passed = jump.edges[0]
                moves += [*jump.moves, passed]
            if reached is not target:
                raise self._fault(new[-1].op, f"edge {position} leads somewhere else")
            self.edges_into[target].append((block, [arguments], moves, throws))

    def _check_constraints(self, old: _Real, new: _Real) -> None:
        for position, was in old.operands.items():
            now = new.operands.get(position)
            if now is None and not was.flags & DEBUG_USE:
                raise self._fault(new.op, f"field {position} is no register")
            if now is None or now.is_virtual:
                continue
            if not was.is_virtual and was.register != now.register:
                raise self._fault(new.op, f"{now.register} stands for the fixed {was.register}")
            if was.is_virtual and not self._is_in_class(was, now):
                raise self._fault(new.op, f"{now.register} is no free register of `{was.register}`")
        if misfit := self.file.machine.misfit(new.op):
            raise self._fault(new.op, misfit)
        physical = {p: each for p, each in new.operands.items() if not each.is_virtual}
        for use, definition in new.ties.items():
            if use in physical and definition in physical:
                if physical[use].cells != physical[definition].cells:
                    raise self._fault(
                        new.op, f"fields {use} and {definition} must share a register"
                    )
        for position, early in physical.items():
            for other, operand in physical.items() if early.flags & EARLY_CLOBBER else ():
                if other == position or new.ties.get(other) == position or operand.flags & UNDEF:
                    continue
                if not set(early.cells).isdisjoint(operand.cells):
                    raise self._fault(new.op, f"the early result overwrites {operand.register}")

    def _is_in_class(self, was: _Operand, now: _Operand) -> bool:
        registers = self.file.classes[was.register or ""].registers
        if was.sub is not None:
            registers = [self.file.machine.subregister(each, was.sub) for each in registers]
        return now.register in registers and all(
            cell in self.before.open_units for cell in now.cells
        )

    # Values flow alike

    def _walk(self, block: Block, needed: set[_Equation], adds_reads: bool) -> _Equations:
        equations = _Equations(needed)
        pairs = zip(self.before.blocks[block], self.after.blocks[block], strict=True)
        for old, new in reversed(list(pairs)):
            self._settle(old, new, equations)
            for position, was in old.operands.items() if adds_reads else ():
                if not was.flags & (DEF | UNDEF | DEBUG_USE):
                    for first, second in zip(was.cells, new.operands[position].cells, strict=True):
                        equations.add(first, second)
            equations.undo(0, old.moves)
            equations.undo(1, new.moves)
        return equations

    def _settle(self, old: _Real, new: _Real, equations: _Equations) -> None:
        defined = [(each, p) for p, each in old.operands.items() if each.flags & DEF]
        pairs = {
            pair: None
            for was, position in defined
            for pair in zip(was.cells, new.operands[position].cells, strict=True)
        }
        for was, _ in defined:
            for cell in was.forgets:
                if not any(cell == first for first, _ in pairs):
                    equations.pop(0, cell)
        for first, second in pairs:
            if wrong := equations.sides[1].get(second, set()) - {first}:
                cause = f"it overwrites {self._show(second)}, which holds {self._show(wrong.pop())}"
                raise self._fault(new.op, cause)
            if wrong := equations.sides[0].get(first, set()) - {second}:
                cause = f"it writes {self._show(second)}, but {self._show(wrong.pop())} is read"
                raise self._fault(new.op, cause)
        for first, _ in pairs:
            equations.pop(0, first)
        self._lose(new.op, new.clobbers, equations, "it clobbers")
        for unit in self.file.half_saved if new.clobbers else ():
            for held in equations.sides[1].get(unit, ()):
                if held in self.before.wide_cells:
                    cause = (
                        f"it clobbers half of {self._show(unit)}, which holds {self._show(held)}"
                    )
                    raise self._fault(new.op, cause)

    def _lose(self, op: Instr, units: Iterable[int], equations: _Equations, verb: str) -> None:
        for unit in units:
            if unit in equations.sides[1] and (wrong := equations.pop(1, unit) - {unit}):
                raise self._fault(
                    op, f"{verb} {self._show(unit)}, which holds {self._show(wrong.pop())}"
                )
            if unit in equations.sides[0]:
                equations.pop(0, unit)

    def _cross(
        self,
        target: Block,
        needed: list[_Equation],
        old: list[_Move],
        new: list[_Move],
        throws: bool,
    ) -> set[_Equation]:
        if not (throws or any(old) or any(new)):
            return set(needed)
        equations = _Equations(needed)
        if throws:
            self._lose(
                self.after.blocks[target][0].op,
                self.after.open_units,
                equations,
                "a throw has lost",
            )
        equations.undo(0, old)
        equations.undo(1, new)
        return set(equations)

    def _check_entry(self, needed: list[_Equation]) -> None:
        """A virtual register that nothing has written may be anywhere."""
        for first, second in needed:
            if first != second and not (type(first) is _Part and first.kind in ("vreg", "value")):
                cause = (
                    f"{self._show(second)} is read for {self._show(first)}, which it does not hold"
                )
                raise self._fault(self.after.function, cause)
