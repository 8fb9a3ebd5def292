"""How often each block runs for each entry to its function, estimated or from a profile.

Each edge gets a probability. Then, from the innermost loop outwards, one unit of flow is sent from
a loop's header: what comes back gives the number of iterations, and what leaves gives the shares
of its exits, after which the loop is a single node to the loop around it. An edge into the side
of an irreducible loop counts as an edge to its header.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from xdsl.dialects.builtin import DenseArrayBase
from xdsl.ir import Block, Operation, Region

from ..dialects.interfaces import (
    BRANCH,
    CALL,
    EXIT,
    EdgeKind,
    Exit,
    Operator,
    branch_condition,
    edge_kind,
    integer_of,
    is_conditional,
    read_sizes,
)
from ..ir import ops_of, successors_of
from .cfg import CFG, Edge, successors
from .conditions import comparison_of
from .kept import cfg_of
from .loops import Loop, LoopForest, loops_of

WEIGHTS = "branch_weights"
"""A terminator's profile: an `array<i32: ...>` with a count for each successor."""

_COLD = 1 / 10_000
_LEAVES_LOOP = 1 / 15
_UNUSUAL = 3 / 5
_CALLS = 1 / 2
_GOES_ON_BY_DEFAULT = 1 / 4
"""For each case of a switch. A default that stays in its loop stands for many values."""
_MOST_ITERATIONS = 1 << 20
_ENDLESS_ITERATIONS = 64
_RAREST, _HOTTEST = 1e-30, 1e30


class Frequencies:
    """`blocks` covers the whole region: the entry has 1, and only unreachable blocks have 0."""

    def __init__(self, graph: Region | CFG | LoopForest) -> None:
        graph = cfg_of(graph) if isinstance(graph, Region) else graph
        self.forest = graph if isinstance(graph, LoopForest) else loops_of(graph)
        self._doomed = _doomed(self.forest.cfg)

    @cached_property
    def probabilities(self) -> dict[Block, list[float]]:
        """For each reachable block, the chance of each of its edges."""
        return {block: self.chances(block) for block in self.forest.cfg.blocks}

    @cached_property
    def blocks(self) -> dict[Block, float]:
        blocks = dict.fromkeys(self.forest.cfg.region.blocks, 0.0)
        if self.forest.cfg.blocks:
            blocks.update(self._solve())
        return blocks

    def of_edge(self, edge: Edge) -> float:
        shares = self.probabilities.get(edge.source)
        return self.blocks[edge.source] * shares[edge.position] if shares else 0.0

    def iterations(self, loop: Loop) -> float:
        """How often the header runs for each entry to the loop."""
        entries = sum(map(self.of_edge, loop.entry_edges))
        return self.blocks[loop.header] / max(entries, _RAREST)

    def chances(self, block: Block) -> list[float]:
        """Of each edge from one block, with no work on the rest of the function."""
        targets, terminator = successors(block), block.last_op
        if terminator is None or len(targets) < 2:
            return [1.0] * len(targets)
        weights = _profile(terminator) or self._by_shape(terminator) or _by_contents(terminator)
        return _normalised(weights or [1.0] * len(targets))

    def opinion(self, terminator: Operation) -> list[float] | None:
        """The chances, unless the shape of the CFG says as much, which machine code will share."""
        weights = _profile(terminator)
        if weights is None and self._by_shape(terminator) is None:
            weights = _by_contents(terminator)
        return weights and _normalised(weights)

    def _by_shape(self, terminator: Operation) -> list[float] | None:
        """Throws are rare, and a loop goes on, unless most of a switch's cases leave it."""
        loop, targets = self.forest.loop_of(terminator.parent), successors_of(terminator)
        if loop is None and not self._doomed and is_conditional(terminator):
            return None
        are_exits = [loop is not None and target not in loop for target in targets]
        leaves_loop = _LEAVES_LOOP if 2 * sum(are_exits) <= len(targets) else 1.0
        weights: list[float] = []
        for position, target in enumerate(targets):
            kind = edge_kind(terminator, position)
            if target in self._doomed or kind is EdgeKind.EXCEPTION:
                weights.append(_COLD)
            elif kind is EdgeKind.DEFAULT and loop is not None and not are_exits[position]:
                weights.append(max(len(targets) * _GOES_ON_BY_DEFAULT, 1.0))
            else:
                weights.append(leaves_loop if are_exits[position] else 1.0)
        return weights if min(weights) < max(weights) else None

    def _solve(self) -> Iterator[tuple[Block, float]]:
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
            yield block, min(max(frequency, _RAREST), _HOTTEST)

    def _node_of(self, block: Block, level: Loop | None) -> Block:
        """`block`, or the header of the loop directly inside `level` that holds it."""
        loop = self.forest.loop_of(block)
        while loop is not level and loop is not None:
            block, loop = loop.header, loop.parent
        return block


def block_frequencies(graph: Region | CFG | LoopForest) -> dict[Block, float]:
    return Frequencies(graph).blocks


def _normalised(weights: list[float]) -> list[float]:
    total = sum(weights)
    return [weight / total for weight in weights]


def _by_contents(terminator: Operation) -> list[float] | None:
    """Values tend to differ and to be positive, and the arm that calls is the slow path."""
    if not is_conditional(terminator):
        return None
    weights = [_CALLS if _is_calling_arm(each) else 1.0 for each in successors_of(terminator)]
    if (test := comparison_of(branch_condition(terminator))) is not None:
        operator, is_sign = test.operator, integer_of(test.right) == 0
        if operator is Operator.EQ or (is_sign and operator in (Operator.SLT, Operator.SLE)):
            weights[0] *= _UNUSUAL
        elif operator is Operator.NE or (is_sign and operator in (Operator.SGT, Operator.SGE)):
            weights[1] *= _UNUSUAL
    return weights if weights[0] != weights[1] else None


def _is_calling_arm(block: Block) -> bool:
    return block.has_one_use() and any(CALL[type(op)] for op in ops_of(block))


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
