"""A JET frame, and the model of the operand stack while a block is compiled.

    rsp ->  outgoing arguments
            operand stack      eight bytes a slot
            locals             and then the locked object, if the method is synchronized
            stack mask         written before each call; its highest bit bounds the depth
            local mask         set on each store to a local that holds different kinds

A value on the model stack is a constant, a local that has not been read yet, a register, or in
its own slot. Between blocks all are in their slots, and across a call none is in a register. In
some loops, a local is read from the register that `pinning` has given it.
"""

from dataclasses import dataclass
from enum import Enum, auto

from ...frontends.java.flow import NOTHING, Flow, slots_of
from ...frontends.java.opcodes import Family
from ...runtime.java.tables import SlotMask
from ..convention import stack_slots
from .assembler import (
    R10,
    R11,
    R12,
    R13,
    R14,
    RBP,
    RBX,
    RSP,
    SCALAR,
    Alu,
    Assembler,
    Memory,
    Op,
    Operand,
    fits_immediate,
)
from .pinning import GENERAL_PINS, Pin, Pins

_GENERAL = (R14, R13, R12, R10, RBP, RBX)
_BESIDE_PINS = tuple(register for register in _GENERAL if register not in GENERAL_PINS)
_VECTOR = tuple(range(8, 16))
"""No argument travels in these, so loading a call's arguments cannot overwrite one."""


class Place(Enum):
    CONSTANT = auto()
    MEMORY = auto()
    REGISTER = auto()


CONSTANT, MEMORY, REGISTER = Place


@dataclass(slots=True)
class Value:
    kind: str
    place: Place
    number: int
    """The constant's bits, the offset in the frame, or the register."""
    non_null: bool = False

    @property
    def is_float(self) -> bool:
        return self.kind in "FD"

    @property
    def wide(self) -> bool:
        return self.kind in "JLD"

    @property
    def is_immediate(self) -> bool:
        return self.place is CONSTANT and fits_immediate(self.number)


_UPPER_HALF = Value(NOTHING, CONSTANT, 0)


def _signed(word: int) -> int:
    return (word + 2**31) % 2**32 - 2**31


