"""Orders blocks so that the hottest edges fall through.

Edges join blocks into chains, in the order of what falling through saves: a whole instruction for
a jump, and only the cost of being taken for a branch. A branch back to a loop's header is never
made to fall through, as that would put a jump inside the loop.
"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import DenseArrayBase
from xdsl.ir import Block

from ...analysis.cfg import CFG, Edge, edges_from, ops_of
from ...analysis.frequency import WEIGHTS, Frequencies
from ...analysis.liveness import instructions_of
from ...dialects import mach
from ...dialects.interfaces import dense_sizes, read_sizes
from ...dialects.mach import Flow, FuncOp, Machine
from ...dialects.mach.llc_stage import Stage
from ..ssa.edit.cloning import Copy
from ..ssa.edit.edges import erase_blocks, pruned_cfg, set_terminator
from ..ssa.edit.ops import append, erase
from .stage import MachinePass, first_instruction, last_instruction

_TAKEN_COST = 0.4
"""Of a taken branch, beside a jump's 1."""
_COLD = 1 / 500
_LONGEST_TAIL = 6
_LONGEST_HOT_TAIL = 12
_HOT = 2.0


@dataclass(frozen=True)
class LayOutBlocksPass(MachinePass):
    """Orders blocks by frequency, with cold ones last, and turns branches to fall through.

    Edges skip blocks that only jump. With `duplicate_tails`, a jump that is left is replaced by a
    copy of its target, if that is short and ends in a branch or a return.
    """

    name = "mach-lay-out-blocks"
    mir_stages = tuple(Stage)

    duplicate_tails: bool = True

    def run(self, function: FuncOp, machine: Machine) -> None:
        if any(mach.label_of(block) for block in function.body.blocks):
            return  # Blocks read from MIR may fall through in ways that only LLVM knows.
        _skip_empty_blocks(function)
        frequencies = Frequencies(pruned_cfg(function.body))
        order = _order(frequencies)
        if self.duplicate_tails:
            order = _duplicate_tails(order, frequencies)
        region = function.body
        for block in order:
            region.add_block(region.detach_block(block))
        for block, following in zip(order, [*order[1:], None], strict=True):
            _orient_branch(block, following, frequencies, machine)


def _skip_empty_blocks(function: FuncOp) -> None:
    firsts = ((block, first_instruction(block)) for block in function.body.blocks)
    forwards = {
        block: op.successors[0]
        for block, op in firsts
        if type(op) is mach.JUMP and not (block.args or op.operands or op.attributes)
    }

    def destination(block: Block) -> Block:
        path: dict[Block, None] = {}
        while block in forwards and block not in path:
            path[block] = None
            block = forwards[block]
        forwards.update(dict.fromkeys(path, block))
        return block

    for block in function.body.blocks if forwards else ():
        last = last_instruction(block)
        if any(successor in forwards for successor in last._successors):
            edges = edges_from(block)
            last.successors = [destination(e.target) if e.can_split else e.target for e in edges]
        if last.opcode.flow is Flow.BRANCH and not last.operands and not last.form.explicit_defs:
            first, second = last._successors
            if first is second and last.opcode.effect in (mach.Effect.NONE, mach.Effect.READ):
                set_terminator(block, mach.JUMP(successors=[first]))


def _saving(edge: Edge, frequencies: Frequencies) -> float:
    flow = last_instruction(edge.source).opcode.flow
    if flow is Flow.JUMP or (flow is Flow.INVOKE and edge.position == 0):
        return frequencies.of_edge(edge)
    loop = frequencies.forest.loop_of(edge.target)
    goes_back = loop is not None and loop.header is edge.target and edge.source in loop
    return _TAKEN_COST * frequencies.of_edge(edge) if flow is Flow.BRANCH and not goes_back else 0.0


def _order(frequencies: Frequencies) -> list[Block]:
    cfg: CFG = frequencies.forest.cfg
    how_often = frequencies.blocks
    edges = [(_saving(edge, frequencies), edge) for b in cfg.blocks for edge in edges_from(b)]
    following: dict[Block, Block] = {}
    heads = {block: block for block in cfg.blocks}
    """By the last block of each chain."""
    tails = dict(heads)
    """By the first block of each chain."""
    for saving, edge in sorted(edges, key=lambda pair: -pair[0]):
        source, target = edge.source, edge.target
        if (
            saving > 0
            and source in heads
            and target in tails
            and heads[source] is not target
            and target is not cfg.entry
            and how_often[source] > _COLD * how_often[target]
        ):
            following[source] = target
            head, tail = heads.pop(source), tails.pop(target)
            heads[tail], tails[head] = head, tail
    chains: list[list[Block]] = []
    for head in tails:
        chains.append([head])
        while chains[-1][-1] in following:
            chains[-1].append(following[chains[-1][-1]])

    def rank(chain: list[Block]) -> tuple[bool, int]:
        is_cold = max(how_often[block] for block in chain) < _COLD
        return is_cold, min(cfg.number[block] for block in chain)

    return [block for chain in sorted(chains, key=rank) for block in chain]


def _duplicate_tails(order: list[Block], frequencies: Frequencies) -> list[Block]:
    """Each block takes at most one copy, of bounded length, so growth is linear."""
    for block, following in zip(order, [*order[1:], None], strict=True):
        jump = last_instruction(block)
        if type(jump) is not mach.JUMP or jump.attributes or frequencies.blocks[block] < _COLD:
            continue
        target = jump.successors[0]
        if target is following or target is block or target.args:
            continue
        longest = _LONGEST_HOT_TAIL if frequencies.blocks[block] > _HOT else _LONGEST_TAIL
        if _is_copyable(target, longest, following):
            erase(jump)
            copy = Copy()
            for op in ops_of(target):
                append(copy.op(op), block)
            frequencies.probabilities[block] = frequencies.probabilities[target]
    unreachable = CFG(frequencies.forest.cfg.region).unreachable()
    erase_blocks(unreachable)
    return [block for block in order if block.parent is not None]


def _is_copyable(target: Block, longest: int, following: Block | None) -> bool:
    op = target.first_op
    for _ in range(longest):
        op = op and op.next_op
    if op is not None:
        return False
    last = last_instruction(target)
    if last.opcode.flow not in (Flow.BRANCH, Flow.EXIT):
        return False
    # Attributes may name a place in the code, as a safepoint's do.
    return not any(
        op.results or op.opcode.is_call or op.attributes.keys() - {WEIGHTS}
        for op in instructions_of(target)
    )


def _orient_branch(
    block: Block, following: Block | None, frequencies: Frequencies, machine: Machine
) -> None:
    """The second edge should fall through. If neither can, it needs a jump: make it the rarer."""
    branch = last_instruction(block)
    if branch.opcode.flow is not Flow.BRANCH:
        return
    taken, other = branch._successors
    first, second = frequencies.probabilities[block]
    if other is following or (taken is not following and first >= second):
        return
    if (inverted := machine.inverted(branch)) is None:
        return
    inverted.set_edges([other, taken], branch.arguments[::-1])
    inverted.weights = branch.weights and branch.weights[::-1]
    if type(counts := branch.attributes.get(WEIGHTS)) is DenseArrayBase:
        inverted.attributes[WEIGHTS] = dense_sizes(tuple(read_sizes(counts))[::-1])
    set_terminator(block, inverted)
