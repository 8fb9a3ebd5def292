"""How often each block runs for each entry to its function, estimated or from a profile.

Each edge gets a probability. Then, from the innermost loop outwards, one unit of flow is sent from
a loop's header: what comes back gives the number of iterations, and what leaves gives the shares
of its exits, after which the loop is a single node to the loop around it. An edge into the side
of an irreducible loop counts as an edge to its header.
"""

from __future__ import annotations

from operator import mul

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
from ..ir import blocks_of, last_op_of, ops_of, successors_of
from .cfg import CFG, Edge
from .conditions import comparison_of
from .kept import cfg_of
from .lazy import lazy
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

_EXCEPTION, _DEFAULT, _FALSE = EdgeKind.EXCEPTION, EdgeKind.DEFAULT, EdgeKind.FALSE
_FAILURES = (Exit.THROW, Exit.UNREACHABLE)
_EQ, _NE = Operator.EQ, Operator.NE
_BELOW, _ABOVE = (Operator.SLT, Operator.SLE), (Operator.SGT, Operator.SGE)


class Frequencies:
    """`blocks` covers the whole region: the entry has 1, and only unreachable blocks have 0."""

    def __init__(self, graph: Region | CFG | LoopForest) -> None:
        graph = cfg_of(graph) if isinstance(graph, Region) else graph
        self.forest = graph if isinstance(graph, LoopForest) else loops_of(graph)
        self._doomed = _doomed(self.forest.cfg)

    @lazy
    def shares(self) -> list[list[float]]:
        """By the numbers of the CFG, the chance of each of a block's edges."""
        cfg = self.forest.cfg
        return [
            self.chances(block) if len(targets) > 1 else [1.0] * len(targets)
            for block, targets in zip(cfg.blocks, cfg.succs, strict=True)
        ]

    @lazy
    def counts(self) -> list[float]:
        """`blocks`, by the numbers of the CFG."""
        return _solve(self.forest, self.shares) if self.forest.cfg.blocks else []

    @lazy
    def blocks(self) -> dict[Block, float]:
        number, counts = self.forest.cfg.number_by_id, self.counts
        return {
            block: counts[number[id(block)]] if id(block) in number else 0.0
            for block in blocks_of(self.forest.cfg.region)
        }

    def of_edge(self, edge: Edge) -> float:
        terminator, position = edge
        node = self.forest.cfg.number_by_id.get(id(terminator.parent))
        return 0.0 if node is None else self.counts[node] * self.shares[node][position]

    def entries(self, loop: Loop) -> float:
        """How often the loop is entered at its header."""
        return sum(map(self.of_edge, loop.entry_edges))

    def iterations(self, loop: Loop) -> float:
        """How often the header runs for each entry to the loop."""
        return self.counts[loop.node] / max(self.entries(loop), _RAREST)

    def chances(self, block: Block) -> list[float]:
        """Of each edge from one block, with no work on the rest of the function."""
        terminator = last_op_of(block)
        count = 0 if terminator is None else len(successors_of(terminator))
        if terminator is None or count < 2:
            return [1.0] * count
        weights = _profile(terminator) or self._by_shape(terminator) or _by_contents(terminator)
        return _normalised(weights) if weights else [1 / count] * count

    def opinion(self, terminator: Operation) -> list[float] | None:
        """The chances, unless the shape of the CFG says as much, which machine code will share."""
        weights = _profile(terminator)
        if weights is None and self._by_shape(terminator) is None:
            weights = _by_contents(terminator)
        return weights and _normalised(weights)

    def _by_shape(self, terminator: Operation) -> list[float] | None:
        """Throws are rare, and a loop goes on, unless most of a switch's cases leave it."""
        loop, targets = self.forest.loop_of(terminator.parent), successors_of(terminator)
        if self._is_plain_fork(terminator):
            first, second = targets
            if loop is None or (stays := first in loop) == (second in loop):
                return None
            return [1.0, _LEAVES_LOOP] if stays else [_LEAVES_LOOP, 1.0]
        are_exits = [loop is not None and target not in loop for target in targets]
        leaves_loop = _LEAVES_LOOP if 2 * sum(are_exits) <= len(targets) else 1.0
        weights: list[float] = []
        for position, target in enumerate(targets):
            kind = edge_kind(terminator, position)
            if id(target) in self._doomed or kind is _EXCEPTION:
                weights.append(_COLD)
            elif kind is _DEFAULT and loop is not None and not are_exits[position]:
                weights.append(max(len(targets) * _GOES_ON_BY_DEFAULT, 1.0))
            else:
                weights.append(leaves_loop if are_exits[position] else 1.0)
        return weights if min(weights) < max(weights) else None

    def _is_plain_fork(self, terminator: Operation) -> bool:
        """It has two edges, of which neither is rare in itself."""
        targets = successors_of(terminator)
        if len(targets) != 2 or (self._doomed and not self._doomed.isdisjoint(map(id, targets))):
            return False
        return is_conditional(terminator) or edge_kind(terminator, 1) is _FALSE


