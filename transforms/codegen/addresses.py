"""Source pointers as a base, scaled indices and an offset."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation, OpResult, SSAValue, Use

from ...dialects import ext
from ...dialects.ext.build import NSW
from ...dialects.ext.layout import gep_offset
from ...dialects.mach import Slot, Symbol
from ...ir import operands_of, successors_of, users_of
from .schedule import MOST_STEPS
from .selection import Selection, width, wrap

SYMBOL_REACH = 1 << 20
"""An offset below this can be left to the relocation of a symbol."""

_LONGEST_CHAIN = 8
_VIEWS = (ext.GlobalFixOp, ext.NumP2CharPOp)
LOADS = (llvm.LoadOp, ext.VolatileLoadOp)
STORES = (llvm.StoreOp, ext.VolatileStoreOp)


class Index(NamedTuple):
    """A source integer, sign-extended, times `scale`."""

    value: SSAValue
    scale: int


@dataclass(slots=True)
class Address:
    """`base + indices + offset`. The target makes what it can of this an addressing mode."""

    base: SSAValue | Slot | Symbol
    """A register, a frame slot or a `near` symbol."""
    offset: int = 0
    indices: tuple[Index, ...] = ()
    """From the outermost dimension to the innermost."""

    def __add__(self, offset: int) -> Address:
        return Address(self.base, self.offset + offset, self.indices)


class AddressFinder:
    def __init__(
        self, selection: Selection, base_of: Callable[[SSAValue], SSAValue | Slot | Symbol]
    ) -> None:
        self._selection = selection
        self._base_of = base_of
        self._only_addresses: dict[SSAValue, bool] = {}
        self._is_induction: dict[SSAValue, bool] = {}

    def find(self, pointer: SSAValue, own: Operation | None = None) -> Address:
        """A source pointer, with the arithmetic that is best done at the access. `own` is an op
        whose arithmetic must be."""
        offset = 0
        indices: list[Index] = []
        for _ in range(MOST_STEPS):
            if type(pointer) is not OpResult:
                break
            if (kind := type(op := pointer.op)) is llvm.GEPOp:
                constant, more = self._offsets(op)
                if op is not own and not self._folds(pointer, constant, more, bool(indices)):
                    break
                offset, indices = offset + constant, more + indices
            elif kind not in _VIEWS:
                break
            pointer, *_ = operands_of(op)
        return Address(self._base_of(pointer), wrap(offset, 64), tuple(indices))

    def _offsets(self, op: Operation) -> tuple[int, list[Index]]:
        """What a `getelementptr` adds, with the arithmetic of its indices multiplied out."""
        offset, terms = gep_offset(op)
        indices: list[Index] = []
        for value, scale in terms:
            value, scale, addend = self._peel(value, scale)
            if (constant := self._selection.constant(value)) is not None:
                addend += wrap(constant, width(value)) * scale
            elif wrap(scale, 64):
                indices.append(Index(value, wrap(scale, 64)))
            offset += addend
        return offset, indices

    def _peel(self, value: SSAValue, scale: int) -> tuple[SSAValue, int, int]:
        """`value * scale` as a simpler value, its scale, and a constant to add."""
        addend = 0
        for _ in range(_LONGEST_CHAIN):
            op = self._selection.nearby(value)
            kind = type(op)
            if op is not None and self._is_negation(op):
                (_, value), scale = operands_of(op), -scale
                continue
            if op is None or kind not in (llvm.SExtOp, llvm.AddOp, llvm.ShlOp, llvm.MulOp):
                break
            if kind is llvm.SExtOp:
                (source,) = operands_of(op)
            else:
                source, amount = operands_of(op)
                constant = self._selection.constant(amount)
                if constant is None or not _is_exact(op) or not value.has_one_use():
                    break
                if kind is llvm.AddOp:
                    addend += constant * scale
                else:
                    scale *= constant if kind is llvm.MulOp else 1 << constant % 64
            value = source
        return value, scale, addend

    def _is_negation(self, op: Operation) -> bool:
        if type(op) is not llvm.SubOp or not self._selection.subtracts_indices:
            return False
        return self._selection.constant(op.lhs) == 0 and _is_exact(op) and op.res.has_one_use()

    def _folds(
        self, pointer: SSAValue, constant: int, indices: list[Index], has_index: bool
    ) -> bool:
        if not indices:
            if (is_induction := self._is_induction.get(pointer)) is None:
                is_induction = any(map(successors_of, users_of(pointer)))
                self._is_induction[pointer] = is_induction
            return not is_induction and (
                abs(constant) < self._selection.reach or self._selection.nearby(pointer) is not None
            )
        if has_index or self._selection.nearby(pointer) is None:
            return False
        if pointer not in self._only_addresses:
            self._only_addresses[pointer] = all(map(_is_address_use, pointer.uses))
        return self._only_addresses[pointer]


def _is_exact(op: Operation) -> bool:
    """Whether sign extension can be done before this arithmetic rather than after."""
    flags = op.properties.get("overflowFlags")
    return width(op.results[0]) == 64 or (type(flags) is IntegerAttr and flags.value.data & NSW > 0)


def _is_address_use(use: Use) -> bool:
    op = use.operation
    if type(op) is llvm.GEPOp:
        return len(operands_of(op)) == 1
    return type(op) in LOADS or (type(op) in STORES and use.index == 1)
