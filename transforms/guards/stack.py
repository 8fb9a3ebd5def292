"""A thread's stack is small, and running out of it kills the process."""

from math import prod

from xdsl.dialects import memref

from ...diagnostics.ir import placed_at
from ...dialects.ext import layout
from ...rewriting import Pattern, Rewriter
from ..core.elements import storage_type
from .formulas import geometry

_MOST_ON_STACK = 64 << 10


class MoveToHeap(Pattern):
    """A `memref.alloca` that may be large, and lasts for a whole call, becomes `memref.alloc`."""

    roots = (memref.AllocaOp,)

    def rewrite(self, op: memref.AllocaOp, rewriter: Rewriter) -> None:
        function = op.parent_op()
        if function is None or function.name != "func.func" or op.parent is None:
            return
        with placed_at(op):
            sizes = geometry(op.memref).sizes
            element_size = layout.size_of(storage_type(op.memref.type.element_type))
        is_small = None not in sizes and prod(filter(None, sizes)) * element_size <= _MOST_ON_STACK
        if is_small or op.parent.prev_block is not None:
            return
        new = memref.AllocOp.create(
            operands=op.operands, result_types=op.result_types, properties=dict(op.properties)
        )
        new.memref.name_hint = op.memref.name_hint
        for end in (block.last_op for block in function.regions[0].blocks):
            if end is not None and end.name == "func.return":
                rewriter.insert_before(memref.DeallocOp.get(new.memref), end)
        rewriter.replace(op, new)
