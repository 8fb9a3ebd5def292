"""Atomics on RV64, by the ISA manual's mapping that works with code built by either of its two."""

from __future__ import annotations

from xdsl.ir import SSAValue

from ...dialects import mach, rv
from ...dialects.ext import atomics
from ...dialects.ext.atomics import Ordering, Update
from ...dialects.rv import GPR, X0
from ...dialects.rv.atomic import COMPARE_EXCHANGE, READS, WRITES
from ..codegen.selection import selects, width
from ..codegen.selector import Selector
from ..ext.expand_atomics import ExpandAtomicsPass

_MNEMONICS = {
    Update.XCHG: "amoswap",
    Update.ADD: "amoadd",
    Update.SUB: "amoadd",
    Update.AND: "amoand",
    Update.OR: "amoor",
    Update.XOR: "amoxor",
    Update.MAX: "amomax",
    Update.MIN: "amomin",
    Update.UMAX: "amomaxu",
    Update.UMIN: "amominu",
}
EXPAND_ATOMICS = ExpandAtomicsPass(native=tuple(map(str, _MNEMONICS)), narrowest=32)

_SUFFIXES = {Ordering.MONOTONIC: "", Ordering.ACQUIRE: ".aq", Ordering.RELEASE: ".rl"}
_BOTH = READS | WRITES
_FENCES = {Ordering.ACQUIRE: (READS, _BOTH), Ordering.RELEASE: (_BOTH, WRITES)}
"""The kinds of access that a fence orders: those before it, and those after."""


def _fence(selector: Selector, ordering: Ordering) -> None:
    selector.add(rv.FENCE, *_FENCES.get(ordering, (_BOTH, _BOTH)))


@selects(atomics.FenceOp)
def select_fence(selector: Selector, op: atomics.FenceOp) -> None:
    _fence(selector, op.ordering.data)


@selects(atomics.AtomicLoadOp)
def select_atomic_load(selector: Selector, op: atomics.AtomicLoadOp) -> SSAValue:
    if op.ordering.data is Ordering.SEQ_CST:
        _fence(selector, Ordering.SEQ_CST)
    result = selector.load(op.result.type, selector.address(op.ptr), flags=[mach.VOLATILE])
    if op.ordering.data.acquires:
        _fence(selector, Ordering.ACQUIRE)
    return result


@selects(atomics.AtomicStoreOp)
def select_atomic_store(selector: Selector, op: atomics.AtomicStoreOp) -> None:
    if op.ordering.data.releases:
        _fence(selector, Ordering.RELEASE)
    selector.store(op.value.type, op.value, selector.address(op.ptr), flags=[mach.VOLATILE])
    if op.ordering.data is Ordering.SEQ_CST:
        _fence(selector, Ordering.SEQ_CST)


@selects(atomics.AtomicUpdateOp)
def select_atomic_update(selector: Selector, op: atomics.AtomicUpdateOp) -> SSAValue:
    update, size = op.update.data, "w" if width(op.result) == 32 else "d"
    value = selector.emit(rv.SUB, GPR, X0, op.value) if update is Update.SUB else op.value
    mnemonic = f"{_MNEMONICS[update]}.{size}{_SUFFIXES.get(op.ordering.data, '.aqrl')}"
    return selector.emit(rv.ATOMICS[mnemonic], GPR, value, op.ptr)


@selects(atomics.CompareExchangeOp)
def select_compare_exchange(selector: Selector, op: atomics.CompareExchangeOp) -> SSAValue:
    expected = selector.extended(op.expected, signed=True)
    return selector.emit(COMPARE_EXCHANGE[width(op.result)], GPR, op.ptr, expected, op.desired)
