"""Turns a machine function into the allocator's `Problem`, and keeps the way back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from collections.abc import Set as AbstractSet
from typing import cast

from xdsl.ir import Block, OpResult, SSAValue

from ...analysis.cfg import CFG
from ...analysis.frequency import Frequencies
from ...analysis.liveness import instructions_of, landing_pads
from ...analysis.loops import Loop, loops_of
from ...analysis.registers import mask_of, register_file
from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.interfaces import wants_small_code
from ...dialects.mach import (
    DEBUG_USE,
    DEF,
    EARLY_CLOBBER,
    UNDEF,
    Clobbers,
    Entry,
    Flow,
    FuncOp,
    Instr,
    Reg,
    RegClass,
    RegisterClass,
    Value,
)
from ...ir import operands_of
from .allocator.problem import (
    STEP,
    Affinity,
    BasicBlock,
    Choices,
    Instruction,
    Pair,
    Problem,
    Region,
)
from .shrink_wrapping import blocks_after_calls

Operands = list[tuple[int, int]]
"""The virtual registers among an instruction's fields, each as its position and its name."""

_LABEL = Instruction([], [])

_FLATTENING = 0.05
"""Where size counts, a spill costs the same in any block, and frequencies only break ties."""


class Numbering:
    """`selects` picks the virtual registers to allocate, by number; any others stay as they are."""

    def __init__(
        self,
        function: FuncOp,
        cfg: CFG,
        open_units: AbstractSet[int] | None = None,
        selects: Callable[[int], bool] | None = None,
    ) -> None:
        self.function = function
        self.file = file = register_file(function)
        self.machine = file.machine
        self.open_units = file.open_units(function) if open_units is None else open_units
        self.selects = selects
        self.preserved = file.units_of(file.preserved(function)) & self.open_units
        self.problem = Problem(
            file.count,
            [None] * file.count,
            mask_of(self.preserved),
            has_lanes=self.machine.has_lanes,
        )
        self.classes: dict[int, RegisterClass] = {}
        """By name."""
        self.ops: list[list[Instr]] = []
        """By instruction: none for a label, and several for a run of copies."""
        self.operands: list[Operands] = []
        """By instruction."""
        self.blocks: dict[Block, BasicBlock] = {}
        self.definitions: dict[int, Instr] = {}
        """The op that makes each constant."""
        self._names: dict[SSAValue | int, int] = {}
        self._choices: dict[str, Choices] = {}
        self._masks: dict[str, int] = {}
        self._used_in_parts = _used_in_parts(function) if self.machine.has_lanes else set[int]()
        self._number_blocks(cfg)
        self._keep_true_constants()

    def name_of(self, virtual_register: int) -> int | None:
        return self._names.get(virtual_register)

    # Blocks

    def _number_blocks(self, cfg: CFG) -> None:
        forest = loops_of(cfg)
        frequencies = Frequencies(forest)
        pads = landing_pads(cfg)
        # Leaving a frameless block would need a move on an edge.
        is_small, problem = wants_small_code(self.function), self.problem
        framed = None if self.machine.has_lanes or is_small else blocks_after_calls(cfg)
        power = _FLATTENING if is_small else 1
        problem.saving_cost = self.machine.saving_size if is_small else self.machine.saving_cost
        regions: dict[Loop | None, Region] = {None: Region(None, 1.0)}
        for loop in forest:
            entries = sum(frequencies.of_edge(edge) for edge in loop.entry_edges)
            regions[loop] = Region(regions[loop.parent], entries**power)
        for block in forest.nested_order():
            parent = regions[forest.loop_of(block)]
            node = BasicBlock(parent, frequencies.blocks[block] ** power, len(problem.code) * STEP)
            node.is_landing_pad = block in pads
            node.has_frame = framed is None or block in framed
            self._number_block(block, node)
            node.end = parent.end = len(problem.code) * STEP
            if forest.is_header(block):
                parent.start = node.start
            problem.block_of += [node] * (len(problem.code) - len(problem.block_of))
            problem.blocks.append(node)
            self.blocks[block] = node
        for region in reversed(regions.values()):
            if region.parent is not None:
                region.parent.end = max(region.parent.end, region.end)
        for block, successors in zip(cfg.blocks, cfg.succs, strict=True):
            self.blocks[block].successors = [self.blocks[cfg.blocks[index]] for index in successors]

    def _number_block(self, block: Block, node: BasicBlock) -> None:
        ops = instructions_of(block)
        if block.args:
            raise error_at(ops[0], "a block has arguments: run mach-split-operands first")
        label = _LABEL
        if node.is_landing_pad:
            label = Instruction([], [])
            label.clobbers = (1 << self.file.count) - 1
        self._append(label, [], [])
        copied: set[int] = set()
        for op in ops:
            instruction, operands = self._decode(op)
            if type(op) is mach.COPY and self._is_plain_copy(op, instruction):
                self._append_copy(op, instruction, copied)
            else:
                self._append(instruction, [op], operands)

    def _append(self, instruction: Instruction, ops: list[Instr], operands: Operands) -> None:
        self.problem.code.append(instruction)
        self.ops.append(ops)
        self.operands.append(operands)

    # Copies

    def _is_plain_copy(self, op: Instr, instruction: Instruction) -> bool:
        """Whether both ends of a copy may as well be slots. If not, note that they attract."""
        choices = self.problem.choices
        if not self.machine.has_lanes and len(instruction.reads) == len(instruction.writes) == 1:
            written, read = instruction.writes[0], instruction.reads[0]
            one, other = choices[written], choices[read]
            if one is None and other is not None:
                return written in other.members
            if other is None and one is not None:
                return read in one.members
            if one is not None and other is not None and one.spill_size == other.spill_size:
                return one is other or not one.members.isdisjoint(other.members)
        ends = [self._anchor(op, position) for position in (0, 1)]
        if ends[0] and ends[1] and max(ends[0][0], ends[1][0]) >= self.file.count:
            offset = ends[1][1] - ends[0][1]
            index = len(self.problem.code)
            width = self._width_of(op.form.data[0], ends[0][0])
            self.problem.affinities.append(Affinity(index, ends[0][0], ends[1][0], offset, width))
        return False

    def _anchor(self, op: Instr, position: int) -> tuple[int, int] | None:
        """The name of a field, and how many units into it the field starts."""
        entry, field = op.form.data[position], op.field(position)
        assert isinstance(entry, Reg | Value)
        if entry.flags & (DEF | UNDEF) == UNDEF:
            return None
        if isinstance(entry, Reg) and isinstance(entry.name, str):
            unit = self.file.units(entry.name)[0]
            return (unit, 0) if unit in self.open_units else None
        name = self._names.get(entry.name if isinstance(entry, Reg) else field)  # pyright: ignore
        return None if name is None else (name, self.word_positions(name, entry.sub).start)

    def _width_of(self, entry: Entry, name: int) -> int:
        assert isinstance(entry, Reg | Value)
        if isinstance(entry, Reg) and isinstance(entry.name, str):
            return len(self.file.units(entry.name))
        return len(self.word_positions(name, entry.sub))

    def word_positions(self, name: int, sub: str | None) -> range:
        """Which words of a virtual register a subregister index picks."""
        whole = self.classes[name].registers[0]
        units = self.file.units(whole if sub is None else self.machine.subregister(whole, sub))
        first = units[0] - self.file.units(whole)[0]
        return range(first, first + len(units))

    def _append_copy(self, op: Instr, instruction: Instruction, copied: set[int]) -> None:
        """Neighbouring copies become one parallel copy, while none touches another's result."""
        pair = written, read = instruction.writes[0], instruction.reads[0]
        last, constants = self.problem.code[-1], self.problem.constants
        if (
            last.copies
            and written not in copied
            and read not in copied
            and read not in constants
            and last.reads[0] not in constants
        ):
            last.reads.append(read)
            last.writes.append(written)
            cast(list[Pair], last.copies).append(pair)
            self.ops[-1].append(op)
        else:
            copied.clear()
            instruction.copies = [pair]
            self._append(instruction, [op], [])
        copied.add(written)

    # Instructions

    def _decode(self, op: Instr) -> tuple[Instruction, Operands]:
        reads: list[int] = []
        writes: list[int] = []
        instruction = Instruction(reads, writes)
        operands: Operands = []
        values, results = iter(operands_of(op)), iter(op.results)
        names = self._names
        for position, entry in enumerate(op.form.data):
            if type(entry) is Value:
                value = next(results if entry.flags & DEF else values)
                touched = (names.get(value) or self._new_value(op, value),)
                operands.append((position, touched[0]))
            elif type(entry) is Reg:
                if type(entry.name) is str:
                    touched = [u for u in self.file.units(entry.name) if u in self.open_units]
                elif self.selects is None or self.selects(int(entry.name)):
                    name = names.get(int(entry.name))
                    touched = (name or self._new_name(op, int(entry.name), entry.class_name),)
                    operands.append((position, touched[0]))
                else:
                    continue
            else:
                if type(entry) is Clobbers:
                    instruction.clobbers = self._mask(entry.name)
                continue
            flags = entry.flags
            if flags & DEF:
                writes += touched
                if flags & EARLY_CLOBBER:
                    instruction.early = [*instruction.early, *touched]
            if not flags & (UNDEF | DEBUG_USE) and (entry.sub or not flags & DEF):
                reads += touched
        if len(writes) > 1:
            instruction.writes = writes = [*dict.fromkeys(writes)]
        if operands:
            self._add_constraints(op, instruction, operands)
        if self.machine.has_lanes:
            instruction.is_fence = self.machine.changes_lanes(op)
            self._add_words(op, instruction, operands)
        return instruction, operands

    def _add_words(self, op: Instr, instruction: Instruction, operands: Operands) -> None:
        """Name the words of tuples too, so that one which is dead can hold something else."""
        problem = self.problem
        for position, name in operands:
            entry = cast(Reg | Value, op.form.data[position])
            if type(entry) is Reg and entry.name not in self._used_in_parts:
                continue
            width = len(self.word_positions(name, None))
            if width == 1:
                continue
            if name not in problem.words:
                problem.words[name] = range(len(problem.choices), len(problem.choices) + width)
                problem.choices += [None] * width
            words = [problem.words[name][n] for n in self.word_positions(name, entry.sub)]
            if entry.flags & DEF:
                instruction.writes += words
                if entry.flags & EARLY_CLOBBER:
                    instruction.early = [*instruction.early, *words]
            elif not entry.flags & (UNDEF | DEBUG_USE):
                instruction.reads += words

    def _add_constraints(self, op: Instr, instruction: Instruction, operands: Operands) -> None:
        if op.form.has_ties or self.machine.ties(op):
            named = dict(operands)
            ties: list[tuple[int, int]] = []
            for use, definition in ties_of(op, self.machine).items():
                if use in named or definition in named:
                    if named.get(use) != named.get(definition) and not is_tie_met(
                        op, use, definition
                    ):
                        raise error_at(op, "a tied operand lives on: run mach-split-operands first")
                    if named[use] in instruction.reads:
                        ties.append((named[definition], named[use]))
            instruction.ties = ties
        if op.opcode.flow is Flow.EXIT:
            # The epilogue runs first, so an operand must not be in a register that it restores.
            instruction.early = instruction.writes = sorted(self.preserved - {*instruction.reads})
        elif len(operands) == len(instruction.writes) == 1 and not instruction.reads:
            cost = 0 if type(op) is mach.IMPLICIT_DEF else self.machine.rematerialization_cost(op)
            if cost is not None and operands[0][0] == 0 and not op.form.data[0].sub:  # pyright: ignore
                self.problem.constants[operands[0][1]] = cost
                self.definitions[operands[0][1]] = op

    def _keep_true_constants(self) -> None:
        """A constant has no other definition, and no parallel copy reads it."""
        constants = self.problem.constants
        written = Counter(name for each in self.problem.code for name in each.writes)
        for name in [name for name in constants if written[name] > 1]:
            del constants[name]
        for instruction in self.problem.code:
            if len(instruction.copies) > 1:
                for name in instruction.reads:
                    constants.pop(name, None)

    def _mask(self, convention: str) -> int:
        if convention not in self._masks:
            self._masks[convention] = mask_of(self.file.clobbered(convention))
        return self._masks[convention]

    def _new_value(self, op: Instr, value: SSAValue) -> int:
        kind = value.type
        return self._new_name(op, value, kind.data if type(kind) is RegClass else str(kind))

    def _new_name(self, op: Instr, key: SSAValue | int, class_name: str | None) -> int:
        register_class = self.file.class_named(class_name)
        if register_class is None:
            target = self.function.target.data
            raise error_at(op, f"register class `{class_name}` is not supported on {target}")
        choices = self._choices.get(register_class.name)
        if choices is None:
            choices = self._choices[register_class.name] = self._open_choices(register_class)
        name = self._names[key] = len(self.problem.choices)
        self.problem.choices.append(choices)
        self.classes[name] = register_class
        return name

    def _open_choices(self, register_class: RegisterClass) -> Choices:
        units = self.file.units
        members = self.file.members(register_class).items()
        first = tuple(unit for unit, name in members if self.open_units.issuperset(units(name)))  # pyright: ignore
        size = register_class.spill_size
        lost = self.file.half_saved if size > self.machine.word_size else frozenset[int]()
        return Choices(first, len(units(register_class.registers[0])), size, lost)


def _used_in_parts(function: FuncOp) -> set[int]:
    registers = (each for op in function.instructions() for each in op.form.registers)
    return {each.name for each in registers if each.sub and type(each.name) is int}


def ties_of(op: Instr, machine: mach.Machine) -> dict[int, int]:
    """From the position of each tied use to that of its definition."""
    ties = dict(machine.ties(op))
    for position, entry in enumerate(op.form.data):
        if (type(entry) is Reg or type(entry) is Value) and entry.tied is not None:
            ties[position] = entry.tied
    return ties


def is_tie_met(op: Instr, use: int, definition: int) -> bool:
    """Whether a result may overwrite an operand: one register, or a value made just for it."""
    read, written = op.field(use), op.field(definition)
    if isinstance(read, Reg) and isinstance(written, Reg):
        return read.name == written.name
    return (
        isinstance(read, OpResult)
        and isinstance(written, OpResult)
        and read.has_one_use()
        and read.op.parent is op.parent
    )
