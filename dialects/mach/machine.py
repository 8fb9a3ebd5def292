"""What the `mach-*` passes need to know of a CPU: its registers, and how to write a few things.

A register is a name. Registers overlap where they share a *unit*: `f10_f` and `f10_d` have the
same one, and the tuple `vgpr0_vgpr1` has two. A *bank* is a set of units that one kind of move
serves. Hooks return new instructions in register form, which must leave condition flags alone.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from xdsl.dialects.builtin import IntegerAttr, StringAttr
from xdsl.ir import Operation

from ...diagnostics.ir import error_at
from ..interfaces import FRAME_POINTER, STACK_GUARD_SIZE
from .calling import STACK_ALIGNMENT
from .fields import Slot
from .frame_steps import FrameStep
from .function import FuncOp
from .instruction import Instr

CONVENTION = "mach.convention"
"""A function's attribute that names its own calling convention. The default is `c`."""
DYNAMIC_FRAME = "mach.dynamic_frame"
"""A function's unit attribute: it moves the stack pointer itself, so it needs a frame pointer."""
FRAME_SIZE = "mach.frame_size"
"""A function's attribute, once its frame is laid out: how far its prologue moves the stack."""


@dataclass(frozen=True, eq=False)
class RegisterClass:
    name: str
    registers: tuple[str, ...]
    """In order of preference. Put argument registers after the other temporaries."""
    spill_size: int = 8
    """In bytes. Only copies between classes of one size are coalesced."""


@dataclass(frozen=True)
class Convention:
    """What a call keeps. `Clobbers(name)` on a call stands for every other register."""

    callee_saved: tuple[str, ...] = ()
    reserved: tuple[str, ...] = ()
    """Closed to allocation in a function of this convention, besides the machine's own."""


@dataclass(frozen=True)
class FrameLayout:
    """A frame, downwards from the stack pointer on entry: the `head`, then the `body`."""

    saved: tuple[str, ...]
    """The registers to save. They take a word each, at the bottom of the head."""
    head: int
    """Bytes for incoming slots at negative offsets (variadic registers), and saved registers."""
    body: int
    """Bytes for local, spill and outgoing slots."""
    has_frame_pointer: bool
    """Whether the prologue must point the frame pointer at `record` above the head's bottom."""
    probe_interval: int | None = None
    """If the prologue must touch the body as it makes it, the most bytes between two touches."""
    record: int = 0


def probe_interval(function: Operation) -> int | None:
    """How far a function that asks for probes may move the stack pointer at once."""
    guard = function.attributes.get(STACK_GUARD_SIZE)
    if not isinstance(guard, IntegerAttr):
        return None
    return max(guard.value.data & -STACK_ALIGNMENT, STACK_ALIGNMENT)


