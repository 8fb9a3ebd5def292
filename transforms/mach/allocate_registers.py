"""Register allocation: numbers a function, solves it, and writes the answer back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

from xdsl.ir import Block

from ...analysis.cfg import Edge, only_edge_into
from ...analysis.liveness import place_key
from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.mach import (
    DEAD,
    DEF,
    KILLED,
    FrameSlot,
    FuncOp,
    Instr,
    Machine,
    Reg,
    Slot,
    SlotKind,
)
from ...dialects.mach.moves import Place
from ...ir import links
from ..ssa.edit.edges import pruned_cfg, split_edge
from ..ssa.edit.ops import erase
from .allocator import allocate
from .allocator.problem import CLOBBER, DONE, STEP, WRITE, BasicBlock, OutOfRegisters
from .allocator.resolution import Allocation, Move
from .allocator.variables import Variable
from .numbering import Numbering, ties_of
from .stage import (
    MachinePass,
    checked,
    first_instruction,
    insert_all,
    last_instruction,
    move,
    register,
)


@dataclass(frozen=True)
class AllocateRegistersPass(MachinePass):
    """Gives every virtual register a physical one, or a spill slot where it is not in use.

    It joins values across copies, cuts their lives at loops and calls, computes constants again
    in place of reloading them, and weighs everything by block frequency. Spill slots are shared.
    The result has `mach.spill`, `mach.reload`, `mach.copy` and `mach.parallel_copy` as its moves.
    Run `mach-split-operands` first. With `check`, the independent checker proves the result.
    """

    name = "mach-allocate-registers"

    check: bool = False

    def run(self, function: FuncOp, machine: Machine) -> None:
        cfg = pruned_cfg(function.body)
        with checked(function, self.check):
            numbering = Numbering(function, cfg)
            try:
                allocation = allocate(numbering.problem)
            except OutOfRegisters as shortage:
                op = numbering.ops[shortage.instruction][0]
                name = numbering.classes[shortage.name].name
                cause = f"{op.name} needs more registers of class `{name}` than are free"
                raise error_at(op, cause) from None
            rewrite(numbering, allocation)


def rewrite(numbering: Numbering, allocation: Allocation, flags: int = 0) -> None:
    """Put an allocation into the function, with `flags` on each register that it chose."""
    _Rewriter(numbering, allocation, flags).run()


class _Rewriter:
    def __init__(self, numbering: Numbering, allocation: Allocation, flags: int) -> None:
        self.flags = flags
        self.numbering = numbering
        self.allocation = allocation
        self.file = numbering.file
        self.first_slot = len(numbering.function.slots)
        self.register_at = cache(self._register_at)

    def run(self) -> None:
        function, sizes = self.numbering.function, self.allocation.slot_sizes
        alignment = self.numbering.machine.stack_alignment
        spills = [FrameSlot(size, min(size & -size, alignment), SlotKind.SPILL) for size in sizes]
        function.slots = (*function.slots, *spills)
        for node in self.numbering.blocks.values():
            self._rewrite_block(node)
        if self.allocation.moves:
            for block, node in self.numbering.blocks.items():
                self._connect_edges(block, node)

    def _rewrite_block(self, node: BasicBlock) -> None:
        numbering, moves = self.numbering, self.allocation.moves
        for index in range((node.start >> 2) + 1, node.end >> 2):
            point, ops = index * STEP, numbering.ops[index]
            for place in (point, point + CLOBBER):
                if place in moves:
                    insert_all(self._moves(moves[place]), ops[0])
            if point + DONE in moves:
                following = ops[-1].next_op
                assert following is not None
                stores = (self._stores(each, index) for each in moves[point + DONE])
                insert_all(chain.from_iterable(stores), following)
            if copies := numbering.problem.code[index].copies:
                pairs = [self._copy_places(pair, point) for pair in copies]
                insert_all(self._parallel_copy(pairs), ops[0])
                for op in ops:
                    erase(op)
            elif numbering.operands[index]:
                self._rewrite_op(ops[0], index)

    def _stores(self, store: Move, index: int) -> list[Instr]:
        """After a definition. Of a tuple, only the words just written can be new."""
        variable, _, unit = store
        words = self.numbering.problem.words.get(variable.name, ())
        written = [
            n for n, word in enumerate(words) if word in self.numbering.problem.code[index].writes
        ]
        if len(written) == len(words) or unit is None:
            return self._moves([store])
        size = variable.choices.spill_size // len(words)
        slot = self.first_slot + self.allocation.slots[variable]
        return [move(Slot(slot, n * size), self.register_at(unit + n, size)) for n in written]

    def _rewrite_op(self, op: Instr, index: int) -> None:
        numbering, unit_at = self.numbering, self.allocation.unit_at
        entries = list(op.form.data)
        for position, name in numbering.operands[index]:
            entry: Reg = entries[position]  # pyright: ignore[reportAssignmentType]
            if entry.flags & DEF:
                unit = unit_at(name, index * STEP + WRITE)
                if unit is None:  # A constant, which is made again wherever it is needed.
                    return erase(op)
            elif entry.flags & (mach.UNDEF | mach.DEBUG_USE):
                unit = self._unit_of_idle_use(op, index, position, name)
            else:
                unit = unit_at(name, index * STEP)
            if unit is None:
                entries[position] = None
                continue
            chosen = self.file.members(numbering.classes[name])[unit]
            flags = entry.flags & ~(KILLED | DEAD) | self.flags
            if entry.sub is not None:
                chosen = numbering.machine.subregister(chosen, entry.sub)
            if flags & DEF:
                flags &= ~mach.UNDEF
            entries[position] = register(chosen, flags, None, None, entry.tied)
        op.properties["form"] = mach.form_of(tuple(entries))
        links.forget_values(op)
        if type(op) is mach.COPY and len(entries) == 2 and _same_register(*entries):
            erase(op)

    def _unit_of_idle_use(self, op: Instr, index: int, position: int, name: int) -> int | None:
        """For an operand whose value is not read: its tie's register, or its own, or any."""
        numbering, allocation = self.numbering, self.allocation
        tied = ties_of(op, numbering.machine).get(position)
        if tied is not None:
            return allocation.unit_at(dict(numbering.operands[index])[tied], index * STEP + WRITE)
        if name in numbering.problem.code[index].writes:  # A tie that only LLVM knows of.
            return allocation.unit_at(name, index * STEP + WRITE)
        is_debug = op.form.data[position].flags & mach.DEBUG_USE  # pyright: ignore
        choices = numbering.problem.choices[name]
        assert choices is not None
        if is_debug:
            return allocation.unit_if_live(name, index * STEP)
        early = {
            unit + lane
            for other in numbering.problem.code[index].early
            if (unit := allocation.unit_at(other, index * STEP)) is not None
            for lane in range(-choices.width + 1, _width(numbering, other))
        }
        return next((unit for unit in choices.units if unit not in early), choices.units[0])

    def _connect_edges(self, block: Block, node: BasicBlock) -> None:
        terminator = last_instruction(block)
        bridges: dict[BasicBlock, Block] = {}
        for position, successor in enumerate(node.successors):
            moves = self.allocation.moves.get((node, position))
            edge = Edge(terminator, position)
            if not moves:
                continue
            if successor in bridges:
                terminator.successors[position] = bridges[successor]
            elif only_edge_into(edge.target) and successor.start:  # Callers enter the first too.
                insert_all(self._moves(moves), first_instruction(edge.target))
            elif type(terminator) is mach.JUMP:
                insert_all(self._moves(moves), terminator)
            elif terminator.opcode.flow is mach.Flow.UNKNOWN:
                raise error_at(terminator, "an edge of an unknown branch needs a copy")
            else:
                bridges[successor] = split_edge(edge)
                insert_all(self._moves(moves), last_instruction(bridges[successor]))

    def _register_at(self, unit: int, size: int) -> str:
        register_class = self.file.class_at(unit, size)
        assert register_class is not None
        return self.file.members(register_class)[unit]

    def _place(self, variable: Variable, unit: int | None) -> Place:
        if unit is None:
            return Slot(self.first_slot + self.allocation.slots[variable])
        return self.register_at(unit, variable.choices.spill_size)

    def _copy_places(self, pair: tuple[int, int], point: int) -> tuple[Place, Place]:
        allocation = self.allocation
        written, read = allocation.variables[pair[0]], allocation.variables[pair[1]]
        if written is read:
            return "", ""
        either = written or read
        assert either is not None
        return (
            self._place(written or either, allocation.unit_at(pair[0], point + WRITE)),
            self._place(read or either, allocation.unit_at(pair[1], point)),
        )

    def _moves(self, moves: Sequence[Move]) -> list[Instr]:
        pairs: list[tuple[Place, Place]] = []
        constants: list[Instr] = []
        for variable, destination, source in moves:
            if source is None and destination is not None and variable.cost is not None:
                constants.append(self._constant(variable.name, destination))
            else:
                pairs.append((self._place(variable, destination), self._place(variable, source)))
        return [*self._parallel_copy(pairs), *constants]

    def _constant(self, name: int, unit: int) -> Instr:
        original = self.numbering.definitions[name]
        op = type(original).create(properties=original.properties, attributes=original.attributes)
        chosen = self.file.members(self.numbering.classes[name])[unit]
        op.properties["form"] = mach.form_of((register(chosen, DEF), *original.form.data[1:]))
        return op

    def _parallel_copy(self, pairs: Iterable[tuple[Place, Place]]) -> list[Instr]:
        """Single moves where their order does not matter, and else one `mach.parallel_copy`."""
        sources = {written: read for written, read in pairs if written != read}
        if not sources:
            return []
        overwritten = {place_key(self.file, place) for place in sources}
        if all(
            place_key(self.file, read) not in overwritten and str in (type(written), type(read))
            for written, read in sources.items()
        ):
            return [move(written, read) for written, read in sources.items()]
        fields = [
            register(place, flags) if isinstance(place, str) else place
            for pair in sources.items()
            for place, flags in zip(pair, (DEF, 0), strict=True)
        ]
        return [mach.PARALLEL_COPY(*fields)]


def _same_register(first: object, second: object) -> bool:
    return (
        isinstance(first, Reg)
        and isinstance(second, Reg)
        and first.name == second.name
        and not first.is_virtual
    )


def _width(numbering: Numbering, name: int) -> int:
    choices = numbering.problem.choices[name]
    return 1 if choices is None else choices.width
