"""A finished function as real instructions, labels and constants.

Here an op becomes what the CPU runs: a jump to the next block vanishes, a float's equality takes
two branches, and the slow side of a check goes out of line.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple, cast

from xdsl.ir import Block, Operation

from ...analysis.frequency import Frequencies
from ...analysis.kept import cfg_of
from ...analysis.loops import Loop
from ...diagnostics.ir import error_at
from ...dialects import lir, mach
from ...dialects.interfaces import wants_small_code
from ...dialects.lir import VIEWS, WIDE_SSE, X86Instr
from ...dialects.lir.opcode import Operand as Column
from ...dialects.lir.sites import NULL_CHECK, POSITION
from ...dialects.mach import Entry, Field, Flow, Form, Instr, Reg, Symbol, once_per_form
from ...ir import blocks_of, operands_of, ops_of, successors_of
from ..jump_tables import address_tables, table_targets

_RAREST_ALIGNED = 1 / 4
_FEWEST_ITERATIONS = 3


class Label(NamedTuple):
    number: int


class Register(NamedTuple):
    """By the name of the part that is used. An SSE register has 128 or 256 bits."""

    name: str
    bits: int


class Address(NamedTuple):
    """With no register, a symbol or a label is addressed relative to `rip`."""

    bits: int
    base: str | None = None
    index_register: str | None = None
    scale: int = 1
    displacement: int | Symbol | Label = 0
    segment: str | None = None

    @property
    def is_relative(self) -> bool:
        return not (self.base or self.index_register or isinstance(self.displacement, int))


class Destination(NamedTuple):
    """Of a direct jump or call."""

    place: Label | Symbol


Operand = Register | Address | Destination | int | Symbol


class Instruction(NamedTuple):
    """With the mnemonic and the order of operands of Intel's manual."""

    mnemonic: str
    operands: tuple[Operand, ...] = ()
    locked: bool = False


@dataclass(frozen=True, slots=True)
class LoopStart:
    """What follows is the top of a loop, and is best aligned."""


@dataclass(frozen=True, slots=True)
class Text:
    """Inline assembly, which only an assembler can encode."""

    op: Instr


class Site(NamedTuple):
    """Where a call returns to, or where an access that stands for a null check starts."""

    label: Label
    op: Instr
    is_access: bool = False
    handler: Label | None = None


@cache
def _general(name: str, bits: int = 64) -> Register:
    return Register(VIEWS[bits][name], bits)


def _name(entry: Entry | Field) -> str | None:
    return str(entry.name) if type(entry) is Reg else None


def _operand(column: Column, entries: tuple[Entry, ...]) -> Operand:
    kind, bits = column.kind, column.bits
    if kind == "cl":
        return _general("rcx", 8)
    if kind == "fs0":
        return Address(64, segment="fs")
    if kind == "m":
        base, index, scale, displacement = entries[column.position : column.position + 4]
        scale = 1 if index is None else cast(int, scale)
        return Address(bits, _name(base), _name(index), scale, cast(int, displacement))
    entry = entries[column.position]
    if type(entry) is not Reg:
        return cast(int | Symbol, entry)
    name = str(entry.name)
    if kind == "y":
        return Register(f"y{name[1:]}", 256)
    return Register(WIDE_SSE.get(name, name), 128) if kind == "x" else _general(name, bits or 32)


@once_per_form
def _plain(op: X86Instr) -> Instruction | None:
    """The one instruction of an op, or None if a register or a slot is still to be assigned."""
    opcode, entries = op.opcode, op.form.data
    if opcode.is_pseudo or not _is_assigned(op.form):
        return None
    suffix = "" if opcode.condition is None else entries[opcode.condition]
    operands = [_operand(column, entries) for column in opcode.operands if column.kind != "cc"]
    return Instruction(f"{opcode.mnemonic}{suffix}", tuple(operands), opcode.locked)


@once_per_form
def _whole(op: Instr) -> Instruction | None:
    """The one instruction that says all of an op, if it has no attributes. Most ops have one."""
    if isinstance(op, X86Instr):
        is_whole = _is_itself(type(op)) and op.opcode.flow not in _GOING_ON and _is_two_address(op)
        return _plain(op) if is_whole else None
    return _transfer(op) if type(op) is mach.CALL and _is_assigned(op.form) else None


