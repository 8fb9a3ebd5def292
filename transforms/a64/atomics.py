"""Atomics on ARMv8.0. Every update and exchange both acquires and releases."""

from __future__ import annotations

from xdsl.ir import SSAValue

from ...dialects import mach
from ...dialects.a64 import GPR
from ...dialects.a64.atomics import COMPARE_EXCHANGE, DMB, DMB_LOADS, FETCH, LDAR, STLR, SWAP
from ...dialects.ext import atomics
from ...dialects.ext.atomics import Ordering, Update
from ..codegen.selection import selects, width
from ..ext.expand_atomics import ExpandAtomicsPass
from .operands import A64Operands

_FETCHES = {
    Update.ADD: FETCH["add"],
    Update.SUB: FETCH["sub"],
    Update.AND: FETCH["and"],
    Update.OR: FETCH["orr"],
    Update.XOR: FETCH["eor"],
}
EXPAND_ATOMICS = ExpandAtomicsPass(native=tuple(map(str, (Update.XCHG, *_FETCHES))))

_EARLY = mach.Flagged(GPR, mach.Value(mach.DEF | mach.EARLY_CLOBBER))
"""A result that shares no operand's register, since a loop reads them again."""


class A64Atomics(A64Operands):
    @selects(atomics.FenceOp)
    def select_fence(self, op: atomics.FenceOp) -> None:
        self.add(DMB if op.ordering.data.releases else DMB_LOADS)

    @selects(atomics.AtomicLoadOp)
    def select_atomic_load(self, op: atomics.AtomicLoadOp) -> SSAValue:
        if op.ordering.data is Ordering.MONOTONIC:
            return self.load(op.result.type, self.address(op.ptr), flags=[mach.VOLATILE])
        return self.emit(LDAR[width(op.result)], GPR, self.reg(op.ptr))

    @selects(atomics.AtomicStoreOp)
    def select_atomic_store(self, op: atomics.AtomicStoreOp) -> None:
        if op.ordering.data is Ordering.MONOTONIC:
            self.store(op.value.type, op.value, self.address(op.ptr), flags=[mach.VOLATILE])
        else:
            self.add(STLR[width(op.value)], op.value, self.reg(op.ptr))

    @selects(atomics.AtomicUpdateOp)
    def select_atomic_update(self, op: atomics.AtomicUpdateOp) -> SSAValue:
        bits, pointer = width(op.result), self.reg(op.ptr)
        if op.update.data is Update.XCHG:
            return self.emit(SWAP[bits], _EARLY, pointer, op.value)
        return self.emit(_FETCHES[op.update.data][bits], _EARLY, _EARLY, pointer, op.value)

    @selects(atomics.CompareExchangeOp)
    def select_compare_exchange(self, op: atomics.CompareExchangeOp) -> SSAValue:
        bits = width(op.result)
        expected = self.extended(op.expected, signed=False) if bits < 32 else op.expected
        return self.emit(COMPARE_EXCHANGE[bits], _EARLY, self.reg(op.ptr), expected, op.desired)
