"""Which blocks run without a prologue.

A frame, once made, stays until the function is left. So an exit can do without one if no block
that needs a frame reaches it. The blocks that lead to such an exit have no frame, all others have
one, and a prologue stands on each edge from the first kind to the second. Blocks go by their
numbers in the CFG.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xdsl.ir import Block

from ...analysis.cfg import Edge
from ...analysis.frequency import Frequencies
from ...analysis.machine_code import MachineCode
from ...dialects import mach

_MOST_PROLOGUES = 5
_LONGEST_FAST_PATH = 64
_FAIR_LENGTH = 32
"""What may be copied of a path that is entered as often after a call as before any."""


def reached_from(
    nodes: Iterable[int], neighbours: Sequence[Sequence[int]], avoided: Iterable[int] = ()
) -> set[int]:
    seen = set(avoided)
    found = [node for node in nodes if node not in seen]
    seen.update(found)
    for node in found:
        for neighbour in neighbours[node]:
            if neighbour not in seen:
                seen.add(neighbour)
                found.append(neighbour)
    return set(found)


def edges_into_frame(code: MachineCode, framed: set[int]) -> list[Edge]:
    return [
        Edge(code.ops[node][-1], position)
        for node, targets in enumerate(code.cfg.succs)
        if node not in framed and not framed.isdisjoint(targets)
        for position, target in enumerate(targets)
        if target in framed
    ]


def _returns(code: MachineCode) -> list[int]:
    exits = [node for node, targets in enumerate(code.cfg.succs) if not targets]
    return [node for node in exits if type(code.ops[node][-1]) is not mach.UNREACHABLE]


def framed_blocks(code: MachineCode, needy: set[int]) -> set[int] | None:
    """The blocks that have a frame, or None if no way out is better for lacking one."""
    if not needy or 0 in needy:
        return None
    late = reached_from(needy, code.cfg.succs)
    if not (early := reached_from(_returns(code), code.cfg.preds, avoided=late)):
        return None
    framed = set(range(len(code.ops))) - early
    edges = edges_into_frame(code, framed)
    if len({edge.target for edge in edges}) > _MOST_PROLOGUES or any(
        not edge.can_split or type(edge.terminator) is mach.LEAVE for edge in edges
    ):
        return None
    return framed


def blocks_after_calls(code: MachineCode) -> set[int] | None:
    """What `framed_blocks` will be, if allocation manages to need a frame only for calls."""
    has_early_exit = code.cfg.succs.count([]) > 1
    return framed_blocks(code, code.calling_blocks()) if has_early_exit else None


class FastPath(NamedTuple):
    shared: list[Block]
    """The blocks of the paths without calls that are also reached after a call, in order."""
    entries: list[Edge]
    """The edges into them from the other blocks of those paths."""


def fast_path(code: MachineCode, calling: set[int], late: set[int]) -> FastPath | None:
    """What must be copied for every path without calls to do without a frame, if that pays.

    `late` is what the `calling` blocks reach.
    """
    cfg, clean = code.cfg, _call_free_paths(code, calling)
    inside = clean & late
    if not 0 < sum(len(code.ops[node]) for node in inside) <= _LONGEST_FAST_PATH:
        return None
    shared = [cfg.blocks[node] for node in sorted(inside)]
    ops = [op for node in inside for op in code.ops[node]]
    if any(map(mach.label_of, shared)):
        return None
    if any(mach.names_its_table(op) or type(op) is mach.ASM for op in ops):
        return None
    if len({target for node in clean for target in cfg.succs[node]} - clean) > _MOST_PROLOGUES:
        return None
    entries: list[Edge] = []
    returning: list[Edge] = []
    for edge in edges_into_frame(code, inside):
        if (source := cfg.number[edge.source]) in clean:
            entries.append(edge)
        elif cfg.succs[cfg.succs[source][edge.position]]:
            returning.append(edge)  # Calls that only share the return say nothing of the way there.
    if not returning:
        return FastPath(shared, entries) if entries else None
    frequencies = Frequencies(cfg)
    early, after_call = (sum(map(frequencies.of_edge, each)) for each in (entries, returning))
    return FastPath(shared, entries) if after_call * len(ops) < _FAIR_LENGTH * early else None


def _call_free_paths(code: MachineCode, calling: set[int]) -> set[int]:
    """The blocks on the paths from the entry to a return that make no call."""
    reached = reached_from([0], code.cfg.succs, avoided=calling)
    others = set(range(len(code.ops))) - reached
    return reached_from(_returns(code), code.cfg.preds, avoided=others)