def _transfer(op: Instr) -> Instruction:
    callee = op.callee
    target = Destination(callee) if type(callee) is Symbol else _general(_name(callee) or "")
    return Instruction(_TRANSFERS[type(op)], (target,))


@lru_cache(maxsize=1 << 14)
def _jump_to(mnemonic: str, label: Label) -> Instruction:
    return Instruction(mnemonic, (Destination(label),))


@cache
def _is_itself(kind: type[X86Instr]) -> bool:
    """Whether such an op is one instruction, which names no label and no constant."""
    leaving = (lir.JCC, lir.JUMP_TABLE, lir.LEAVE_IF, lir.CALL_IF, lir.TRAP_IF, lir.TRAP_IF_MEMORY)
    if kind is lir.JUMP_THROUGH:
        return False
    return kind not in leaving and not any(each.kind == "k" for each in kind.opcode.operands[-1:])


def _is_assigned(form: Form) -> bool:
    if form.operand_positions or form.result_positions or mach.Slot in map(type, form.data):
        return False
    return not any(register.is_virtual for register in form.registers)


def _is_two_address(op: Instr) -> bool:
    entries = op.form.data
    for use, definition in op.opcode.ties.items():
        if _name(entries[use]) != _name(entries[definition]):
            return False
    return True


def _loop_tops(function: mach.FuncOp) -> set[Block]:
    """The first block, in layout order, of each loop that repays the padding before it.

    Those are the innermost that go round several times. A slow path that jumps back makes no loop.
    """
    if wants_small_code(function) or not (cfg := cfg_of(function.body)).has_cycle:
        return set()
    frequencies, tops = Frequencies(cfg), dict[Loop, Block]()
    for block in blocks_of(function.body):
        if (loop := frequencies.forest.loop_of(block)) is not None and not loop.children:
            tops.setdefault(loop, block)
    return {
        top
        for loop, top in tops.items()
        if not loop.irreducible
        and frequencies.blocks[top] >= _RAREST_ALIGNED
        and frequencies.iterations(loop) >= _FEWEST_ITERATIONS
    }


Line = Instruction | Label | LoopStart | Text


