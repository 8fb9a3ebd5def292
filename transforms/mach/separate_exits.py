"""Prepares for shrink-wrapping."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Block

from ...analysis.cfg import CFG, Edge, successors
from ...analysis.liveness import instructions_of
from ...dialects import mach
from ...dialects.mach import FuncOp, Machine
from ..ssa.edit.cloning import Copy, clone_blocks
from ..ssa.edit.edges import pruned_cfg, redirect
from .shrink_wrapping import calling_blocks, edges_into_frame, reached_from
from .stage import MachinePass

_LONGEST_TAIL = 32


@dataclass(frozen=True)
class SeparateExitsPass(MachinePass):
    """Gives the paths that make no call their own copy of the short tail that leads to a return.

    They can then run without a prologue, as the base case of a recursion does.
    """

    name = "mach-separate-exits"

    def run(self, function: FuncOp, machine: Machine) -> None:
        cfg = pruned_cfg(function.body)
        calling = set(calling_blocks(cfg))
        tails: dict[Block, set[Block]] = {}
        early: list[Edge] = []
        for edge in edges_into_frame(cfg, reached_from(calling)):
            if edge.target not in tails:
                tails[edge.target] = _short_tail(edge.target, cfg, calling)
            if tails[edge.target] and edge.can_split:
                early.append(edge)
        # No value leaves a set of blocks that holds all their successors, so SSA form survives.
        blocks = sorted(
            {b for edge in early for b in tails[edge.target]}, key=cfg.number.__getitem__
        )
        copy = clone_blocks(blocks, cfg.blocks[-1], Copy())
        for edge in early:
            redirect(edge, copy.blocks[edge.target])


def _short_tail(first: Block, cfg: CFG, calling: set[Block]) -> set[Block]:
    """All that `first` reaches, if that is little and has neither a call nor a loop."""
    tail, pending, length = {first}, [first], 0
    while pending:
        block = pending.pop()
        if block in calling or mach.label_of(block):
            return set()
        if (length := length + len(instructions_of(block))) > _LONGEST_TAIL:
            return set()
        for successor in successors(block):
            if cfg.number[successor] <= cfg.number[block]:
                return set()
            if successor not in tail:
                tail.add(successor)
                pending.append(successor)
    return tail
