"""Atomics on ARMv8.0. Every update and exchange both acquires and releases."""

from __future__ import annotations

from xdsl.ir import SSAValue

from ...dialects import mach
from ...dialects.a64 import GPR
from ...dialects.a64.atomics import COMPARE_EXCHANGE, DMB, DMB_LOADS, FETCH, LDAR, STLR, SWAP
from ...dialects.ext import atomics
from ...dialects.ext.atomics import Ordering, Update
from ..codegen.selection import selects, width
from ..codegen.selector import Selector
from ..ext.expand_atomics import ExpandAtomicsPass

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


@selects(atomics.FenceOp)
def select_fence(selector: Selector, op: atomics.FenceOp) -> None:
    selector.add(DMB if op.ordering.data.releases else DMB_LOADS)


@selects(atomics.AtomicLoadOp)
def select_atomic_load(selector: Selector, op: atomics.AtomicLoadOp) -> SSAValue:
    if op.ordering.data is Ordering.MONOTONIC:
        return selector.load(op.result.type, selector.address(op.ptr), flags=[mach.VOLATILE])
    return selector.emit(LDAR[width(op.result)], GPR, selector.reg(op.ptr))


@selects(atomics.AtomicStoreOp)
def select_atomic_store(selector: Selector, op: atomics.AtomicStoreOp) -> None:
    if op.ordering.data is Ordering.MONOTONIC:
        selector.store(op.value.type, op.value, selector.address(op.ptr), flags=[mach.VOLATILE])
    else:
        selector.add(STLR[width(op.value)], op.value, selector.reg(op.ptr))


@selects(atomics.AtomicUpdateOp)
def select_atomic_update(selector: Selector, op: atomics.AtomicUpdateOp) -> SSAValue:
    bits, pointer = width(op.result), selector.reg(op.ptr)
    if op.update.data is Update.XCHG:
        return selector.emit(SWAP[bits], _EARLY, pointer, op.value)
    return selector.emit(_FETCHES[op.update.data][bits], _EARLY, _EARLY, pointer, op.value)


@selects(atomics.CompareExchangeOp)
def select_compare_exchange(selector: Selector, op: atomics.CompareExchangeOp) -> SSAValue:
    bits = width(op.result)
    expected = selector.extended(op.expected, signed=False) if bits < 32 else op.expected
    return selector.emit(COMPARE_EXCHANGE[bits], _EARLY, selector.reg(op.ptr), expected, op.desired)
