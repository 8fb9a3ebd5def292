"""Prepares for shrink-wrapping."""

from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.ir import Block, Operation

from ...analysis.cfg import Edge
from ...analysis.machine_code import MachineCode
from ...dialects import mach
from ...dialects.ext.abi import CALLS_SETJMP
from ...dialects.interfaces import wants_small_code
from ...dialects.mach import FuncOp, Instr, Machine
from ...rewriting import Pattern, Rewriter, apply_once
from ...rewriting.planned import FunctionRewrite
from ..ssa.edit.cloning import Copy, clone_blocks
from ..ssa.edit.edges import redirect
from ..ssa.edit.repair import repair_ssa
from .shrink_wrapping import FastPath, edges_into_frame, fast_path, reached_from
from .stage import MachinePass, pruned_code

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
        code = pruned_code(function)
        if len(code.ops) == 1 or not (calling := code.calling_blocks()) or 0 in calling:
            return
        late = reached_from(calling, code.cfg.succs)
        is_plain = (
            mach.CONVENTION not in function.attributes and CALLS_SETJMP not in function.attributes
        )
        path = fast_path(code, calling, late) if is_plain else None
        if path and CopyFastPath(function, path).apply():
            return
        if (exits := EarlyExits(code, calling, late)).edges:
            apply_once([CopyExitTail(exits)], exits.edges)


class EarlyExits:
    """The edges by which a path without calls joins the others, shortly before it returns."""

    def __init__(self, code: MachineCode, calling: set[int], late: set[int]) -> None:
        self.cfg = code.cfg
        self.edges: dict[Operation, list[Edge]] = {}
        """By their terminator."""
        self.tails: dict[Block, set[Block]] = {}
        """By their first block."""
        for edge in edges_into_frame(code, late):
            if edge.target not in self.tails:
                self.tails[edge.target] = _short_tail(code.cfg.number[edge.target], code, calling)
            if self.tails[edge.target] and edge.can_split:
                self.edges.setdefault(edge.terminator, []).append(edge)


def _short_tail(first: int, code: MachineCode, calling: set[int]) -> set[Block]:
    """All that `first` reaches, if that is little and has neither a call nor a loop."""
    blocks, tail, length = code.cfg.blocks, [first], 0
    for node in tail:
        ops = code.ops[node]
        if node in calling or mach.label_of(blocks[node]) or mach.names_its_table(ops[-1]):
            return set()
        if (length := length + len(ops)) > _LONGEST_TAIL:
            return set()
        for successor in code.cfg.succs[node]:
            if successor <= node or len(tail) > _LONGEST_TAIL:
                return set()
            if successor not in tail:
                tail.append(successor)
    return {blocks[node] for node in tail}
