"""The order of blocks in which the hottest edges fall through.

Edges join blocks into chains, in the order of what falling through saves: a whole instruction for
a jump, and only the cost of being taken for a branch. A branch back to a loop's header is never
made to fall through, as that would put a jump inside the loop. The chains of a loop stay together.
"""

from __future__ import annotations

from operator import itemgetter

from xdsl.ir import Block

from ...analysis.frequency import Frequencies
from ...dialects.mach import Flow
from .stage import last_instruction

COLD = 1 / 500
_TAKEN_COST = 0.4
"""Of a taken branch, beside a jump's 1."""
_BRANCH, _GOING_ON = Flow.BRANCH, (Flow.JUMP, Flow.INVOKE)


def _savings(frequencies: Frequencies) -> list[tuple[float, int, int]]:
    """What each edge that may fall through would save, before its source and its target."""
    forest, counts = frequencies.forest, frequencies.counts
    cfg, innermost = forest.cfg, forest.innermost
    savings: list[tuple[float, int, int]] = []
    for source, (targets, shares) in enumerate(zip(cfg.succs, frequencies.shares, strict=True)):
        flow, count = last_instruction(cfg.blocks[source]).opcode.flow, counts[source]
        if flow is _BRANCH:
            (first, second), (taken, untaken) = targets, shares
            rarer = count * (taken if taken < untaken else untaken)
            for target, share, other in ((first, taken, second), (second, untaken, first)):
                loop = innermost[target]
                if loop is None or loop.node != target or not loop.encloses(innermost[source]):
                    # If neither edge falls through, the rarer needs a jump.
                    jump = rarer if len(cfg.preds[other]) > 1 else 0.0
                    savings.append((_TAKEN_COST * (count * share) + jump, source, target))
        elif flow in _GOING_ON:
            savings.append((count * shares[0], source, targets[0]))
    return savings


def _chains(frequencies: Frequencies) -> list[list[int]]:
    counts = frequencies.counts
    following: dict[int, int] = {}
    heads = {node: node for node in range(len(counts))}
    """By the last block of each chain."""
    tails = dict(heads)
    """By the first block of each chain."""
    for saving, source, target in sorted(_savings(frequencies), key=itemgetter(0), reverse=True):
        if (
            source in heads
            and target in tails
            and saving > 0
            and target not in (0, heads[source])
            and counts[source] > COLD * counts[target]
        ):
            following[source] = target
            head, tail = heads.pop(source), tails.pop(target)
            heads[tail], tails[head] = head, tail
    chains = [[head] for head in tails]
    for chain in chains:
        while chain[-1] in following:
            chain.append(following[chain[-1]])
    return chains


def best_order(frequencies: Frequencies) -> list[Block]:
    forest, counts = frequencies.forest, frequencies.counts
    place = {node: at for at, node in enumerate(forest.nested_nodes())}

    def rank(chain: list[int]) -> tuple[bool, int]:
        is_cold = max(map(counts.__getitem__, chain)) < COLD
        return is_cold, min(map(place.__getitem__, chain))

    chains = sorted(_chains(frequencies), key=rank)
    return [forest.cfg.blocks[node] for chain in chains for node in chain]