class Machine:
    """The description of a target. A subclass gives the tables, and the hooks that raise."""

    classes: Sequence[RegisterClass]
    conventions: Mapping[str, Convention]
    reserved: Sequence[str] = ()
    """Closed to allocation. So is any register that is in no class."""
    half_saved: Sequence[str] = ()
    """The callee-saved registers of which a call keeps only the low word."""
    stack_pointer: str
    frame_pointer: str
    """Allocatable, if it is in a class, except in a function with a dynamic frame."""
    frame_scratch: Sequence[str] = ()
    """The registers in which a prologue or an epilogue may work out the stack pointer."""
    return_address: str | None = None
    """The link register, which is saved like a callee-saved one."""
    pushed_by_call: int = 0
    """The bytes by which a call itself moves the stack pointer."""
    word_size: int = 8
    """The bytes of a saved register, and of one unit of a tuple."""
    saving_size: float = 2
    """The code that saves and restores a register, as a multiple of one spill's."""
    stack_alignment: int = 16
    head_alignment: int = 16
    """The step in which the stack pointer may move during a prologue."""
    saving_cost: float = 2
    """The instructions that run to save and restore one more register."""
    near_frame: int = 496
    """The largest frame that the default prologue makes in one step."""
    most_unprobed: int | None = None
    """The bytes that code with stack probes may leave untouched at a call, if that does not
    touch the stack itself."""
    exception_registers: Sequence[str] = ()
    """Where a landing pad finds the exception, and the number of its type."""
    has_lanes: bool = False
    """Whether an instruction reaches only the active lanes of a register, as on a GPU.

    A spilled value is then stored at each definition, and no edge is given a copy.
    """

    def for_function(self, function: FuncOp) -> Machine:
        """The description whose registers a function has, where a target's models differ."""
        return self

    # Registers

    def derived_class(self, name: str) -> RegisterClass | None:
        """A class that is not in `classes`, and has some of the registers of one that is."""
        return None

    def units(self, register: str) -> Sequence[str]:
        """The units of a register. Those of a tuple are neighbours in a one-unit class."""
        return (register,)

    def subregister(self, register: str, index: str) -> str:
        """The part of a register that a subregister index names."""
        raise NotImplementedError

    def dwarf_number(self, register: str) -> int:
        """How unwind tables name a register. `rip` is the return address of a CPU with no link."""
        raise NotImplementedError

    def closed_registers(self, function: FuncOp) -> Sequence[str]:
        """The registers that allocation must keep out of in this function."""
        closed = [*self.reserved, *self.convention_of(function).reserved]
        has_pointer = DYNAMIC_FRAME in function.attributes or FRAME_POINTER in function.attributes
        return [*closed, self.frame_pointer] if has_pointer else closed

    def convention_of(self, function: FuncOp) -> Convention:
        attribute = function.attributes.get(CONVENTION)
        name = attribute.data if isinstance(attribute, StringAttr) else "c"
        if name not in self.conventions:
            raise error_at(function, f"unknown calling convention `{name}`")
        return self.conventions[name]

    # Facts about instructions

    def ties(self, op: Instr) -> Mapping[int, int]:
        """From the position of a use to that of the definition which shares its register."""
        return op.opcode.ties

    def operation(self, op: Instr) -> Hashable:
        """The same for two opcodes if they differ only in the registers that they take."""
        return type(op), op.mir_name

    def misfit(self, op: Instr) -> str | None:
        """Why the opcode cannot have these physical registers, if it cannot."""
        return None

    def rematerialization_cost(self, op: Instr) -> int | None:
        """How many instructions `op` stands for, if it makes the same value wherever it runs.

        Such an op has one definition, and reads only constants and reserved registers.
        """
        return None

    def commutable(self, op: Instr) -> tuple[int, int] | None:
        """The positions of two fields that may change places. Asked only of ops with a tie."""
        return None

    def changes_lanes(self, op: Instr) -> bool:
        """Whether other lanes may be active after `op` than before it."""
        return False

    def needs_frame(self, op: Instr) -> bool:
        """Whether the prologue must run before `op`, though it is no call and names no slot."""
        return False

    def frame_steps(self, op: Instr) -> Sequence[FrameStep]:
        """What a finished `op` does, in order, if a prologue or an epilogue could contain it.

        Unwind tables follow from this. It may depend only on the op's class and fields.
        """
        return ()

    # Code

    def copy(self, destination: str, source: str) -> Sequence[Instr]:
        """A move of a whole register, within a bank or between two."""
        raise NotImplementedError

    def spill(self, register: str, slot: Slot, size: int) -> Sequence[Instr]:
        raise NotImplementedError

    def reload(self, register: str, slot: Slot, size: int) -> Sequence[Instr]:
        raise NotImplementedError

    def swap(self, first: str, second: str) -> Sequence[Instr] | None:
        """An exchange of two registers of a bank, if one needs no third register."""
        return None

    def may_read_flags(self, op: Instr) -> bool:
        """Whether it may depend on state that no operand names, and that lives within a block."""
        return True

    def inverted(self, branch: Instr) -> Instr | None:
        """A new branch on the opposite condition, without edges, if there is one."""
        raise NotImplementedError

    def address_slot(self, op: Instr, position: int, base: str, offset: int) -> Sequence[Instr]:
        """Change `op` in place, so that the `Slot` at `position` becomes `base + offset`.

        `offset` includes the `Slot`'s own, and may be of any size: return what must run first.
        """
        raise NotImplementedError

    def adjust_stack(self, amount: int) -> Sequence[Instr]:
        """Add a constant of any size, never zero, to the stack pointer."""
        raise NotImplementedError

    def probe(self) -> Instr:
        """A volatile store to the word at the stack pointer, which holds nothing yet."""
        raise NotImplementedError

    def save(self, registers: Sequence[str], offset: int) -> Sequence[Instr]:
        """Store registers in consecutive words, from `offset` above the stack pointer."""
        raise NotImplementedError

    def restore(self, registers: Sequence[str], offset: int) -> Sequence[Instr]:
        raise NotImplementedError

    def frame_record(self, others: Sequence[str]) -> tuple[Sequence[str], int]:
        """For a frame in the chain of frame pointers, which also saves `others`: the `saved` and
        the `record` of its `FrameLayout`."""
        raise NotImplementedError

    def displace(self, destination: str, source: str, amount: int) -> Sequence[Instr]:
        """A register plus a frame's `record`, or minus that."""
        assert not amount, "a machine with such records must supply this"
        return self.copy(destination, source)

    def prologue(self, frame: FrameLayout) -> Sequence[Instr]:
        first, second = self._steps(frame)
        code = [*self._adjust(-first), *self.save(frame.saved, first - frame.head)]
        if frame.has_frame_pointer:
            code += self.displace(self.frame_pointer, self.stack_pointer, frame.record)
        return [*code, *self._lower(frame, second)]

    def epilogue(self, frame: FrameLayout) -> Sequence[Instr]:
        first, second = self._steps(frame)
        if frame.has_frame_pointer:
            code = self.displace(self.stack_pointer, self.frame_pointer, -frame.record)
        else:
            code = self._adjust(second)
        return [*code, *self.restore(frame.saved, first - frame.head), *self._adjust(first)]

    def _steps(self, frame: FrameLayout) -> tuple[int, int]:
        """How far the stack pointer moves before registers are saved, and how far after."""
        size = frame.head + frame.body
        if (
            frame.has_frame_pointer
            or frame.probe_interval
            or (frame.saved and size > self.near_frame)
        ):
            return frame.head, frame.body
        return size, 0

    def _lower(self, frame: FrameLayout, amount: int) -> Sequence[Instr]:
        """Make the part of the frame that lies below the saved registers."""
        if frame.probe_interval is None:
            return self._adjust(-amount)
        code: list[Instr] = []
        untouched = 0 if frame.saved else (self.most_unprobed or 0) + frame.head
        while amount:
            room = (frame.probe_interval - untouched) & -self.stack_alignment
            step = min(amount, max(room, self.stack_alignment))
            code += [*self.adjust_stack(-step), self.probe()]
            amount, untouched = amount - step, 0
        return code

    def _adjust(self, amount: int) -> Sequence[Instr]:
        return self.adjust_stack(amount) if amount else ()


MACHINES: dict[str, Machine | str] = {
    "riscv64": "rv.machine",
    "aarch64": "a64.machine",
    "x86_64": "lir.machine",
    "amdgcn": "gcn.machine",
}
"""By a function's `target`: its description, or the dialect module whose `MACHINE` that is."""


def machine_of(function: FuncOp) -> Machine:
    if (target := function.target_name) not in MACHINES:
        raise error_at(function, f"no machine is described for `{target}`")
    return machine_named(target)


def machine_named(target: str) -> Machine:
    found = MACHINES[target]
    return _machine_in(found) if isinstance(found, str) else found


@cache
def _machine_in(module: str) -> Machine:
    return import_module(f"..{module}", __package__).MACHINE
