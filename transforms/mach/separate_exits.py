"""Prepares for shrink-wrapping."""

from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.ir import Block, Operation

from ...analysis.cfg import CFG, Edge, successors
from ...analysis.liveness import instructions_of
from ...dialects import mach
from ...dialects.ext.abi import CALLS_SETJMP
from ...dialects.interfaces import wants_small_code
from ...dialects.mach import FuncOp, Instr, Machine
from ...rewriting import Pattern, Rewriter, apply_once
from ...rewriting.planned import FunctionRewrite
from ..ssa.edit.cloning import Copy, clone_blocks
from ..ssa.edit.edges import pruned_cfg, redirect
from ..ssa.edit.repair import repair_ssa
from .shrink_wrapping import FastPath, calling_blocks, edges_into_frame, fast_path, reached_from
from .stage import MachinePass, last_instruction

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


@dataclass(eq=False, repr=False)
class CopyFastPath(FunctionRewrite[FuncOp]):
    """The blocks that run both before and after a rare call get a copy for before it."""

    roots = (FuncOp,)

    path: FastPath

    def carry_out(self, rewriter: Rewriter) -> None:
        copy = clone_blocks(self.path.shared, self.path.shared[-1])
        for edge in self.path.entries:
            redirect(edge, copy.blocks[edge.target])
        repair_ssa(self.function.body, [copy])


class SeparateExitsPass(MachinePass):
    """Gives the paths that make no call their own copy of the short tail that leads to a return.

    They can then run without a prologue, as the base case of a recursion does. Where calls are
    rare, as to grow a buffer, all of the way round them is copied.
    """

    name = "mach-separate-exits"
    patterns = (CopyFastPath, CopyExitTail)

    def applies_to(self, function: FuncOp) -> bool:
        return not wants_small_code(function)

    def run(self, function: FuncOp, machine: Machine) -> None:
        cfg = pruned_cfg(function.body)
        if len(cfg.blocks) == 1 or not (calling := set(calling_blocks(cfg))):
            return
        is_plain = (
            mach.CONVENTION not in function.attributes and CALLS_SETJMP not in function.attributes
        )
        if is_plain and (path := fast_path(cfg, calling)) and CopyFastPath(function, path).apply():
            return
        exits = EarlyExits(cfg, calling)
        apply_once([CopyExitTail(exits)], exits.edges)


class EarlyExits:
    """The edges by which a path without calls joins the others, shortly before it returns."""

    def __init__(self, cfg: CFG, calling: set[Block]) -> None:
        self.cfg = cfg
        self.edges: dict[Operation, list[Edge]] = {}
        """By their terminator."""
        self.tails: dict[Block, set[Block]] = {}
        """By their first block."""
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
        if (
            block in calling
            or mach.label_of(block)
            or mach.names_its_table(last_instruction(block))
        ):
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
