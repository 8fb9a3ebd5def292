"""Atomic instructions as LLVM IR."""

from collections.abc import Callable

from xdsl.ir import Operation

from ...dialects.ext import atomics, layout
from ...dialects.ext.atomics import Ordering
from .spelling import type_name

_ON_LOAD = {Ordering.RELEASE: Ordering.MONOTONIC, Ordering.ACQ_REL: Ordering.ACQUIRE}
_ON_STORE = {Ordering.ACQUIRE: Ordering.MONOTONIC, Ordering.ACQ_REL: Ordering.RELEASE}
"""The part of an ordering that a load or a store alone can have."""


def spell(op: Operation, typed: Callable[..., str], temporary: Callable[[str], str]) -> str:
    if isinstance(op, atomics.FenceOp):
        ordering = op.ordering.data
        return f"fence {Ordering.ACQUIRE if ordering is Ordering.MONOTONIC else ordering}"
    assert isinstance(op, atomics.AtomicAccess)
    ordering, type_ = op.ordering.data, type_name(op.accessed_type)
    on_load, on_store = _ON_LOAD.get(ordering, ordering), _ON_STORE.get(ordering, ordering)
    volatile = "" if op.volatile is None else "volatile "
    aligned = f", align {layout.size_of(op.accessed_type)}"
    match op:
        case atomics.AtomicLoadOp():
            return f"load atomic {volatile}{type_}, {typed(op.ptr)} {on_load}{aligned}"
        case atomics.AtomicStoreOp():
            return f"store atomic {volatile}{typed(op.value, op.ptr)} {on_store}{aligned}"
        case atomics.AtomicUpdateOp():
            return f"atomicrmw {volatile}{op.update.data} {typed(*op.operands)} {ordering}{aligned}"
        case _:
            pair = temporary(
                f"cmpxchg {volatile}{typed(*op.operands)} {ordering} {on_load}{aligned}"
            )
            return f"extractvalue {{ {type_}, i1 }} {pair}, 0"
