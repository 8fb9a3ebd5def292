"""The order of blocks in which the hottest edges fall through.

Edges join blocks into chains, in the order of what falling through saves: a whole instruction for
a jump, and only the cost of being taken for a branch. A branch back to a loop's header is never
made to fall through, as that would put a jump inside the loop. The chains of a loop stay together.
"""

from __future__ import annotations

from xdsl.ir import Block

from ...analysis.cfg import CFG, Edge, edges_from
from ...analysis.frequency import Frequencies
from ...dialects.mach import Flow
from .stage import last_instruction

COLD = 1 / 500
_TAKEN_COST = 0.4
"""Of a taken branch, beside a jump's 1."""


def _saving(edge: Edge, frequencies: Frequencies) -> float:
    flow = last_instruction(edge.source).opcode.flow
    if flow is Flow.JUMP or (flow is Flow.INVOKE and edge.position == 0):
        return frequencies.of_edge(edge)
    if flow is not Flow.BRANCH or _goes_back(edge, frequencies):
        return 0.0
    own, other = frequencies.of_edge(edge), Edge(edge.terminator, 1 - edge.position)
    # If neither edge falls through, the rarer needs a jump.
    may_need_jump = not other.target.has_one_use()
    return _TAKEN_COST * own + (min(own, frequencies.of_edge(other)) if may_need_jump else 0.0)


def _goes_back(edge: Edge, frequencies: Frequencies) -> bool:
    loop = frequencies.forest.loop_of(edge.target)
    return loop is not None and loop.header is edge.target and edge.source in loop


def best_order(frequencies: Frequencies) -> list[Block]:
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
            and how_often[source] > COLD * how_often[target]
        ):
            following[source] = target
            head, tail = heads.pop(source), tails.pop(target)
            heads[tail], tails[head] = head, tail
    chains: list[list[Block]] = []
    for head in tails:
        chains.append([head])
        while chains[-1][-1] in following:
            chains[-1].append(following[chains[-1][-1]])

    number = {block: at for at, block in enumerate(frequencies.forest.nested_order())}

    def rank(chain: list[Block]) -> tuple[bool, int]:
        is_cold = max(how_often[block] for block in chain) < COLD
        return is_cold, min(number[block] for block in chain)

    return [block for chain in sorted(chains, key=rank) for block in chain]
