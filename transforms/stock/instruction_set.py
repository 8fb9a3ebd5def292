"""What allocation must know of one of xDSL's machine dialects.

A register goes by one name, which is that of its widest form unless the forms spill differently.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import ClassVar, Protocol

from xdsl.backend.register_allocatable import HasRegisterConstraints
from xdsl.backend.register_type import RegisterType
from xdsl.dialects.builtin import IntAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects import mach


class Role(Enum):
    PLAIN = auto()
    MOVE = auto()
    """Its results are its operands, all at once."""
    CONSTANT = auto()
    """It gives the same value wherever it runs."""
    NAME = auto()
    """It is no instruction: its result stands for a register, whatever that holds."""
    LABEL = auto()
    CALL = auto()
    SYSTEM_CALL = auto()
    RETURN = auto()
    JUMP = auto()
    BRANCH = auto()
    HIDDEN_JUMP = auto()
    """It leaves its block, by an edge that the IR does not show."""


@dataclass(frozen=True)
class Address:
    """An op's sum of an operand and a constant."""

    operand: int
    offset: int
    is_accessed: bool
    """Otherwise the sum is the op's result."""


class NeedsScratch(Exception):
    """Some code cannot be written without a register of its own."""


class Writer(Protocol):
    """The end of a block that is being written."""

    def add(self, op: Operation) -> Operation: ...

    def read(self, register: RegisterType) -> SSAValue:
        """A value for what a register holds here."""
        ...


@dataclass(frozen=True, kw_only=True)
class InstructionSet(mach.Machine, ABC):
    closed: tuple[str, ...] = ()
    """Registers that this function's ops keep for themselves."""
    scratch: str | None = None
    """Kept free for the code that we add."""

    register_base: ClassVar[type[RegisterType]]
    fixed: ClassVar[tuple[str, ...]]
    """Never allocated, and never saved."""
    temporaries: ClassVar[tuple[str, ...]]
    """Those that can be `scratch`: neither arguments, results nor callee-saved."""
    argument_registers: ClassVar[tuple[tuple[str, ...], ...]]
    """For integers, and then for the other bank."""
    result_registers: ClassVar[tuple[tuple[str, ...], ...]]

    # Registers

    @cached_property
    def reserved(self) -> Sequence[str]:  # pyright: ignore[reportIncompatibleVariableOverride]
        return (*self.fixed, *self.closed, *filter(None, [self.scratch]))

    @cached_property
    def open_units(self) -> frozenset[str]:
        units = {self.unit(name) for each in self.classes for name in each.registers}
        return frozenset(units - set(map(self.unit, self.reserved)))

    @cached_property
    def kept_units(self) -> frozenset[str]:
        """Those that a call leaves alone."""
        return frozenset(map(self.unit, self.conventions["c"].callee_saved))

    def unit(self, register: str) -> str:
        return self.units(register)[0]

    def assigned(self, type_: Attribute) -> str | None:
        """The register that a type names. xDSL's infinite registers are none yet."""
        index = type_.index if isinstance(type_, self.register_base) else None
        is_real = isinstance(index, IntAttr) and index.data >= 0
        return self.name_in(type_, index.data) if is_real else None  # pyright: ignore

    @abstractmethod
    def name_in(self, like: Attribute, index: int) -> str:
        """Our name for the register of this number, among those of a type."""

    @abstractmethod
    def type_of(self, register: str) -> RegisterType: ...

    def typed_like(self, register: str, like: Attribute) -> RegisterType:
        """The register, at the width of another."""
        assert isinstance(like, RegisterType)
        return type(like)(self.type_of(register).index)

    def is_flags(self, type_: Attribute) -> bool:
        return False

    @abstractmethod
    def class_name(self, type_: Attribute) -> str: ...

    @abstractmethod
    def bank(self, type_: Attribute) -> int | None:
        """Which list of argument registers carries a type, if one does."""

    # Reading ops

    @abstractmethod
    def role(self, op: Operation) -> Role: ...

    def overwritten_operands(self, op: Operation) -> dict[int, int | None]:
        """By an operand's position, that of the result which takes its register, if one does."""
        if not isinstance(op, HasRegisterConstraints):
            return {}
        found: dict[int, int | None] = {}
        for operand, result in op.get_register_constraints().inouts:
            places = (n for n, each in enumerate(op.operands) if each is operand and n not in found)
            found[next(places)] = result.index
        return found

    def commutes(self, op: Operation) -> bool:
        """Whether its two operands may change places."""
        return False

    def keeps_part_of_result(self, op: Operation) -> bool:
        """Whether some of what its result's register held stays there."""
        return False

    @abstractmethod
    def address(self, op: Operation) -> Address | None: ...

    @abstractmethod
    def pushed_bytes(self, op: Operation) -> int | None:
        """How far down an op that writes the stack pointer moves it, if that is a constant."""

    @abstractmethod
    def edge_values(self, op: Operation) -> list[Sequence[SSAValue]]:
        """What a terminator passes to each successor. These are the last of its operands."""

    # Writing ops

    @abstractmethod
    def name_op(self, register: RegisterType) -> Operation: ...

    @abstractmethod
    def label_op(self, label: str) -> Operation: ...

    @abstractmethod
    def jump_op(self, target: Block, *, falls_through: bool) -> Operation: ...

    @abstractmethod
    def write_move(self, out: Writer, destination: str, source: str) -> None: ...

    @abstractmethod
    def write_store(self, out: Writer, register: str, offset: int) -> None:
        """Of a whole register, at an offset from the stack pointer."""

    @abstractmethod
    def write_load(self, out: Writer, register: str, offset: int) -> None: ...

    @abstractmethod
    def write_stack_move(self, out: Writer, amount: int) -> None: ...

    @abstractmethod
    def stack_address(self, out: Writer, offset: int) -> tuple[SSAValue, int]:
        """A base, and an offset that an instruction can hold, for a place on the stack."""

    @abstractmethod
    def set_offset(self, op: Operation, offset: int) -> None:
        """Change the constant of an op's `address`."""

    def scratch_type(self) -> RegisterType:
        if self.scratch is None:
            raise NeedsScratch
        return self.type_of(self.scratch)
