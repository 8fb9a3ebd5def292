"""Which blocks run without a prologue.

A frame, once made, stays until the function is left. So an exit can do without one if no block
that needs a frame reaches it. The blocks that lead to such an exit have no frame, all others have
one, and a prologue stands on each edge from the first kind to the second.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from xdsl.ir import Block

from ...analysis.cfg import CFG, Edge, edges_from, successors
from ...analysis.frequency import Frequencies
from ...analysis.liveness import instructions_of
from ...dialects import mach

_MOST_PROLOGUES = 5
_LONGEST_FAST_PATH = 64
_FAIR_LENGTH = 32
"""What may be copied of a path that is entered as often after a call as before any."""


def reached_from(blocks: Iterable[Block]) -> set[Block]:
    found = set(blocks)
    pending = list(found)
    while pending:
        for successor in successors(pending.pop()):
            if successor not in found:
                found.add(successor)
                pending.append(successor)
    return found


def calling_blocks(cfg: CFG) -> list[Block]:
    return [b for b in cfg.blocks if any(op.opcode.is_call for op in instructions_of(b))]


def edges_into_frame(cfg: CFG, framed: set[Block]) -> list[Edge]:
    outside = [block for block in cfg.blocks if block not in framed]
    return [edge for block in outside for edge in edges_from(block) if edge.target in framed]


def framed_blocks(cfg: CFG, needy: Iterable[Block]) -> set[Block] | None:
    """The blocks that have a frame, or None if no way out is better for lacking one."""
    late = reached_from(needy)
    exits = (block for block in cfg.blocks if not successors(block) and block not in late)
    pending = [block for block in exits if type(block.last_op) is not mach.UNREACHABLE]
    if not late or not pending:
        return None
    framed = set(cfg.blocks).difference(pending)
    while pending:
        for predecessor in cfg.predecessors(pending.pop()):
            if predecessor in framed:
                framed.remove(predecessor)
                pending.append(predecessor)
    edges = edges_into_frame(cfg, framed)
    if len({edge.target for edge in edges}) > _MOST_PROLOGUES or any(
        not edge.can_split or type(edge.terminator) is mach.LEAVE for edge in edges
    ):
        return None
    return framed


def blocks_after_calls(cfg: CFG) -> set[Block] | None:
    """What `framed_blocks` will be, if allocation manages to need a frame only for calls."""
    has_early_exit = sum(not targets for targets in cfg.succs) > 1
    return framed_blocks(cfg, calling_blocks(cfg)) if has_early_exit else None


class FastPath(NamedTuple):
    shared: list[Block]
    """The blocks of the paths without calls that are also reached after a call, in order."""
    entries: list[Edge]
    """The edges into them from the other blocks of those paths."""


def fast_path(cfg: CFG, calling: set[Block]) -> FastPath | None:
    """What must be copied for every path without calls to do without a frame, if that pays."""
    clean = _call_free_paths(cfg, calling)
    late = reached_from(calling) if clean else set[Block]()
    shared = [block for block in cfg.blocks if block in clean and block in late]
    ops = [op for block in shared for op in instructions_of(block)]
    if not shared or len(ops) > _LONGEST_FAST_PATH or any(map(mach.label_of, shared)):
        return None
    if any(mach.names_its_table(op) or type(op) is mach.ASM for op in ops):
        return None
    leaving = {target for block in clean for target in successors(block) if target not in clean}
    if len(leaving) > _MOST_PROLOGUES:
        return None
    inside, frequencies = set(shared), Frequencies(cfg)
    arriving = edges_into_frame(cfg, inside)
    entries = [edge for edge in arriving if edge.source in clean]
    # Calls that only share the return say nothing of the way there.
    returning = [edge for edge in arriving if edge.source not in clean and successors(edge.target)]
    early, after_call = (sum(map(frequencies.of_edge, each)) for each in (entries, returning))
    return FastPath(shared, entries) if after_call * len(ops) < _FAIR_LENGTH * early else None


def _call_free_paths(cfg: CFG, calling: set[Block]) -> set[Block]:
    """The blocks on the paths from the entry to a return that make no call."""
    reached = {cfg.entry} - calling
    pending = list(reached)
    while pending:
        found = set(successors(pending.pop())) - calling - reached
        reached |= found
        pending += found
    exits = (block for block in reached if not successors(block))
    clean = {block for block in exits if type(block.last_op) is not mach.UNREACHABLE}
    pending = list(clean)
    while pending:
        found = reached.intersection(cfg.predecessors(pending.pop())) - clean
        clean |= found
        pending += found
    return clean
