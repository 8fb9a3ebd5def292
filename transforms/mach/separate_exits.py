"""Prepares for shrink-wrapping."""

from __future__ import annotations

from dataclasses import dataclass

from ...analysis.cfg import edges_into
from ...analysis.liveness import instructions_of
from ...dialects import mach
from ...dialects.mach import FuncOp, Machine
from ..ssa.edit.cloning import clone_blocks
from ..ssa.edit.edges import pruned_cfg, redirect
from .shrink_wrapping import calling_blocks, reached_from
from .stage import MachinePass

_LARGEST_EXIT = 10


@dataclass(frozen=True)
class SeparateExitsPass(MachinePass):
    """Gives the paths that make no call their own copy of a short block that returns.

    They can then run without a prologue, as the base case of a recursion does.
    """

    name = "mach-separate-exits"

    def run(self, function: FuncOp, machine: Machine) -> None:
        cfg = pruned_cfg(function.body)
        calling = set(calling_blocks(cfg))
        framed = reached_from(calling)
        for block in cfg.blocks:
            if (
                type(block.last_op) is mach.RETURN
                and block in framed
                and block not in calling
                and mach.label_of(block) is None
                and len(instructions_of(block)) <= _LARGEST_EXIT
            ):
                early = [edge for edge in edges_into(block) if edge.source not in framed]
                if early and all(edge.can_split for edge in early):
                    twin = clone_blocks([block], block).blocks[block]
                    for edge in early:
                        redirect(edge, twin)
