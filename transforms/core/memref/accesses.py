"""Loads and stores."""

from xdsl.dialects import memref

from ....dialects.core.memref import PrefetchOp
from .. import memory
from ..lowering import Lowering, LowerOp, Values


class LowerLoad(LowerOp):
    """A load from the element's address."""

    roots = (memref.LoadOp,)

    def lower(self, op: memref.LoadOp, lowering: Lowering) -> Values:
        indices = lowering.all(op.indices)
        return [memory.load(lowering, op.memref, indices, memory.stated_alignment(op))]


class LowerStore(LowerOp):
    """A store to the element's address."""

    roots = (memref.StoreOp,)

    def lower(self, op: memref.StoreOp, lowering: Lowering) -> Values:
        value, indices = lowering[op.value], lowering.all(op.indices)
        return memory.store(lowering, value, op.memref, indices, memory.stated_alignment(op))


class DropPrefetch(LowerOp):
    """It is only a hint."""

    roots = (PrefetchOp,)

    def lower(self, op: PrefetchOp, lowering: Lowering) -> Values:
        return ()


PATTERNS = (LowerLoad, LowerStore, DropPrefetch)
