"""A thread's stack is small, and running out of it kills the process."""

from dataclasses import dataclass
from math import prod

from xdsl.dialects import memref
from xdsl.ir import Operation

from ...diagnostics.ir import placed_at
from ...dialects.ext import layout
from ...rewriting import Pattern, Rewriter
from ..core.addresses import Symbols, all_views
from ..core.elements import storage_type
from .formulas import geometry

_MOST_ON_STACK = 64 << 10


@dataclass(eq=False, repr=False)
class MoveToHeap(Pattern):
    """A `memref.alloca` that may be large becomes `memref.alloc`, if we can tell where it ends."""

    roots = (memref.AllocaOp,)

    symbols: Symbols

    def rewrite(self, op: memref.AllocaOp, rewriter: Rewriter) -> None:
        with placed_at(op):
            sizes = geometry(op.memref).sizes
            element_size = layout.size_of(storage_type(op.memref.type.element_type))
        is_small = None not in sizes and prod(filter(None, sizes)) * element_size <= _MOST_ON_STACK
        if is_small or (ends := self._ends(op)) is None:
            return
        new = memref.AllocOp.create(
            operands=op.operands, result_types=op.result_types, properties=dict(op.properties)
        )
        new.memref.name_hint = op.memref.name_hint
        for end in ends:
            rewriter.insert_before(memref.DeallocOp.get(new.memref), end)
        rewriter.replace(op, new)

    def _ends(self, op: memref.AllocaOp) -> list[Operation] | None:
        """The terminators by which its memory is needed no more."""
        block, region, owner = op.parent, op.parent_region(), op.parent_op()
        if block is None or region is None or owner is None or block.last_op is None:
            return None
        if owner.name == "func.func" and block.prev_block is None:
            lasts = (each.last_op for each in region.blocks)
            return [end for end in lasts if end is not None and end.name == "func.return"]
        if owner.name == "memref.alloca_scope":
            return [block.last_op]
        if (views := all_views(op, self.symbols)) is None:
            return None
        # A user outside the region is in a function that the block calls.
        users = (use.operation for view in views for use in view.uses)
        is_confined = all(block.is_ancestor(each) for each in users if region.is_ancestor(each))
        return [block.last_op] if is_confined else None
