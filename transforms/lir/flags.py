"""Where the status flags hold something that is still to be read."""

from __future__ import annotations

from functools import cache

from xdsl.ir import Block, Operation

from ...analysis.cfg import edges_into
from ...dialects.lir import Flags, X86Instr
from ...dialects.mach import ASM, FuncOp, Instr
from ...ir import ops_of


def status_of(op: Operation) -> Flags:
    return _status(type(op))


@cache
def _status(op_class: type[Operation]) -> Flags:
    if issubclass(op_class, X86Instr):
        return op_class.opcode.status
    is_foreign = op_class is ASM or (issubclass(op_class, Instr) and op_class.opcode.is_call)
    return Flags.CLOBBERS if is_foreign else Flags.KEEPS


class LiveFlags:
    """The flags are live after an op if some path from it meets a reader before a writer."""

    def __init__(self, function: FuncOp) -> None:
        self.function = function
        self.after: set[Operation] = set()
        self.into: set[Block] = set()
        pending = [block for block in function.body.blocks if self._scan(block, live=False)]
        while pending:
            block = pending.pop()
            if block not in self.into:
                self.into.add(block)
                sources = (edge.source for edge in edges_into(block))
                pending += [source for source in sources if self._scan(source, live=True)]

    def _scan(self, block: Block, live: bool) -> bool:
        keeps = Flags.KEEPS
        for op in reversed(ops_of(block)):
            if live:
                self.after.add(op)
            if (status := _status(type(op))) is not keeps:
                live = status.reads
        return live

    def are_dead_after(self, op: Operation) -> bool:
        return op not in self.after and op.parent_op() is self.function

    def readers(self, op: Operation) -> list[X86Instr] | None:
        """Those that read what `op` sets. None if one is in another block or has no condition."""
        found: list[X86Instr] = []
        while op in self.after:
            if op.next_op is None:
                return None
            op = op.next_op
            if status_of(op) is Flags.CARRIES:
                return None
            if isinstance(op, X86Instr) and op.opcode.status is Flags.READS:
                found.append(op)
        return found
