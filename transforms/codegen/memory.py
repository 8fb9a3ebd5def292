"""Selection of addresses, loads, stores and block copies, from a target's addressing modes."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, cast

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr, UnitAttr, VectorType, i8, i16, i32, i64
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue

from ...diagnostics import Error
from ...dialects import ext, mach
from ...dialects.ext.build import NSW, PTR, predicate_of
from ...dialects.ext.layout import alignment_of, gep_offset, size_of
from ...dialects.mach import FrameSlot, Slot, SlotKind, Symbol
from ...dialects.mach.calling import STACK_ALIGNMENT
from ...dialects.mach.machine import DYNAMIC_FRAME
from ...ir import operands_of, successors_of
from .control import Condition, ControlSelection, Destination
from .selection import When, selects, width, wrap

BYTES_16 = VectorType(i8, [16])
"""The type of a 128-bit move. `integer(0, BYTES_16)` is its zero."""
SYMBOL_REACH = 1 << 20
"""An offset below this can be left to the relocation of a symbol."""

_MOVE_TYPES: dict[int, Attribute] = {16: BYTES_16, 8: i64, 4: i32, 2: i16, 1: i8}
_LONGEST_UNROLLED = 16
_MOVES_IN_LOOP = 8
_LONGEST_CHAIN = 8
_VIEWS = (ext.GlobalFixOp, ext.NumP2CharPOp)
_LOADS = (llvm.LoadOp, ext.VolatileLoadOp)
_STORES = (llvm.StoreOp, ext.VolatileStoreOp)


class Index(NamedTuple):
    """A source integer, sign-extended, times `scale`."""

    value: SSAValue
    scale: int


@dataclass(frozen=True, slots=True)
class Address:
    """`base + indices + offset`. The target makes what it can of this an addressing mode."""

    base: SSAValue | Slot | Symbol
    """A register, a frame slot or a `near` symbol."""
    offset: int = 0
    indices: tuple[Index, ...] = ()
    """From the outermost dimension to the innermost."""

    def __add__(self, offset: int) -> Address:
        return Address(self.base, self.offset + offset, self.indices)


class MemorySelection(ControlSelection):
    stack_pointer: ClassVar[mach.Reg]
    widest_move: ClassVar[int] = 8
    """In bytes: 8, or 16 for a target that loads and stores `BYTES_16`."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._variables: dict[Operation, Slot] = {}
        self._only_addresses: dict[Operation, bool] = {}
        self._dynamic_base: Slot | None = None

    @abstractmethod
    def pointer(self, address: Address) -> SSAValue:
        """A register with this address."""

    @abstractmethod
    def far_symbol(self, name: str) -> SSAValue:
        """A register with the address of a symbol that may lie in a shared library."""

    @abstractmethod
    def load(
        self, kind: Attribute, address: Address, signed: bool = False, **options: Any
    ) -> SSAValue:
        """`signed` is how users would like a narrow integer extended; `options` go to `emit`."""

    @abstractmethod
    def store(
        self, kind: Attribute, value: SSAValue | int, address: Address, **options: Any
    ) -> None:
        """`value` is a source value, a register, or 0."""

    @abstractmethod
    def lower_stack(self, size: SSAValue) -> None:
        """Subtract a register, rounded up to the stack's alignment, from the stack pointer."""

    @abstractmethod
    def aligned(self, register: SSAValue, alignment: int) -> SSAValue:
        """A register with its low bits cleared."""

    def displaced(self, register: SSAValue, by: int) -> SSAValue:
        return self.pointer(Address(register, by))

    # Addresses.

    def address(self, pointer: SSAValue, own: Operation | None = None) -> Address:
        """A source pointer, with the arithmetic that is best done at the access. `own` is an op
        whose arithmetic must be."""
        offset, indices = 0, list[Index]()
        for _ in range(_LONGEST_CHAIN):
            op = pointer.op if type(pointer) is OpResult else None
            if op is not None and type(op) in _VIEWS:
                pointer = operands_of(op)[0]
            elif op is not None and type(op) is llvm.GEPOp:
                constant, more = self._offsets(op)
                if op is not own and not self._folds(op, constant, more, bool(indices)):
                    break
                pointer, offset, indices = operands_of(op)[0], offset + constant, more + indices
            else:
                break
        return Address(self._base(pointer), wrap(offset, 64), tuple(indices))

    def _base(self, pointer: SSAValue) -> SSAValue | Slot | Symbol:
        op = pointer.owner
        if type(op) is llvm.AddressOfOp:
            name = op.global_name.root_reference.data
            return Symbol(name) if self.is_near(name) else self.far_symbol(name)
        if type(op) is llvm.AllocaOp and op in self._variables:
            return self._variables[op]
        return self.reg(pointer)

    def is_near(self, name: str) -> bool:
        return name in self.unit.near

    def _offsets(self, op: Operation) -> tuple[int, list[Index]]:
        """What a `getelementptr` adds, with the arithmetic of its indices multiplied out."""
        offset, terms = gep_offset(op)
        indices: list[Index] = []
        for value, scale in terms:
            value, scale, addend = self._peel(value, scale)
            if (constant := self.constant(value)) is not None:
                addend += wrap(constant, width(value)) * scale
            elif wrap(scale, 64):
                indices.append(Index(value, wrap(scale, 64)))
            offset += addend
        return offset, indices

    def _peel(self, value: SSAValue, scale: int) -> tuple[SSAValue, int, int]:
        """`value * scale` as a simpler value, its scale, and a constant to add."""
        addend = 0
        for _ in range(_LONGEST_CHAIN):
            op = self.nearby(value)
            kind = type(op)
            if op is None or kind not in (llvm.SExtOp, llvm.AddOp, llvm.ShlOp, llvm.MulOp):
                break
            if kind is not llvm.SExtOp:
                constant = self.constant(operands_of(op)[1])
                if constant is None or not _is_exact(op) or not value.has_one_use():
                    break
                if kind is llvm.AddOp:
                    addend += constant * scale
                else:
                    scale *= constant if kind is llvm.MulOp else 1 << constant % 64
            value = operands_of(op)[0]
        return value, scale, addend

    def _folds(self, op: Operation, constant: int, indices: list[Index], has_index: bool) -> bool:
        result = op.results[0]
        if not indices:
            is_induction = any(successors_of(use.operation) for use in result.uses)
            return not is_induction and (abs(constant) < 2048 or self.nearby(result) is not None)
        if has_index or self.nearby(result) is None:
            return False
        if op not in self._only_addresses:
            self._only_addresses[op] = all(_is_address_use(*use) for use in _uses(result))
        return self._only_addresses[op]

    @selects(llvm.GEPOp)
    def select_element_address(self, op: Operation) -> SSAValue:
        return self.pointer(self.address(op.results[0], op))

    @selects(llvm.AddressOfOp, when=When.AT_EACH_USE)
    def select_symbol_address(self, op: Operation) -> SSAValue:
        return self.pointer(Address(self._base(op.results[0])))

    # The frame.

    @selects(llvm.AllocaOp)
    def select_variable(self, op: llvm.AllocaOp) -> SSAValue | None:
        size = size_of(op.elem_type)
        stated = 1 if op.alignment is None else op.alignment.value.data
        alignment = max(stated, alignment_of(op.elem_type))
        slack = max(alignment - STACK_ALIGNMENT, 0)
        count = self.constant(op.size)
        if count is not None and op.parent is self.cfg.entry:
            size *= wrap(count, width(op.size), signed=False)
            slot_alignment = min(max(alignment, _natural_alignment(size)), STACK_ALIGNMENT)
            slot = self.new_slot(FrameSlot(size + slack, slot_alignment))
            if not slack:
                self._variables[op] = slot
                self.make_at_each_use(op.res, lambda: self.pointer(Address(slot)))
                return None
        else:
            count = Index(self.extended(op.size, signed=False), size)
            self.lower_stack(self.pointer(Address(self.integer(slack), 0, (count,))))
            slot = self._dynamic_slot()
        with self.unshared():
            start = self.pointer(Address(slot))
        # Made again after the stack pointer has moved, it would be another address.
        cast(mach.Instr, start.owner).set_words("flags", [mach.VOLATILE])
        return self.aligned(self.displaced(start, slack), alignment) if slack else start

    def _dynamic_slot(self) -> Slot:
        """The lowest address above the arguments of calls."""
        if self._dynamic_base is None:
            self.attributes[DYNAMIC_FRAME] = UnitAttr()
            self._dynamic_base = self.new_slot(FrameSlot(0, STACK_ALIGNMENT, SlotKind.OUTGOING))
        return self._dynamic_base

    @selects(llvm.StackSaveOp)
    def select_stack_save(self, op: Operation) -> SSAValue:
        self._dynamic_slot()
        return self.emit(mach.COPY, self.class_of(PTR), self.stack_pointer)

    @selects(llvm.StackRestoreOp)
    def select_stack_restore(self, op: Operation) -> None:
        self._dynamic_slot()
        self.add(mach.COPY, self.stack_pointer, operands_of(op)[0], flags=[mach.VOLATILE])

    # Accesses.

    @selects(*_LOADS)
    def select_load(self, op: Operation) -> SSAValue | None:
        result = op.results[0]
        self.class_of(result.type)
        if type(op) is llvm.LoadOp and result.first_use is None:
            return None
        signed = width(result) < 64 and _wants_sign(result)
        return self.load(
            result.type, self.address(operands_of(op)[0]), signed, **_access_options(op)
        )

    @selects(*_STORES)
    def select_store(self, op: Operation) -> None:
        value, pointer = operands_of(op)
        self.class_of(value.type)
        self.store(value.type, value, self.address(pointer), **_access_options(op))

    @selects(ext.BarrierOp)
    def select_barrier(self, op: Operation) -> None:
        """Nothing, unless the target has passes that move memory accesses."""

    @selects(ext.MemCpyOp)
    def select_copy(self, op: ext.MemCpyOp) -> None:
        self.copy_bytes(self.address(op.destination), self.address(op.source), op.byte_count)

    @selects(ext.MemClearOp)
    def select_clear(self, op: ext.MemClearOp) -> None:
        self.copy_bytes(self.address(op.destination), None, op.byte_count)

    def copy_bytes(self, destination: Address, source: Address | None, size: int) -> None:
        """Copy from `source`, or without one clear, with the widest moves that the CPU has."""
        addresses = [destination] if source is None else [destination, source]
        if size > _LONGEST_UNROLLED * self.widest_move:
            stride = _MOVES_IN_LOOP * self.widest_move
            addresses = self._copy_in_loop(addresses, size - size % stride, stride)
            size %= stride
        elif size > self.widest_move:
            addresses = [self._simplified(address) for address in addresses]
        self._move(addresses, size, self._zero(addresses, size))

    def _simplified(self, address: Address) -> Address:
        """An address to which small offsets can be added for free."""
        if address.indices or type(address.base) is Symbol or abs(address.offset) > 1024:
            return Address(self.pointer(address))
        return address

    def _zero(self, addresses: Sequence[Address], size: int) -> SSAValue | int:
        is_wide_clear = len(addresses) == 1 and min(size, self.widest_move) == 16
        return self.integer(0, BYTES_16) if is_wide_clear else 0

    def _copy_in_loop(self, addresses: Sequence[Address], size: int, stride: int) -> list[Address]:
        """Move `size` bytes, `stride` at a time, and give the addresses that follow them."""
        starts = [self.pointer(address) for address in addresses]
        end, zero = self.pointer(addresses[0] + size), self._zero(addresses, size)
        loop, done = Block(arg_types=[start.type for start in starts]), Block()
        self.jump(Destination(loop, starts))
        self.enter(loop)
        self._move([Address(each) for each in loop.args], stride, zero)
        following = [self.displaced(each, stride) for each in loop.args]
        again = Destination(loop, following, size // stride - 1)
        self.branch(Condition("ne", following[0], end), again, Destination(done, weight=1))
        self.enter(done)
        return [Address(each) for each in following]

    def _move(self, addresses: Sequence[Address], size: int, zero: SSAValue | int) -> None:
        for offset, length in _pieces(size, self.widest_move):
            kind = _MOVE_TYPES[length]
            if len(addresses) == 2:
                value = self.load(kind, addresses[1] + offset)
            else:
                value = zero if length == 16 else 0
            self.store(kind, value, addresses[0] + offset)


def _pieces(size: int, widest: int) -> Iterator[tuple[int, int]]:
    """The offset and length of each move."""
    offset = 0
    while offset < size:
        length = min(widest, 1 << (size - offset).bit_length() - 1)
        yield offset, length
        offset += length


def _natural_alignment(size: int) -> int:
    """Enough for the widest moves that would fill `size` bytes."""
    return 1 << max(size.bit_length() - 1, 0)


def _is_exact(op: Operation) -> bool:
    """Whether sign extension can be done before this arithmetic rather than after."""
    flags = op.properties.get("overflowFlags")
    return width(op.results[0]) == 64 or (type(flags) is IntegerAttr and flags.value.data & NSW > 0)


def _uses(value: SSAValue) -> Iterator[tuple[Operation, int]]:
    return ((use.operation, use.index) for use in value.uses)


def _is_address_use(op: Operation, index: int) -> bool:
    if type(op) is llvm.GEPOp:
        return len(operands_of(op)) == 1
    return type(op) in _LOADS or (type(op) in _STORES and index == 1)


def _wants_sign(value: SSAValue) -> bool:
    """Whether a narrow integer is more often sign-extended than zero-extended."""
    balance = 0
    for op, _ in _uses(value):
        kind = type(op)
        if kind is llvm.ICmpOp:
            balance += width(value) < 32 and predicate_of(op)[0] == "s"
        else:
            balance += (kind is llvm.SExtOp or kind is llvm.GEPOp) - (kind is llvm.ZExtOp)
    return balance > 0


def _access_options(op: Operation) -> dict[str, Any]:
    ordering = op.properties.get("ordering")
    if type(ordering) is IntegerAttr and ordering.value.data:
        raise Error(f"an atomic {op.name} is not supported")
    is_plain = type(op) in (llvm.LoadOp, llvm.StoreOp) and "volatile_" not in op.properties
    return {} if is_plain else {"flags": [mach.VOLATILE]}
