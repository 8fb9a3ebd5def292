"""What the optimising compiler must know about a method's blocks before it reaches them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from .flow import BasicBlock, Flow
from .opcodes import Family


@dataclass(frozen=True)
class Shape:
    loop_writes: dict[BasicBlock, int] | None
    """For each loop header, a bit for each local that its loop writes. None if a loop has several
    entries, so that no order of the blocks puts all that dominates a block before it."""
    cold: frozenset[BasicBlock]
    """The blocks that only an exception leads to, or from which only one leads on."""


def _loop_writes(flow: Flow) -> dict[BasicBlock, int] | None:
    position = {block: index for index, block in enumerate(flow.blocks)}
    predecessors: dict[BasicBlock, list[BasicBlock]] = {block: [] for block in flow.blocks}
    for block in flow.blocks:
        for target in block.targets():
            predecessors[target].append(block)
    writes: dict[BasicBlock, int] = {}
    for header in flow.blocks:
        if not header.is_loop_header:
            continue
        pending = [block for block in predecessors[header] if position[block] >= position[header]]
        body = {header}
        writes[header] = header.written_locals
        while pending:
            if (block := pending.pop()) not in body:
                if position[block] < position[header]:
                    return None
                body.add(block)
                writes[header] |= block.written_locals
                pending += predecessors[block]
    return writes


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
    return Shape(_loop_writes(flow), _cold(flow))
