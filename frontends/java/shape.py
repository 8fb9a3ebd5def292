"""What the optimising compiler must know about a method's blocks before it reaches them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import or_

from .flow import BasicBlock, Flow
from .opcodes import Family


@dataclass(frozen=True)
class Shape:
    loop_writes: dict[BasicBlock, int] | None
    """For each loop header, a bit for each local that its loop writes. None if a loop has several
    entries, so that no order of the blocks puts all that dominates a block before it."""
    looping: frozenset[BasicBlock]
    """The blocks in loops, apart from cold ones."""
    cold: frozenset[BasicBlock]
    """The blocks that only an exception leads to, or from which only one leads on."""


def _loops(flow: Flow) -> dict[BasicBlock, set[BasicBlock]] | None:
    """Each loop's blocks, by its header."""
    position = {block: index for index, block in enumerate(flow.blocks)}
    predecessors: dict[BasicBlock, list[BasicBlock]] = {block: [] for block in flow.blocks}
    for block in flow.blocks:
        for target in block.targets():
            predecessors[target].append(block)
    loops = {header: {header} for header in flow.blocks if header.is_loop_header}
    for header, body in loops.items():
        pending = [block for block in predecessors[header] if position[block] >= position[header]]
        while pending:
            if (block := pending.pop()) not in body:
                if position[block] < position[header]:
                    return None
                body.add(block)
                pending += predecessors[block]
    return loops


def _cold(flow: Flow) -> frozenset[BasicBlock]:
    doomed: set[BasicBlock] = set()
    for block in reversed(flow.blocks):
        returns = block.instructions[-1].opcode.family is Family.RETURN
        if not returns and doomed.issuperset(block.successors):
            doomed.add(block)
    warm = {flow.blocks[0]}
    for block in flow.blocks:
        if block in warm:
            warm.update(block.successors)
    return frozenset(doomed.union(block for block in flow.blocks if block not in warm))


@lru_cache(maxsize=4096)
def shape_of(flow: Flow) -> Shape:
    loops, cold = _loops(flow), _cold(flow)
    if loops is None:
        return Shape(None, frozenset(flow.blocks), cold)
    writes = {
        header: reduce(or_, (block.written_locals for block in body))
        for header, body in loops.items()
    }
    return Shape(writes, frozenset().union(*loops.values()) - cold, cold)