def _solve(forest: LoopForest, shares: list[list[float]]) -> list[float]:
    succs, innermost, levels = forest.cfg.succs, forest.innermost, forest.levels()
    flow, counts = [0.0] * len(succs), [0.0] * len(succs)
    entered: dict[Loop | None, float] = {None: 1.0}
    """For each entry to the loop around it, as `counts` are at first."""
    exits: dict[Loop | None, list[tuple[int, float]]] = {}
    for loop in (*forest.inner_first(), None):
        nodes, leaving = levels[loop], dict[int, float]()
        flow[first := nodes[0]] = 1.0
        for node in nodes:
            child, amount = innermost[node], flow[node]
            edges = zip(succs[node], shares[node]) if child is loop else exits.pop(child)  # noqa: B905
            for target, share in edges:
                if (inner := innermost[target]) is loop:
                    if target != first:
                        flow[target] += amount * share
                elif inner is None or not (loop is None or loop.encloses(inner)):
                    leaving[target] = leaving.get(target, 0.0) + amount * share
                elif (header := _child_around(inner, loop).node) != first:
                    flow[header] += amount * share
        left = sum(leaving.values())
        iterations = 1 / max(left, 1 / _MOST_ITERATIONS) if leaving else _ENDLESS_ITERATIONS
        scale = 1.0 if loop is None else iterations
        for node in nodes:
            if innermost[node] is loop:
                counts[node] = flow[node] * scale
            else:
                entered[innermost[node]] = flow[node] * scale
        exits[loop] = [(target, part / (left or 1.0)) for target, part in leaving.items()]
        flow[first] = 0.0  # It stands for the whole loop on the next level.
    for loop in forest:
        if loop.parent is not None:
            entered[loop] = min(entered[loop] * entered[loop.parent], _HOTTEST)
    return [
        count if _RAREST <= count <= _HOTTEST else min(max(count, _RAREST), _HOTTEST)
        for count in map(mul, counts, map(entered.__getitem__, innermost))
    ]


def _child_around(inner: Loop, level: Loop | None) -> Loop:
    """The loop directly inside `level` that holds `inner`."""
    while inner.parent is not level and inner.parent is not None:
        inner = inner.parent
    return inner


def block_frequencies(graph: Region | CFG | LoopForest) -> dict[Block, float]:
    return Frequencies(graph).blocks


def _normalised(weights: list[float]) -> list[float]:
    total = sum(weights)
    return [weight / total for weight in weights]


def _by_contents(terminator: Operation) -> list[float] | None:
    """Values tend to differ and to be positive, and the arm that calls is the slow path."""
    if not is_conditional(terminator):
        return None
    first, second = map(_weight_of_arm, successors_of(terminator))
    if (test := comparison_of(branch_condition(terminator))) is not None:
        operator, _, right = test
        if operator is _EQ or (operator in _BELOW and integer_of(right) == 0):
            first *= _UNUSUAL
        elif operator is _NE or (operator in _ABOVE and integer_of(right) == 0):
            second *= _UNUSUAL
    return [first, second] if first != second else None


def _weight_of_arm(block: Block) -> float:
    if block.has_one_use():
        for op in ops_of(block):
            if CALL[type(op)] is not None:
                return _CALLS
    return 1.0


def _profile(terminator: Operation) -> list[float] | None:
    stated = terminator.get_attr_or_prop(WEIGHTS)
    if type(stated) is DenseArrayBase and stated.elt_type.compile_time_size == 4:
        counts = read_sizes(stated)
    else:
        branch = BRANCH[type(terminator)]
        counts = branch and branch.weights(terminator)
    if not counts or len(counts) != len(successors_of(terminator)):
        return None
    return [max(count, 0) + _COLD for count in counts]  # No profile proves an edge never taken.


def _doomed(cfg: CFG) -> set[int]:
    """The `id`s of the blocks from which every path ends in a throw or is unreachable."""
    blocks, succs = cfg.blocks, cfg.succs
    ends = [node for node, targets in enumerate(succs) if not targets]
    doomed = {node for node in ends if EXIT[type(last_op_of(blocks[node]))] in _FAILURES}
    for node in reversed(range(max(doomed, default=0))):
        if succs[node] and doomed.issuperset(succs[node]):
            doomed.add(node)
    return {id(blocks[node]) for node in doomed}
