"""Puts blocks in order, and fits their jumps and branches to it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from operator import is_

from xdsl.dialects.builtin import DenseArrayBase
from xdsl.ir import Block, Operation, Region

from ...analysis.cfg import Edge
from ...analysis.frequency import WEIGHTS, Frequencies
from ...analysis.liveness import instructions_of
from ...dialects import mach
from ...dialects.interfaces import dense_sizes, read_sizes, wants_small_code
from ...dialects.mach import Effect, Flow, FuncOp, Instr, Machine
from ...dialects.mach.llc_stage import Stage
from ...ir import (
    blocks_of,
    first_op_of,
    links,
    operands_of,
    ops_of,
    successors_of,
    terminator_of,
    uses_of,
)
from ...rewriting import Pattern, Rewriter, apply_once
from ...rewriting.planned import FunctionRewrite
from ..ssa.edit.cloning import Copy
from ..ssa.edit.edges import pruned_cfg, redirect
from .block_order import COLD, best_order
from .stage import MachinePass, last_instruction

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
        if not all(map(is_, self.order, blocks_of(region))):
            links.order_blocks(region, self.order)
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
        if target is block.next_block or target is block or op.attributes or target.args:
            return
        number, shares = self.frequencies.forest.cfg.number, self.frequencies.shares
        frequency = self.frequencies.counts[number[block]]
        longest = next((length for least, length in _LONGEST_TAILS if frequency >= least), 0)
        if mach.names_its_table(last := last_instruction(target)) and frequency >= COLD:
            is_affordable = len(successors_of(last)) ** 2 <= _MOST_DISPATCH_EDGES
            longest = _LONGEST_DISPATCH if is_affordable else 0
        if self.is_small:
            longest = 1 if last.opcode.flow is Flow.EXIT else 0
        if _is_copyable(target, longest):
            copy = Copy()
            rewriter.replace(op, [copy.op(each) for each in ops_of(target)])
            shares[number[block]] = shares[number[target]]


@dataclass(eq=False, repr=False)
class InvertBranch(Pattern):
    """The second edge should fall through. If neither can, it needs a jump: make it the rarer."""

    roots = (Instr,)

    machine: Machine
    frequencies: Frequencies

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        block = op.parent
        if op.opcode.flow is not Flow.BRANCH or block is None:
            return
        (taken, other), following = successors_of(op), block.next_block
        if other is following or (node := self.frequencies.forest.cfg.number.get(block)) is None:
            return
        first, second = self.frequencies.shares[node]
        if taken is not following and first >= second:
            return
        if (inverted := self.machine.inverted(op)) is None:
            return
        inverted.set_edges([other, taken], op.arguments[::-1] if operands_of(op) else ())
        if weights := op.weights:
            inverted.weights = weights[::-1]
        if type(counts := op.attributes.get(WEIGHTS)) is DenseArrayBase:
            inverted.attributes[WEIGHTS] = dense_sizes(tuple(read_sizes(counts))[::-1])
        rewriter.replace(op, [inverted])
        self.frequencies.shares[node] = [second, first]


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
        body = function.body
        blocks = blocks_of(body)
        firsts = [*map(first_op_of, blocks)]
        if mach.LabelOp in map(type, firsts):
            return  # Blocks read from MIR may fall through in ways that only LLVM knows.
        if len(blocks) == 1 and blocks[0].first_use is None:
            return
        if destinations := jump_destinations([op for op in firsts if type(op) is mach.JUMP]):
            entering = {op: None for block in destinations for op, _ in uses_of(block)}
            apply_once([SkipEmptyBlocks(destinations)], entering)
        if idle := [op for op in map(terminator_of, blocks) if _has_twin_edges(op)]:
            apply_once([JumpIfEdgesAgree()], idle)
        frequencies = Frequencies(pruned_cfg(body))
        OrderBlocks(function, best_order(frequencies)).apply()
        if self.duplicate_tails and (jumps := _not_falling_through(body)):
            if apply_once([DuplicateTail(frequencies, wants_small_code(function))], jumps):
                pruned_cfg(body)
        apply_once([InvertBranch(machine, frequencies)], _not_falling_through(body))


def _has_twin_edges(op: Operation) -> bool:
    targets = successors_of(op)
    return len(targets) == 2 and targets[0] is targets[1]


def _not_falling_through(body: Region) -> list[Operation]:
    """The terminators whose last edge does not fall through."""
    blocks = blocks_of(body)
    return [
        op
        for op, following in zip_longest(map(terminator_of, blocks), blocks[1:])
        if (targets := successors_of(op)) and targets[-1] is not following
    ]


def jump_destinations(jumps: Iterable[Operation]) -> dict[Block, Block]:
    """For each block that is just one of `jumps`, where they end, or a block of their cycle."""
    destinations = {
        block: successors_of(op)[0]
        for op in jumps
        if (block := op.parent) and not (block.args or operands_of(op) or op.attributes)
    }
    for block in [block for block, target in destinations.items() if target in destinations]:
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
        if (op := op and op.next_op) is None:
            break
    else:
        return False
    last = last_instruction(target)
    if last.opcode.flow not in (Flow.BRANCH, Flow.EXIT) and not mach.names_its_table(last):
        return False
    # Attributes may name a place in the code, as a safepoint's do.
    return not any(
        op.results or op.opcode.is_call or type(op) is mach.ASM or op.attributes.keys() - {WEIGHTS}
        for op in instructions_of(target)
    )
