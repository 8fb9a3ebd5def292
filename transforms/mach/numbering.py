"""Turns a machine function into the allocator's `Problem`, and keeps the way back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from collections.abc import Set as AbstractSet
from functools import lru_cache
from typing import Any, cast

from xdsl.ir import Attribute, Block, SSAValue

from ...analysis.cfg import CFG
from ...analysis.frequency import Frequencies
from ...analysis.lazy import lazy
from ...analysis.loops import Loop, loops_of
from ...analysis.machine_code import MachineCode
from ...analysis.registers import RegisterFile, mask_of, register_file
from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.interfaces import wants_small_code
from ...dialects.mach import (
    DEBUG_USE,
    DEF,
    EARLY_CLOBBER,
    UNDEF,
    Entry,
    Flow,
    Form,
    FuncOp,
    Instr,
    Reg,
    RegClass,
    RegisterClass,
    Value,
)
from ...ir import operands_of, parameters_of, type_of
from .allocator.problem import (
    STEP,
    Affinity,
    BasicBlock,
    Choices,
    Instruction,
    Problem,
    Region,
)
from .shrink_wrapping import blocks_after_calls
from .ties import is_tie_met, ties_of

Operands = list[tuple[int, int]]
"""The virtual registers among an instruction's fields, each as its position and its name."""

