"""Prepares for shrink-wrapping."""

from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.ir import Block, Operation

from ...analysis.cfg import CFG, Edge, successors
from ...analysis.liveness import instructions_of
from ...dialects import mach
from ...dialects.mach import FuncOp, Instr, Machine
from ...rewriting import Pattern, Rewriter, apply_once
from ..ssa.edit.cloning import Copy, clone_blocks
from ..ssa.edit.edges import pruned_cfg, redirect
from .shrink_wrapping import calling_blocks, edges_into_frame, reached_from
from .stage import MachinePass

_LONGEST_TAIL = 32


@dataclass(eq=False, repr=False)
class CopyExitTail(Pattern):
    """A branch from a path without calls goes to a copy of its target's tail. Copies are shared.

    No value leaves a set of blocks that holds all their successors, so SSA form survives.
    """

    roots = (Instr,)

    exits: EarlyExits
    copy: Copy = field(default_factory=Copy)

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        cfg, copies = self.exits.cfg, self.copy.blocks
        for edge in self.exits.edges.get(op, ()):
            if tail := self.exits.tails.get(edge.target):
                new = sorted(
                    (block for block in tail if block not in copies), key=cfg.number.__getitem__
                )
                clone_blocks(new, next(reversed(copies.values()), cfg.blocks[-1]), self.copy)
                redirect(edge, copies[edge.target])


class SeparateExitsPass(MachinePass):
    """Gives the paths that make no call their own copy of the short tail that leads to a return.

    They can then run without a prologue, as the base case of a recursion does.
    """

    name = "mach-separate-exits"
    patterns = (CopyExitTail,)

    def run(self, function: FuncOp, machine: Machine) -> None:
        exits = EarlyExits(pruned_cfg(function.body))
        apply_once([CopyExitTail(exits)], exits.edges)


class EarlyExits:
    """The edges by which a path without calls joins the others, shortly before it returns."""

    def __init__(self, cfg: CFG) -> None:
        self.cfg = cfg
        self.edges: dict[Operation, list[Edge]] = {}
        """By their terminator."""
        self.tails: dict[Block, set[Block]] = {}
        """By their first block."""
        calling = set(calling_blocks(cfg))
        for edge in edges_into_frame(cfg, reached_from(calling)):
            if edge.target not in self.tails:
                self.tails[edge.target] = _short_tail(edge.target, cfg, calling)
            if self.tails[edge.target] and edge.can_split:
                self.edges.setdefault(edge.terminator, []).append(edge)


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
