"""Where the status flags hold something that is still to be read."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from xdsl.ir import Block, Operation

from ...analysis.cfg import successors
from ...dialects.lir import Flags, X86Instr
from ...dialects.mach import ASM, FuncOp, Instr
from ...ir import successors_of

_KEEPS = Flags.KEEPS


def status_of(op: Operation) -> Flags:
    return status_of_class(type(op))


@cache
def status_of_class(op_class: type[Operation]) -> Flags:
    if issubclass(op_class, X86Instr):
        return op_class.opcode.status
    is_foreign = op_class is ASM or (issubclass(op_class, Instr) and op_class.opcode.is_call)
    return Flags.CLOBBERS if is_foreign else Flags.KEEPS


def _first_status(block: Block) -> Flags:
    """That of the first op that reads or writes the flags, if any does."""
    op = block.first_op
    while op is not None:
        if (status := status_of_class(type(op))) is not _KEEPS:
            return status
        op = op.next_op
    return _KEEPS


class LiveFlags:
    """The flags are live after an op if some path from it meets a reader before a writer.

    A question looks ahead in the code as it is then, and the answer is kept. So no edit may make
    the flags live after an op that is still to be asked about.
    """

    def __init__(self, function: FuncOp) -> None:
        self._body = function.body
        self._after: dict[Operation, bool] = {}
        self._into: dict[Block, bool] = {}

    def are_dead_after(self, op: Operation) -> bool:
        is_own = op.parent is not None and op.parent.parent is self._body
        return is_own and not self._are_live_after(op)

    def _are_live_after(self, op: Operation) -> bool:
        passed: list[Operation] = []
        while (is_live := self._after.get(op)) is None:
            passed.append(op)
            if (following := op.next_op) is None:
                is_live = self._are_live_into(successors_of(op))
                break
            if (status := status_of_class(type(following))) is not _KEEPS:
                is_live = status.reads
                break
            op = following
        for each in passed:
            self._after[each] = is_live
        return is_live

    def _are_live_into(self, blocks: Sequence[Block]) -> bool:
        """It settles each block that the flags would reach, so that none is read twice."""
        into, pending = self._into, [*blocks]
        passed_on_by: dict[Block, list[Block]] = {}
        while pending:
            if (block := pending.pop()) in into:
                continue
            status = _first_status(block)
            into[block] = status.reads
            for target in successors(block) if status is _KEEPS else ():
                passed_on_by.setdefault(target, []).append(block)
                pending.append(target)
        live = [block for block in passed_on_by if into[block]]
        for block in live:
            for source in passed_on_by.get(block, ()):
                if not into[source]:
                    into[source] = True
                    live.append(source)
        return any(map(into.__getitem__, blocks))

    def readers(self, op: Operation) -> list[X86Instr] | None:
        """Those that read what `op` sets. None if one is in another block or has no condition."""
        found: list[X86Instr] = []
        while self._are_live_after(op):
            if op.next_op is None:
                return None
            op = op.next_op
            if status_of(op) is Flags.CARRIES:
                return None
            if isinstance(op, X86Instr) and op.opcode.status is Flags.READS:
                found.append(op)
        return found
