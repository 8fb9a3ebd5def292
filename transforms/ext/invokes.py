"""Lets the patterns that rewrite an `llvm.call` serve invokes too.

While they run, an invoke is a branch to its pad or to a block that makes a plain call. Whatever
call they leave in its place becomes the invoke again.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr, i1
from xdsl.ir import Attribute, Block, Operation

from ...analysis.cfg import Edge, only_edge_into, ops_in
from ...dialects.ext import InvokeOp, build
from ...dialects.ext.exceptions import invokes_in
from ...dialects.ext.unwinding import plain_call, turn_into_invoke
from ...ir import operands_of
from ...rewriting import Pattern, Rewriter, apply_once
from ..ssa.edit.edges import merge_into_predecessor, new_block, replace_with_jump

_INVOKED = "ext.invoked"
"""On such a call: the number of its block."""


@dataclass(eq=False, repr=False)
class ExposeCall(Pattern):
    """An invoke becomes a plain call, for as long as its types are being changed."""

    roots = (InvokeOp,)
    is_required = True

    blocks: list[Block]

    def rewrite(self, op: InvokeOp, rewriter: Rewriter) -> None:
        assert op.parent is not None
        home, call, block = op.parent, plain_call(op), new_block(op.parent)
        call.attributes[_INVOKED] = build.integer_attribute(len(self.blocks), 64)
        self.blocks.append(block)
        rewriter.append(call, block)
        rewriter.append(build.br(op.normal, op.normal_arguments), block)
        either = build.undef(i1)
        branch = build.cond_br(either.results[0], block, op.unwind, (), op.unwind_arguments)
        rewriter.replace(op, either, call.results)
        rewriter.append(branch, home)


@dataclass(eq=False, repr=False)
class RestoreInvoke(Pattern):
    """The call that stands for an invoke becomes one again."""

    roots = (llvm.CallOp,)
    is_required = True

    blocks: list[Block]

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if not isinstance(number := op.attributes.pop(_INVOKED, None), IntegerAttr):
            return
        block = self.blocks[number.value.data]
        entry = only_edge_into(block)
        assert entry is not None
        either, *_ = operands_of(entry.terminator)
        throw = Edge(entry.terminator, 1)
        turn_into_invoke(op, throw.target, throw.arguments)
        replace_with_jump(entry)
        rewriter.erase_if_dead([either])
        jump = only_edge_into(block)
        assert jump is not None
        merge_into_predecessor(jump)


PATTERNS = (ExposeCall, RestoreInvoke)


@contextmanager
def invokes_as_calls(function: Operation, changes: Callable[[Attribute], bool]) -> Iterator[None]:
    """This is for the invokes that pass or give a type that `changes`."""
    invokes = [
        op
        for op in invokes_in(function)
        if any(changes(each.type) for each in (*operands_of(op), *op.results))
    ]
    blocks: list[Block] = []
    if invokes:
        apply_once([ExposeCall(blocks)], invokes)
    yield
    if blocks:
        calls = [op for op in ops_in(function.regions[0]) if _INVOKED in op.attributes]
        apply_once([RestoreInvoke(blocks)], calls)
