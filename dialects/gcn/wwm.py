"""Which VGPRs of a function hold whole-wave values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ...diagnostics.ir import error_at
from ..mach import FuncOp, RegisterList
from .registers import tuple_of, words_of

RESERVED = "gcn.wwm_reserved"
NON_WWM_MASK = "gcn.non_wwm_mask"


@dataclass(frozen=True)
class WWMState:
    """A view of the function attributes `gcn.wwm_reserved` and `gcn.non_wwm_mask`."""

    reserved: tuple[str, ...] = ()
    """Registers whose inactive lanes matter, in the order of their reservation."""
    non_wwm_mask: tuple[str, ...] = ()
    """Registers kept for per-lane values while whole-wave ones are being allocated."""

    @staticmethod
    def of(function: FuncOp) -> WWMState:
        def read(key: str) -> tuple[str, ...]:
            registers = function.attributes.get(key, RegisterList(()))
            if not isinstance(registers, RegisterList):
                raise error_at(function, f"`{key}` must be a #mach.registers<...>")
            return registers.data

        return WWMState(read(RESERVED), read(NON_WWM_MASK))

    def store(self, function: FuncOp) -> None:
        for key, registers in ((RESERVED, self.reserved), (NON_WWM_MASK, self.non_wwm_mask)):
            if registers:
                function.attributes[key] = RegisterList(registers)
            else:
                function.attributes.pop(key, None)

    @cached_property
    def closed_words(self) -> frozenset[str]:
        closed = (*self.reserved, *self.non_wwm_mask)
        return frozenset(word for register in closed for word in words_of(register))

    def is_closed(self, register: str) -> bool:
        """Whether an allocator must keep out of a register or a tuple."""
        return not self.closed_words.isdisjoint(words_of(register))

    def open_vgprs(self, budget: int, width: int = 1, alignment: int = 1) -> Iterator[str]:
        """The tuples of `width` words among the first `budget` VGPRs that may be allocated."""
        for start in range(0, budget - width + 1, alignment):
            register = tuple_of(f"vgpr{n}" for n in range(start, start + width))
            if not self.is_closed(register):
                yield register