class Listing:
    def __init__(self, function: mach.FuncOp) -> None:
        self.code: list[Line] = []
        self.constants: dict[tuple[int, int], Label] = {}
        """By width and bits."""
        self.tables: dict[Label, list[Label]] = {}
        """Each entry is 32 bits: the distance from the table to its label."""
        self.sites: list[Site] = []
        """In the order of the code."""
        self.starts: dict[Operation, int] = {}
        """Where in `code` each op begins."""
        blocks = blocks_of(function.body)
        self._labels = {block: Label(number) for number, block in enumerate(blocks, 1)}
        self._label_count = len(blocks)
        self.address_tables = {
            table: [self._labels[block] for block in targets]
            for table, targets in address_tables(function).items()
        }
        """Each entry is a label's address, in 64 bits."""
        self._slow_paths: list[tuple[Label, X86Instr, Label | None]] = []
        self.start, self.end = self._new_label(), self._new_label()

        code, tops = self.code, _loop_tops(function)
        code.append(self.start)
        for block, label in self._labels.items():
            if tops and block in tops:
                code.append(LoopStart())
            code.append(label)
            for op in ops_of(block):
                if not isinstance(op, Instr):
                    raise error_at(op, f"{op.name} is not an instruction of x86-64")
                self.starts[op] = len(code)
                if (instruction := _whole(op)) is not None and not op.attributes:
                    code.append(instruction)
                else:
                    self._translate(op, block.next_block)
        for entry, op, resume in self._slow_paths:
            self._slow_path(entry, op, resume)
        self.code.append(self.end)

    def _new_label(self) -> Label:
        self._label_count += 1
        return Label(self._label_count)

    def _here(self) -> Label:
        self.code.append(label := self._new_label())
        return label

    def _add(self, mnemonic: str, *operands: Operand) -> None:
        self.code.append(Instruction(mnemonic, operands))

    def _jump(self, mnemonic: str, target: Block) -> None:
        self.code.append(_jump_to(mnemonic, self._labels[target]))

    def _translate(self, op: Instr, following: Block | None) -> None:
        flow = op.opcode.flow
        if isinstance(op, X86Instr):
            self._translate_own(op)
        elif type(op) in _TRANSFERS and _is_assigned(op.form):
            self.code.append(_transfer(op))
            if POSITION in op.attributes:
                handler = self._labels[op.successors[1]] if type(op) is mach.INVOKE else None
                self.sites.append(Site(self._here(), op, handler=handler))
        elif type(op) is mach.ASM and _is_assigned(op.form):
            self.code.append(Text(op))
        elif type(op) in _EXITS:
            self._add(_EXITS[type(op)])
        elif type(op) is not mach.JUMP or operands_of(op):
            raise error_at(op, f"{op.name} is not a finished instruction of x86-64")
        if flow in _GOING_ON:
            rest = successors_of(op)[1 if flow is Flow.BRANCH else 0]
            if rest is not following:
                self._jump("jmp", rest)

    def _translate_own(self, op: X86Instr) -> None:
        instruction, kind = _plain(op), type(op)
        if instruction is None or operands_of(op):
            raise error_at(op, f"{op.name} is not a finished instruction of x86-64")
        if op.opcode.ties and not _is_two_address(op):
            raise error_at(op, f"{op.name} overwrites its first source, and so must define it")
        if NULL_CHECK in op.attributes:
            self.sites.append(Site(self._here(), op, is_access=True))
        if _is_itself(kind):
            self.code.append(instruction)
        elif kind is lir.JCC:
            self._branch(op)
        elif kind is lir.JUMP_TABLE:
            self._jump_table(op)
        elif kind is lir.JUMP_THROUGH:
            self._add("jmp", instruction.operands[0])
        elif kind is lir.LEAVE_IF:
            self._add(instruction.mnemonic, Destination(cast(Symbol, op.callee)))
        elif kind in (lir.CALL_IF, lir.TRAP_IF, lir.TRAP_IF_MEMORY):
            self._add(instruction.mnemonic, Destination(entry := self._new_label()))
            self._slow_paths.append((entry, op, self._here() if kind is lir.CALL_IF else None))
        else:
            last = op.opcode.operands[-1]
            key = (last.bits, cast(int, op.form.data[last.position]))
            label = self.constants.get(key) or self.constants.setdefault(key, self._new_label())
            self._add(
                instruction.mnemonic,
                instruction.operands[0],
                Address(last.bits, displacement=label),
            )

    def _branch(self, op: Instr) -> None:
        condition, (then, otherwise) = op.condition, successors_of(op)
        if condition == "e_and_np":
            self._jump("jne", otherwise)
            self._jump("jnp", then)
        elif condition == "ne_or_p":
            self._jump("jne", then)
            self._jump("jp", then)
        else:
            self._jump(f"j{condition}", then)

    def _jump_table(self, op: Instr) -> None:
        table = self._new_label()
        self.tables[table] = [self._labels[block] for block in table_targets(op)]
        self._add("lea", _general("r11"), Address(0, displacement=table))
        self._add("movsxd", _general("r10"), Address(32, "r11", "r10", 4))
        self._add("add", _general("r10"), _general("r11"))
        self._add("jmp", _general("r10"))

    def _slow_path(self, entry: Label, op: X86Instr, resume: Label | None) -> None:
        self.code.append(entry)
        instruction = _plain(op)
        assert instruction is not None
        routine, *arguments = instruction.operands
        if arguments:
            self._pass_two(*arguments)
        self._add("call", Destination(cast(Symbol, routine)))
        self.sites.append(Site(self._here(), op))
        if resume is None:
            self._add("ud2")
        else:
            self._add("jmp", Destination(resume))

    def _pass_two(self, first: Operand, second: Operand) -> None:
        edi, esi = _general("rdi", 32), _general("rsi", 32)
        crossed = first == esi
        for register, source in [(edi, second)] if crossed else [(esi, second), (edi, first)]:
            if register != source:
                self._add("mov", register, source)
        if crossed:
            self._add("xchg", edi, esi)


_TRANSFERS = {mach.CALL: "call", mach.INVOKE: "call", mach.TAIL_CALL: "jmp"}
_GOING_ON = (Flow.JUMP, Flow.BRANCH, Flow.INVOKE)
_EXITS = {mach.RETURN: "ret", mach.UNREACHABLE: "ud2"}