_IDLE = Instruction([], [])
"""A label, or any other instruction that names no register."""
_OPERAND, _RESULT, _EXIT = Value(), Value(DEF), Flow.EXIT
_UNREAD = UNDEF | DEBUG_USE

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
        self.open_units = frozenset(file.open_units(function) if open_units is None else open_units)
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
        self.code = MachineCode.read(function, cfg)
        self.nodes: list[BasicBlock] = []
        """By the numbers of the CFG."""
        self.definitions: dict[int, Instr] = {}
        """The op that makes each constant."""
        self._names: dict[SSAValue | int, int] = {}
        self._kinds: dict[str | None, tuple[RegisterClass, Choices]] = {}
        self._touched: dict[str, list[int]] = {}
        """The open units of each physical register that has been met."""
        self._copied: set[int] = set()
        """What the last run of copies writes."""
        self._has_lanes = self.machine.has_lanes
        self._used_in_parts = _used_in_parts(function) if self.machine.has_lanes else set[int]()
        self._number_blocks()
        self._keep_true_constants()

    def name_of(self, virtual_register: int) -> int | None:
        return self._names.get(virtual_register)

    @lazy
    def blocks(self) -> dict[Block, BasicBlock]:
        """In the order of their points."""
        pairs = zip(self.code.cfg.blocks, self.nodes, strict=True)
        return dict(sorted(pairs, key=lambda pair: pair[1].start))

    # Blocks

    def _number_blocks(self) -> None:
        code, problem = self.code, self.problem
        forest = loops_of(code.cfg)
        frequencies = Frequencies(forest)
        is_small = wants_small_code(self.function)
        # Leaving a frameless block would need a move on an edge.
        framed = None if self._has_lanes or is_small else blocks_after_calls(code)
        power = _FLATTENING if is_small else 1
        problem.saving_cost = self.machine.saving_size if is_small else self.machine.saving_cost
        regions: dict[Loop | None, Region] = {None: Region(None, 1.0)}
        for loop in forest:
            regions[loop] = Region(regions[loop.parent], frequencies.entries(loop) ** power)
        self.nodes = nodes = [
            BasicBlock(regions[loop], count**power)
            for loop, count in zip(forest.innermost, frequencies.counts, strict=True)
        ]
        for number in code.landing_pads:
            nodes[number].is_landing_pad = True
        for number in forest.nested_nodes():
            node, first = nodes[number], len(problem.code)
            if parameters_of(code.cfg.blocks[number]):
                cause = "a block has arguments: run mach-split-operands first"
                raise error_at(code.ops[number][0], cause)
            self._number_block(code.ops[number], node)
            node.start, node.end = first * STEP, len(problem.code) * STEP
            node.successors = [*map(nodes.__getitem__, code.cfg.succs[number])]
            node.has_frame = framed is None or number in framed
            regions[forest.innermost[number]].end = node.end
            problem.block_of += [node] * (len(problem.code) - first)
            problem.blocks.append(node)
        for loop in forest.inner_first():
            region, parent = regions[loop], regions[loop.parent]
            region.start, parent.end = nodes[loop.node].start, max(parent.end, region.end)

    def _number_block(self, ops: list[Instr], node: BasicBlock) -> None:
        code, all_ops, all_operands = self.problem.code, self.ops, self.operands
        code.append(_IDLE)
        all_ops.append([])
        all_operands.append([])
        if node.is_landing_pad:
            code[-1] = Instruction([], [])
            code[-1].clobbers = (1 << self.file.count) - 1
        for op in ops:
            form: Any = op.properties["form"]
            operands: Operands = []
            if form.is_virtual or form.registers or form.clobbers or self._has_lanes:
                instruction = self._decode(op, form, operands)
            else:
                instruction = _IDLE
            if type(op) is mach.COPY and self._is_plain_copy(op, instruction):
                if self._extends_copy(instruction):
                    all_ops[-1].append(op)
                    continue
                operands = []
            code.append(instruction)
            all_ops.append([op])
            all_operands.append(operands)

    # Copies

    def _is_plain_copy(self, op: Instr, instruction: Instruction) -> bool:
        """Whether both ends of a copy may as well be slots. If not, note that they attract."""
        choices = self.problem.choices
        if not self._has_lanes and len(instruction.reads) == len(instruction.writes) == 1:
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

    def _extends_copy(self, copy: Instruction) -> bool:
        """Neighbouring copies become one parallel copy, while none touches another's result."""
        (written,), (read,) = copy.writes, copy.reads
        last, constants, copied = self.problem.code[-1], self.problem.constants, self._copied
        extends = (
            bool(last.copies)
            and written not in copied
            and read not in copied
            and read not in constants
            and last.reads[0] not in constants
        )
        if extends:
            last.reads.append(read)
            last.writes.append(written)
            last.copies.append((written, read))  # pyright: ignore
            copied.add(written)
        else:
            copy.copies, self._copied = [(written, read)], {written}
        return extends

    # Instructions

    def _decode(self, op: Instr, form: Form, operands: Operands) -> Instruction:
        """It fills in `operands`."""
        reads: list[int] = []
        writes: list[int] = []
        instruction = Instruction(reads, writes)
        names = self._names
        if form.result_positions:
            for position, value in zip(form.result_positions, op.results):  # noqa: B905
                operands.append((position, name := names.get(value) or self._new_value(op, value)))
                if (entry := form.data[position]) is _RESULT:
                    writes.append(name)
                else:
                    _touch(instruction, cast(Value, entry), (name,))
        if form.operand_positions:
            for position, value in zip(form.operand_positions, operands_of(op)):  # noqa: B905
                operands.append((position, name := names.get(value) or self._new_value(op, value)))
                if (entry := form.data[position]) is _OPERAND:
                    reads.append(name)
                else:
                    _touch(instruction, cast(Value, entry), (name,))
        if form.registers:
            self._add_registers(op, form, instruction, operands)
        if form.clobbers:
            instruction.clobbers = _clobber_mask(self.file, form.clobbers.name)
        if len(writes) > 1:
            instruction.writes = [*dict.fromkeys(writes)]
        if operands and (form.has_ties or not reads or type(op) is not mach.COPY):
            self._add_constraints(op, form, instruction, operands)
        if self._has_lanes:
            instruction.is_fence = self.machine.changes_lanes(op)
            self._add_words(op, instruction, operands)
        return instruction

    def _add_registers(
        self, op: Instr, form: Form, instruction: Instruction, operands: Operands
    ) -> None:
        for position, entry in enumerate(form.data):
            if type(entry) is not Reg:
                continue
            if isinstance(key := entry.name, str):
                if (units := self._touched.get(key)) is None:
                    units = [unit for unit in self.file.units(key) if unit in self.open_units]
                    self._touched[key] = units
                _touch(instruction, entry, units)
            elif self.selects is None or self.selects(key):
                name = self._names.get(key) or self._new_name(op, key, entry.class_name)
                operands.append((position, name))
                _touch(instruction, entry, (name,))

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

    def _add_constraints(
        self, op: Instr, form: Form, instruction: Instruction, operands: Operands
    ) -> None:
        if form.has_ties or self.machine.ties(op):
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
        if op.opcode.flow is _EXIT:
            # The epilogue runs first, so an operand must not be in a register that it restores.
            instruction.early = instruction.writes = sorted(self.preserved - {*instruction.reads})
        elif not instruction.reads and len(operands) == len(instruction.writes) == 1:
            cost = 0 if type(op) is mach.IMPLICIT_DEF else self.machine.rematerialization_cost(op)
            if cost is not None and operands[0][0] == 0 and not form.data[0].sub:  # pyright: ignore
                self.problem.constants[operands[0][1]] = cost
                self.definitions[operands[0][1]] = op

    def _keep_true_constants(self) -> None:
        """A constant has no other definition, and no parallel copy reads it."""
        code, constants = self.problem.code, self.problem.constants
        if not constants:
            return
        written = Counter([name for each in code for name in each.writes if name in constants])
        copied = [name for each in code if len(each.copies) > 1 for name in each.reads]
        for name in (*copied, *(name for name, count in written.items() if count > 1)):
            constants.pop(name, None)

    def _new_value(self, op: Instr, value: SSAValue) -> int:
        return self._new_name(op, value, class_name_of(type_of(value)))

    def _new_name(self, op: Instr, key: SSAValue | int, class_name: str | None) -> int:
        name = self._names[key] = len(self.problem.choices)
        self.classes[name], choices = self._kinds.get(class_name) or self._new_kind(op, class_name)
        self.problem.choices.append(choices)
        return name

    def _new_kind(self, op: Instr, class_name: str | None) -> tuple[RegisterClass, Choices]:
        register_class = self.file.class_named(class_name)
        if register_class is None:
            target = self.function.target_name
            raise error_at(op, f"register class `{class_name}` is not supported on {target}")
        choices = _open_choices(self.file, register_class, self.open_units)
        return self._kinds.setdefault(class_name, (register_class, choices))


def _touch(instruction: Instruction, entry: Reg | Value, names: Sequence[int]) -> None:
    flags = entry.flags
    if flags & DEF:
        instruction.writes += names
        if flags & EARLY_CLOBBER:
            instruction.early = [*instruction.early, *names]
    if not flags & _UNREAD and (not flags & DEF or entry.sub):
        instruction.reads += names


def class_name_of(kind: Attribute) -> str:
    return kind.data if type(kind) is RegClass else str(kind)


@lru_cache(maxsize=256)
def _clobber_mask(file: RegisterFile, convention: str) -> int:
    return mask_of(file.clobbered(convention))


@lru_cache(maxsize=256)
def _open_choices(file: RegisterFile, kind: RegisterClass, open_units: frozenset[int]) -> Choices:
    members = file.members(kind).items()
    first = tuple(unit for unit, name in members if open_units.issuperset(file.units(name)))
    lost = file.half_saved if kind.spill_size > file.machine.word_size else frozenset[int]()
    return Choices(first, len(file.units(kind.registers[0])), kind.spill_size, lost)


def _used_in_parts(function: FuncOp) -> set[int]:
    registers = (each for op in function.instructions() for each in op.form.registers)
    return {each.name for each in registers if each.sub and type(each.name) is int}
