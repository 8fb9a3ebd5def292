"""How often each block runs for each entry to its function, estimated or from a profile.

Each edge gets a probability. Then, from the innermost loop outwards, one unit of flow is sent from
a loop's header: what comes back gives the number of iterations, and what leaves gives the shares
of its exits, after which the loop is a single node to the loop around it. An edge into the side
of an irreducible loop counts as an edge to its header.
"""

from __future__ import annotations

from collections import defaultdict

from xdsl.dialects.builtin import DenseArrayBase
from xdsl.ir import Block, Operation, Region

from ..dialects.interfaces import (
    BRANCH,
    EXIT,
    EdgeKind,
    Exit,
    Operator,
    branch_condition,
    defining_operator,
    edge_kind,
    is_conditional,
    read_sizes,
)
from ..ir import successors_of
from .cfg import CFG, Edge, successors
from .kept import cfg_of
from .loops import Loop, LoopForest, loops_of

WEIGHTS = "branch_weights"
"""A terminator's profile: an `array<i32: ...>` with a count for each successor."""

_COLD = 1 / 10_000
_LEAVES_LOOP = 1 / 15
_EQUAL = 3 / 5
_MOST_ITERATIONS = 1 << 20
_ENDLESS_ITERATIONS = 64
_RAREST, _HOTTEST = 1e-30, 1e30


class Frequencies:
    """`blocks` covers the whole region: the entry has 1, and only unreachable blocks have 0."""

    def __init__(self, graph: Region | CFG | LoopForest) -> None:
        graph = cfg_of(graph) if isinstance(graph, Region) else graph
        self.forest = graph if isinstance(graph, LoopForest) else loops_of(graph)
        cfg = self.forest.cfg
        doomed = _doomed(cfg)
        self.probabilities = {block: self._shares(block, doomed) for block in cfg.blocks}
        """For each reachable block, the chance of each of its edges."""
        self.blocks: dict[Block, float] = dict.fromkeys(cfg.region.blocks, 0.0)
        if cfg.blocks:
            self._solve()

    def of_edge(self, edge: Edge) -> float:
        shares = self.probabilities.get(edge.source)
        return self.blocks[edge.source] * shares[edge.position] if shares else 0.0

    def _shares(self, block: Block, doomed: set[Block]) -> list[float]:
        targets, terminator = successors(block), block.last_op
        if terminator is None or len(targets) < 2:
            return [1.0] * len(targets)
        weights = _profile(terminator) or self._guess(terminator, doomed)
        total = sum(weights)
        return [weight / total for weight in weights]

    def _guess(self, terminator: Operation, doomed: set[Block]) -> list[float]:
        loop = self.forest.loop_of(terminator.parent)
        weights: list[float] = []
        for position, target in enumerate(successors_of(terminator)):
            if target in doomed or edge_kind(terminator, position) is EdgeKind.EXCEPTION:
                weights.append(_COLD)
            else:
                weights.append(_LEAVES_LOOP if loop is not None and target not in loop else 1.0)
        if weights == [1.0, 1.0] and is_conditional(terminator):
            operator = defining_operator(branch_condition(terminator))
            if operator is Operator.EQ:
                return [_EQUAL, 1.0]
            if operator is Operator.NE:
                return [1.0, _EQUAL]
        return weights

    def _solve(self) -> None:
        forest = self.forest
        relative: dict[Block, float] = {}
        entered: dict[Loop, float] = {}
        exits: dict[Loop, dict[Block, float]] = {}

        def spread(loop: Loop | None, blocks: list[Block], inner: list[Loop]) -> None:
            """Send one unit through the blocks and the inner loops of one level."""
            nodes = sorted([*blocks, *(each.header for each in inner)], key=forest.cfg.number.get)  # pyright: ignore
            flow: dict[Block, float] = defaultdict(float, {nodes[0]: 1.0})
            leaving: dict[Block, float] = defaultdict(float)
            for node in nodes:
                child = forest.loop_of(node)
                if child is loop or child is None:
                    outgoing = zip(successors(node), self.probabilities[node], strict=True)
                else:
                    outgoing = exits.pop(child).items()
                for target, share in outgoing:
                    if loop is not None and target not in loop:
                        leaving[target] += flow[node] * share
                    elif (head := self._node_of(target, loop)) is not nodes[0]:
                        flow[head] += flow[node] * share
            left = sum(leaving.values())
            iterations = 1 / max(left, 1 / _MOST_ITERATIONS) if leaving else _ENDLESS_ITERATIONS
            scale = 1.0 if loop is None else iterations
            relative.update((block, flow[block] * scale) for block in blocks)
            entered.update((each, flow[each.header] * scale) for each in inner)
            if loop is not None:
                exits[loop] = {target: part / (left or 1.0) for target, part in leaving.items()}

        for loop in forest.inner_first():
            spread(loop, loop.own_blocks, loop.children)
        spread(None, [b for b in forest.cfg.blocks if b not in forest.innermost], forest.roots)
        for loop in forest:
            if loop.parent is not None:
                entered[loop] = min(entered[loop] * entered[loop.parent], _HOTTEST)
        for block, frequency in relative.items():
            loop = forest.loop_of(block)
            frequency *= 1.0 if loop is None else entered[loop]
            self.blocks[block] = min(max(frequency, _RAREST), _HOTTEST)

    def _node_of(self, block: Block, level: Loop | None) -> Block:
        """`block`, or the header of the loop directly inside `level` that holds it."""
        loop = self.forest.loop_of(block)
        while loop is not level and loop is not None:
            block, loop = loop.header, loop.parent
        return block


def block_frequencies(graph: Region | CFG | LoopForest) -> dict[Block, float]:
    return Frequencies(graph).blocks


def _profile(terminator: Operation) -> list[float] | None:
    stated = terminator.get_attr_or_prop(WEIGHTS)
    if type(stated) is DenseArrayBase and stated.elt_type.compile_time_size == 4:
        counts = read_sizes(stated)
    else:
        branch = BRANCH[type(terminator)]
        counts = (branch and branch.weights(terminator)) or ()
    # No profile proves that an edge is never taken.
    weights = [max(count, 0) + _COLD for count in counts]
    return weights if len(weights) == len(successors_of(terminator)) else None


def _doomed(cfg: CFG) -> set[Block]:
    """The blocks from which every path ends in a throw or is unreachable."""
    doomed: set[Block] = set()
    for block in cfg.postorder:
        if targets := successors(block):
            if all(target in doomed for target in targets):
                doomed.add(block)
        elif EXIT[type(block.last_op)] in (Exit.THROW, Exit.UNREACHABLE):
            doomed.add(block)
    return doomed