class Frame:
    def __init__(self, flow: Flow, assembler: Assembler) -> None:
        method = flow.method
        self._asm = assembler
        self.lock_local = flow.code.max_locals
        parameters = slots_of(method.parameter_kinds)
        self.references = {local for local, kind in enumerate(parameters) if kind == "L"}
        """The locals that ever hold one."""
        numbers = {local for local, kind in enumerate(parameters) if kind not in ("L", NOTHING)}
        outgoing = 0
        for block in flow.blocks:
            for instruction in block.instructions:
                if instruction.opcode.family is Family.STORE:
                    stored = self.references if instruction.pops == "L" else numbers
                    stored.add(instruction.operand)
                elif len(instruction.pops) > 6:
                    outgoing = max(outgoing, stack_slots(instruction.pops))
        if method.is_synchronized:
            self.references.add(self.lock_local)
        self._mixed = self.references & numbers
        self.keeps_this = not method.is_static and not any(
            b.written_locals & 1 for b in flow.blocks
        )

        depth, local_count = max(flow.code.max_stack, 1), self.lock_local + 1
        self._stack_base = 8 * outgoing
        self._local_base = self._stack_base + 8 * depth
        self._stack_mask = SlotMask(self._local_base + 8 * local_count, self._stack_base, depth)
        end = self._stack_mask.mask + 4 * -(-depth // 32)
        self.local_mask = SlotMask(end, self._local_base, local_count)
        end += 4 * -(-local_count // 32)
        self.size = end + (8 - end) % 16
        self.masks = (self._stack_mask, self.local_mask)

        self.stack: list[Value] = []
        self._free: dict[bool, list[int]] = {}
        self.start_block("")

    def slot(self, depth: int) -> Memory:
        return Memory(RSP, self._stack_base + 8 * depth)

    def local(self, index: int) -> Memory:
        return Memory(RSP, self._local_base + 8 * index)

    def start_block(self, kinds: str, pins: Pins = ()) -> None:
        self.pins = pins
        self._pinned: dict[int, Pin] = {self.local(pin.local).displacement: pin for pin in pins}
        self._checked: set[int] = {self._local_base} if self.keeps_this else set()
        """The offsets of the locals that are known not to be null."""
        self._free = {False: [*(_BESIDE_PINS if pins else _GENERAL)], True: [*_VECTOR]}
        self.stack = [
            _UPPER_HALF if kind == NOTHING else Value(kind, MEMORY, self._stack_base + 8 * depth)
            for depth, kind in enumerate(kinds)
        ]

    # The masks

    def _write_mask(self, mask: SlotMask, bits: int) -> None:
        for first in range(0, mask.count, 32):
            self._asm.immediate(Memory(RSP, mask.mask + first // 8), _signed(bits >> first))

    def start_locals(self, parameters: str) -> None:
        """Set the local mask, given the kinds of the slots that the prologue has filled."""
        bits = 0
        for local in sorted(self.references):
            kind = parameters[local : local + 1]
            if kind in ("", NOTHING):
                self._asm.immediate(self.local(local), 0, wide=True)
            bits |= (kind in ("", NOTHING, "L")) << local
        self._write_mask(self.local_mask, bits)

    def stack_mask(self) -> int:
        """A bit for each slot of the stack that holds a reference. None may be in a register."""
        return sum(
            1 << depth
            for depth, value in enumerate(self.stack)
            if value.kind == "L" and value.place is MEMORY and value.number < self._local_base
        )

    def write_stack_mask(self, bits: int) -> None:
        self._write_mask(self._stack_mask, bits)

    # Registers

    def allocate(self, is_float: bool = False) -> int:
        free = self._free[is_float]
        if not free:
            held = (v.place is REGISTER and v.is_float == is_float for v in self.stack)
            self._spill(next(depth for depth, holds in enumerate(held) if holds))
        return free.pop()

    def release(self, *values: Value) -> None:
        """Give back the registers of values that have been popped and used."""
        for value in values:
            if value.place is REGISTER:
                self._free[value.is_float].append(value.number)

    def load(self, register: int, value: Value) -> None:
        """Copy a value to a register of its class. Keeps the flags, but not r11."""
        asm = self._asm
        if not value.is_float:
            if value.place is CONSTANT:
                asm.immediate(register, value.number, value.wide)
            else:
                asm.op(Op.LOAD, register, self.operand(value), value.wide)
        elif value.place is CONSTANT:
            asm.immediate(R11, value.number, wide=True)
            asm.op(Op.MOVQ_TO_VECTOR, register, R11, wide=True)
        elif isinstance(source := self.operand(value), int):
            asm.op(Op.MOVAPS, register, source)
        else:
            asm.op(SCALAR[value.kind] | Op.LOAD_FLOAT, register, source)

    def store(self, target: Memory, value: Value) -> None:
        """Copy a value to memory of its kind's size. Keeps the flags, but not r11."""
        asm = self._asm
        if value.place is MEMORY and (pin := self._pinned.get(value.number)):
            value = Value(value.kind, REGISTER, pin.register)
        if value.place is REGISTER and value.is_float:
            asm.op(SCALAR[value.kind] | Op.STORE_FLOAT, value.number, target)
        elif value.place is REGISTER:
            asm.op(Op.STORE, value.number, target, value.wide)
        elif value.is_immediate:
            asm.immediate(target, value.number, value.wide)
        else:
            self.load(R11, Value("J" if value.wide else "I", value.place, value.number))
            asm.op(Op.STORE, R11, target, value.wide)

    def in_register(self, value: Value) -> int:
        """Move a value to a register of its own, if it is not in one."""
        if value.place is not REGISTER:
            register = self.allocate(value.is_float)
            self.load(register, value)
            value.place, value.number = REGISTER, register
        return value.number

    def operand(self, value: Value) -> Operand:
        if value.place is not MEMORY:
            return self.in_register(value)
        pin = self._pinned.get(value.number)
        return pin.register if pin else Memory(RSP, value.number)

    def readable(self, value: Value) -> int:
        """A register with the value, which must not be changed."""
        pin = self._pinned.get(value.number) if value.place is MEMORY else None
        return pin.register if pin else self.in_register(value)

    def fill(self, pins: Pins) -> None:
        """Load these locals from the frame. Keeps the flags."""
        for pin in pins:
            is_float = pin.kind in "FD"
            opcode = SCALAR[pin.kind] | Op.LOAD_FLOAT if is_float else Op.LOAD
            self._asm.op(opcode, pin.register, self.local(pin.local), pin.kind in "JL")

    def _spill(self, depth: int) -> None:
        value, slot = self.stack[depth], self.slot(depth)
        self.store(slot, value)
        self.release(value)
        value.place, value.number = MEMORY, slot.displacement

    def spill_registers(self) -> None:
        for depth, value in enumerate(self.stack):
            if value.place is REGISTER:
                self._spill(depth)

    def spill_all(self) -> None:
        for depth, value in enumerate(self.stack):
            in_slot = value.place is MEMORY and value.number < self._local_base
            if not in_slot and value is not _UPPER_HALF:
                self._spill(depth)

    # The stack

    def push(self, value: Value) -> None:
        """A value in a slot of the stack must go back to the same depth."""
        self.stack.append(value)
        if value.kind in "JD":
            self.stack.append(_UPPER_HALF)

    def push_register(self, kind: str, register: int, non_null: bool = False) -> None:
        self.push(Value(kind, REGISTER, register, non_null))

    def push_copy(self, kind: str, source: int, non_null: bool = False) -> None:
        """Push what a register outside the model holds."""
        register = self.allocate(kind in "FD")
        self.load(register, Value(kind, REGISTER, source))
        self.push_register(kind, register, non_null)

    def push_constant(self, kind: str, bits: int) -> None:
        bits = _signed(bits) if kind == "F" else bits
        self.push(Value(kind, CONSTANT, bits, non_null=bits != 0))

    def push_local(self, kind: str, local: int) -> None:
        offset = self._local_base + 8 * local
        self.push(Value(kind, MEMORY, offset, offset in self._checked))

    def needs_null_check(self, value: Value) -> bool:
        """If so, the caller makes one, which covers a local for the rest of the block."""
        if value.place is MEMORY and value.number >= self._local_base and not value.non_null:
            is_new = value.number not in self._checked
            self._checked.add(value.number)
            return is_new
        return not value.non_null

    def pop(self) -> Value:
        value = self.stack.pop()
        return self.stack.pop() if value is _UPPER_HALF else value

    def pop_many(self, count: int) -> list[Value]:
        """The deepest comes first."""
        return [self.pop() for _ in range(count)][::-1]

    def shuffle(self, count: int, order: tuple[int, ...]) -> None:
        taken = self.stack[-count:]
        del self.stack[-count:]
        for value in taken if order else ():
            if value.place is MEMORY and value.number < self._local_base:
                self.in_register(value)
        results: list[Value] = []
        for position, index in enumerate(order):
            value = taken[index]
            if index in order[:position] and value is not _UPPER_HALF:
                original, value = (
                    value,
                    Value(value.kind, value.place, value.number, value.non_null),
                )
                if value.place is REGISTER:
                    value.number = self.allocate(value.is_float)
                    self.load(value.number, original)
            results.append(value)
        self.stack += results
        if not order:
            self.release(*taken)

    # The locals

    def _before_writing(self, local: int) -> Memory:
        """Read a local for the values on the stack that still stand for it."""
        target = self.local(local)
        for depth, value in enumerate(self.stack):
            if value.place is MEMORY and value.number == target.displacement:
                self._spill(depth)
        return target

    def store_local(self, local: int, value: Value) -> None:
        home = self._before_writing(local)
        if pin := self._pinned.get(home.displacement):
            self.load(pin.register, value)
        self.store(home, Value(value.kind, REGISTER, pin.register) if pin else value)
        self.note_kind(local, value.kind)
        (self._checked.add if value.non_null else self._checked.discard)(home.displacement)

    def increment(self, local: int, step: int) -> None:
        home = self._before_writing(local)
        pin = self._pinned.get(home.displacement)
        self._asm.alu_immediate(Alu.ADD, pin.register if pin else home, step)
        if pin:
            self._asm.op(Op.STORE, pin.register, home)

    def note_kind(self, local: int, kind: str) -> None:
        """Tell the collector what has been stored."""
        if local in self._mixed:
            byte, bit = Memory(RSP, self.local_mask.mask + local // 8), 1 << local % 8
            operation, bits = (Alu.OR, bit) if kind == "L" else (Alu.AND, ~bit)
            self._asm.byte_immediate(operation, byte, bits)

    def clear_references(self, kept: int, below: int = 0) -> None:
        """Let go of all but the `kept` locals, in a frame that starts so far above `rsp`."""
        for local in sorted(self.references - {self.lock_local}):
            if not kept >> local & 1:
                home = Memory(RSP, self.local(local).displacement + below)
                self._asm.immediate(home, 0, wide=True)
