"""Atomics on x86-64. The CPU only lets a load overtake a store, unless one is locked."""

from __future__ import annotations

from xdsl.ir import SSAValue

from ....dialects import ext, mach
from ....dialects.ext import atomics
from ....dialects.ext.atomics import Ordering, Update
from ....dialects.lir import BARRIER, FENCE, GPR, OPS, Memory
from ....dialects.mach import Reg
from ...codegen.selection import selects, width
from ...codegen.selector import Selector
from ...ext.expand_atomics import ExpandAtomicsPass
from .accesses import memory_operand
from .operands import compute

EXPAND_ATOMICS = ExpandAtomicsPass(
    native=("xchg", "add", "sub"), native_if_unused=("and", "or", "xor")
)


@selects(ext.BarrierOp)
def select_barrier(selector: Selector, op: ext.BarrierOp) -> None:
    selector.add(BARRIER)


@selects(atomics.FenceOp)
def select_atomic_fence(selector: Selector, op: atomics.FenceOp) -> None:
    if op.ordering.data is Ordering.SEQ_CST:
        selector.add(FENCE, *Memory(selector.stack_pointer), 0)
    else:
        selector.add(BARRIER)


@selects(atomics.AtomicLoadOp)
def select_atomic_load(selector: Selector, op: atomics.AtomicLoadOp) -> SSAValue:
    selector.add(BARRIER)
    result = selector.load(op.result.type, selector.address(op.ptr), flags=[mach.VOLATILE])
    selector.add(BARRIER)
    return result


@selects(atomics.AtomicStoreOp)
def select_atomic_store(selector: Selector, op: atomics.AtomicStoreOp) -> None:
    address = selector.address(op.ptr)
    if op.ordering.data is Ordering.SEQ_CST:
        selector.add(
            OPS[f"xchg{width(op.value)}rm"], GPR, op.value, *memory_operand(selector, address)
        )
    else:
        selector.add(BARRIER)
        selector.store(op.value.type, op.value, address, flags=[mach.VOLATILE])


@selects(atomics.AtomicUpdateOp)
def select_atomic_update(selector: Selector, op: atomics.AtomicUpdateOp) -> SSAValue | None:
    update, bits = op.update.data, width(op.result)
    memory = memory_operand(selector, selector.address(op.ptr))
    if update is Update.XCHG:
        return selector.emit(OPS[f"xchg{bits}rm"], GPR, op.value, *memory)
    if op.result.first_use is None:
        selector.add(OPS[f"lock_{update}{bits}mr"], *memory, op.value)
        return None
    addend = compute(selector, "neg64r", op.value) if update is Update.SUB else op.value
    return selector.emit(OPS[f"lock_xadd{bits}rm"], GPR, addend, *memory)


@selects(atomics.CompareExchangeOp)
def select_compare_exchange(selector: Selector, op: atomics.CompareExchangeOp) -> SSAValue:
    kind = OPS[f"lock_cmpxchg{width(op.result)}mr"]
    memory, desired = memory_operand(selector, selector.address(op.ptr)), selector.reg(op.desired)
    selector.add(mach.COPY, Reg("rax"), op.expected)
    selector.add(kind, *memory, desired, *kind.opcode.implicit_fields)
    return selector.emit(mach.COPY, GPR, Reg("rax"))
