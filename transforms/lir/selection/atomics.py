"""Atomics on x86-64. The CPU only lets a load overtake a store, unless one is locked."""

from __future__ import annotations

from xdsl.ir import SSAValue

from ....dialects import mach
from ....dialects.ext import atomics
from ....dialects.ext.atomics import Ordering, Update
from ....dialects.lir import BARRIER, FENCE, GPR, OPS, Memory
from ....dialects.mach import Reg
from ...codegen.selection import selects, width
from ...ext.expand_atomics import ExpandAtomicsPass
from .operands import OperandRules

EXPAND_ATOMICS = ExpandAtomicsPass(
    native=("xchg", "add", "sub"), native_if_unused=("and", "or", "xor")
)


class AtomicRules(OperandRules):
    @selects(atomics.FenceOp)
    def select_atomic_fence(self, op: atomics.FenceOp) -> None:
        if op.ordering.data is Ordering.SEQ_CST:
            self.add(FENCE, *Memory(self.stack_pointer), 0)
        else:
            self.add(BARRIER)

    @selects(atomics.AtomicLoadOp)
    def select_atomic_load(self, op: atomics.AtomicLoadOp) -> SSAValue:
        self.add(BARRIER)
        result = self.load(op.result.type, self.address(op.ptr), flags=[mach.VOLATILE])
        self.add(BARRIER)
        return result

    @selects(atomics.AtomicStoreOp)
    def select_atomic_store(self, op: atomics.AtomicStoreOp) -> None:
        address = self.address(op.ptr)
        if op.ordering.data is Ordering.SEQ_CST:
            self.add(OPS[f"xchg{width(op.value)}rm"], GPR, op.value, *self.memory(address))
        else:
            self.add(BARRIER)
            self.store(op.value.type, op.value, address, flags=[mach.VOLATILE])

    @selects(atomics.AtomicUpdateOp)
    def select_atomic_update(self, op: atomics.AtomicUpdateOp) -> SSAValue | None:
        update, bits, memory = op.update.data, width(op.result), self.memory(self.address(op.ptr))
        if update is Update.XCHG:
            return self.emit(OPS[f"xchg{bits}rm"], GPR, op.value, *memory)
        if op.result.first_use is None:
            self.add(OPS[f"lock_{update}{bits}mr"], *memory, op.value)
            return None
        addend = self.compute("neg64r", op.value) if update is Update.SUB else op.value
        return self.emit(OPS[f"lock_xadd{bits}rm"], GPR, addend, *memory)

    @selects(atomics.CompareExchangeOp)
    def select_compare_exchange(self, op: atomics.CompareExchangeOp) -> SSAValue:
        kind = OPS[f"lock_cmpxchg{width(op.result)}mr"]
        memory, desired = self.memory(self.address(op.ptr)), self.reg(op.desired)
        self.add(mach.COPY, Reg("rax"), op.expected)
        self.add(kind, *memory, desired, *kind.opcode.implicit_fields)
        return self.emit(mach.COPY, GPR, Reg("rax"))
