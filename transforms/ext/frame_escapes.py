"""Which calls can leave the function for good, so that the callee returns in its place."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects import llvm
from xdsl.ir import Block, Operation, SSAValue

from ...analysis.cfg import successors
from ...analysis.contents import ops_among
from ...dialects import ext
from ...dialects.ext import abi
from ...dialects.interfaces import ACCESS, OFFSET, Store

_EXPOSING_FRAME = (ext.VaStartOp, ext.FrameAddressOp)


class FrameEscapes:
    """Where a pointer into a function's frame may be in other hands, such as a callee's."""

    def __init__(self, function: Operation) -> None:
        entry, passings = function.regions[0].blocks[0], abi.argument_passing(function)
        both = zip(entry.args, passings, strict=True)
        pointers: list[SSAValue] = [each for each, passing in both if passing.byval is not None]
        pointers += (op.results[0] for op in ops_among(function, (llvm.AllocaOp,)))
        leaks = [*ops_among(function, _EXPOSING_FRAME), *_leaks(pointers)]
        self._blocks: set[Block | None] = {op.parent for op in leaks}
        pending = [block for block in self._blocks if block is not None]
        while pending:
            for successor in successors(pending.pop()):
                if successor not in self._blocks:
                    self._blocks.add(successor)
                    pending.append(successor)

    def reach_end_of(self, block: Block | None) -> bool:
        return block in self._blocks


def _leaks(pointers: list[SSAValue]) -> Iterator[Operation]:
    """The ops that do more with these pointers than access memory or compare them."""
    while pointers:
        for use in pointers.pop().uses:
            op, access = use.operation, ACCESS[type(use.operation)]
            if OFFSET[type(op)] is not None:
                pointers += op.results
            elif isinstance(access, Store):
                if use.index == access.value:
                    yield op
            elif access is None and type(op) is not llvm.ICmpOp:
                yield op


def may_leave_by(call: Operation, escapes: FrameEscapes) -> bool:
    """Whether a call that comes last in its block needs nothing of the frame, and may be a jump."""
    function = call.parent_op()
    assert function is not None
    is_forbidden = abi.NO_TAIL_CALLS in function.attributes or abi.is_no_tail_call(call)
    return not is_forbidden and not escapes.reach_end_of(call.parent)
