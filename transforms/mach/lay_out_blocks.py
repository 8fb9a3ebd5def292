"""Puts blocks in order, and fits their jumps and branches to it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.dialects.builtin import DenseArrayBase
from xdsl.ir import Block

from ...analysis.cfg import Edge
from ...analysis.frequency import WEIGHTS, Frequencies
from ...analysis.liveness import instructions_of
from ...dialects import mach
from ...dialects.interfaces import dense_sizes, read_sizes, wants_small_code
from ...dialects.mach import Effect, Flow, FuncOp, Instr, Machine
from ...dialects.mach.llc_stage import Stage
from ...ir import blocks_of, operands_of, ops_of, successors_of
from ...rewriting import Pattern, Rewriter, apply_once
from ...rewriting.planned import FunctionRewrite
from ..ssa.edit.cloning import Copy
from ..ssa.edit.edges import pruned_cfg, redirect
from .block_order import COLD, best_order
from .stage import MachinePass, first_instruction, last_instruction

_LONGEST_TAILS = ((2.0, 12), (1 / 4, 6), (COLD, 2))
"""By how often the jump runs at least, the most instructions that may replace it."""
_LONGEST_DISPATCH = 20
_MOST_DISPATCH_EDGES = 1 << 16
"""Each copy of a dispatch has an edge to every handler."""


@dataclass(eq=False, repr=False)
class SkipEmptyBlocks(Pattern):
    """An edge to a block that only jumps goes straight to where the jumps end."""

    roots = (Instr,)

    destinations: Mapping[Block, Block]

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        for position, target in enumerate(successors_of(op)):
            destination = self.destinations.get(target, target)
            if destination is not target and (edge := Edge(op, position)).can_split:
                redirect(edge, destination)


class JumpIfEdgesAgree(Pattern):
    """A branch that goes to one block either way is a jump."""

    roots = (Instr,)

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if op.opcode.flow is not Flow.BRANCH or operands_of(op) or op.form.explicit_defs:
            return
        taken, other = successors_of(op)
        if taken is other and op.opcode.effect in (Effect.NONE, Effect.READ):
            rewriter.replace(op, mach.JUMP(successors=[taken]))


@dataclass(eq=False, repr=False)
class OrderBlocks(FunctionRewrite[FuncOp]):
    """A function's blocks are put in the planned order."""

    roots = (FuncOp,)

    order: list[Block]

    def carry_out(self, rewriter: Rewriter) -> None:
        region = self.function.body
        if self.order != blocks_of(region):
            for block in self.order:
                region.add_block(region.detach_block(block))
            rewriter.notify_op_modified(self.function)


@dataclass(eq=False, repr=False)
class DuplicateTail(Pattern):
    """A jump that cannot fall through becomes a copy of its short target.

    The copy ends in no jump, so each block takes at most one. Each handler of an interpreter so
    gets its own indirect jump, though the allocator has seen one, and kept the state in one place.
    """

    roots = (mach.JUMP,)

    frequencies: Frequencies
    is_small: bool = False
    """The code is to be short, so a jump is replaced only by one instruction."""

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        block, (target,) = op.parent, successors_of(op)
        assert block is not None
        frequency = self.frequencies.blocks.get(block, 0.0)
        if op.attributes or target in (block, block.next_block) or target.args:
            return
        longest = next((length for least, length in _LONGEST_TAILS if frequency >= least), 0)
        if mach.names_its_table(last := last_instruction(target)) and frequency >= COLD:
            is_affordable = len(successors_of(last)) ** 2 <= _MOST_DISPATCH_EDGES
            longest = _LONGEST_DISPATCH if is_affordable else 0
        if self.is_small:
            longest = 1 if last.opcode.flow is Flow.EXIT else 0
        if _is_copyable(target, longest):
            copy = Copy()
            rewriter.replace(op, [copy.op(each) for each in ops_of(target)])
            self.frequencies.probabilities[block] = self.frequencies.probabilities[target]


@dataclass(eq=False, repr=False)
class InvertBranch(Pattern):
    """The second edge should fall through. If neither can, it needs a jump: make it the rarer."""

    roots = (Instr,)

    machine: Machine
    frequencies: Frequencies

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        block, probabilities = op.parent, self.frequencies.probabilities
        if op.opcode.flow is not Flow.BRANCH or block is None or block not in probabilities:
            return
        taken, other = successors_of(op)
        first, second = probabilities[block]
        if other is block.next_block or (taken is not block.next_block and first >= second):
            return
        if (inverted := self.machine.inverted(op)) is None:
            return
        inverted.set_edges([other, taken], op.arguments[::-1])
        inverted.weights = op.weights and op.weights[::-1]
        if type(counts := op.attributes.get(WEIGHTS)) is DenseArrayBase:
            inverted.attributes[WEIGHTS] = dense_sizes(tuple(read_sizes(counts))[::-1])
        rewriter.replace(op, inverted)
        probabilities[block] = [second, first]


@dataclass(frozen=True)
class LayOutBlocksPass(MachinePass):
    """Orders blocks by frequency, with cold ones last, and turns branches to fall through.

    Edges skip blocks that only jump. With `duplicate_tails`, a jump that is left is replaced by a
    copy of its target, if that is short and ends in a branch, a return or a jump through a table.
    """

    name = "mach-lay-out-blocks"
    patterns = (SkipEmptyBlocks, JumpIfEdgesAgree, OrderBlocks, DuplicateTail, InvertBranch)
    mir_stages = tuple(Stage)

    duplicate_tails: bool = True

    def run(self, function: FuncOp, machine: Machine) -> None:
        if any(mach.label_of(block) for block in function.body.blocks):
            return  # Blocks read from MIR may fall through in ways that only LLVM knows.
        apply_once([SkipEmptyBlocks(jump_destinations(function))], _terminators(function))
        apply_once([JumpIfEdgesAgree()], _terminators(function))
        frequencies = Frequencies(pruned_cfg(function.body))
        OrderBlocks(function, best_order(frequencies)).apply()
        if self.duplicate_tails and apply_once(
            [DuplicateTail(frequencies, wants_small_code(function))], _terminators(function)
        ):
            pruned_cfg(function.body)
        apply_once([InvertBranch(machine, frequencies)], _terminators(function))


def _terminators(function: FuncOp) -> list[Instr]:
    return [last_instruction(block) for block in blocks_of(function.body)]


def jump_destinations(function: FuncOp) -> dict[Block, Block]:
    """For each block that only jumps, where the jumps end, or a block of their cycle."""
    firsts = ((block, first_instruction(block)) for block in blocks_of(function.body))
    destinations = {
        block: op.successors[0]
        for block, op in firsts
        if type(op) is mach.JUMP and not (block.args or operands_of(op) or op.attributes)
    }
    for block in destinations:
        path: dict[Block, None] = {}
        end = block
        while end in destinations and end not in path:
            path[end] = None
            end = destinations[end]
        destinations.update(dict.fromkeys(path, end))
    return destinations


def _is_copyable(target: Block, longest: int) -> bool:
    op = target.first_op
    for _ in range(longest):
        op = op and op.next_op
    if op is not None:
        return False
    last = last_instruction(target)
    if last.opcode.flow not in (Flow.BRANCH, Flow.EXIT) and not mach.names_its_table(last):
        return False
    # Attributes may name a place in the code, as a safepoint's do.
    return not any(
        op.results or op.opcode.is_call or type(op) is mach.ASM or op.attributes.keys() - {WEIGHTS}
        for op in instructions_of(target)
    )
