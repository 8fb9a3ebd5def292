"""Asks z3 for inputs on which two versions may differ.

The shortest paths to the doubtful blocks are run on symbols, with real memory. An answer is only
a proposal, since what differs there may never be seen: the concrete runs decide.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count, islice

from xdsl.ir import Block, SSAValue

from ...analysis.cfg import Edge, edges_from, edges_into
from ...analysis.rv.values import promised
from ...dialects import mach
from ..smt import Expression, z3
from .execution import Access, BlockRun, Trace, Unmodelled
from .nodes import Node, inputs_of
from .pairing import Pairing, obligations, terminator
from .prover import Prover, described_by, new_solver
from .world import Arrival, World

_MOST_PATHS = 48
_MOST_STEPS = 20_000
_MOST_VISITS = 4
_WORLDS_EACH = 4
"""An answer fixes only what its path reads. The rest of the run is tried in so many ways."""
_MEMORY = z3.Array("memory", z3.BitVecSort(64), z3.BitVecSort(8))


class _TooHard(Exception):
    """z3 gave up on a path, as it would on the longer ones."""


def propose_worlds(prover: Prover, pairing: Pairing, doubtful: Sequence[Block]) -> Iterator[World]:
    entry = pairing.before.body.blocks[0]
    with suppress(_TooHard, Unmodelled):
        for path in islice(_paths(entry, doubtful), _MOST_PATHS):
            yield from _PathRun(prover, pairing).run(entry, path)


def _paths(entry: Block, goals: Sequence[Block]) -> Iterator[tuple[Edge, ...]]:
    """The paths from `entry` to any goal, shortest first."""
    distance = dict.fromkeys(goals, 0)
    queue = deque(goals)
    while queue:
        for edge in edges_into(block := queue.popleft()):
            if edge.source not in distance:
                distance[edge.source] = distance[block] + 1
                queue.append(edge.source)
    order = count(0, -1)
    heap: list[tuple[int, int, tuple[Edge, ...]]] = [(0, 0, ())]
    for _ in range(_MOST_STEPS):
        if not heap:
            return
        path = heappop(heap)[2]
        if distance.get(block := path[-1].target if path else entry) == 0:
            yield path
        visits = Counter(edge.target for edge in path)
        for edge in edges_from(block):
            if edge.target in distance and visits[edge.target] < _MOST_VISITS:
                heappush(heap, (len(path) + distance[edge.target], next(order), (*path, edge)))


class _PathRun:
    def __init__(self, prover: Prover, pairing: Pairing) -> None:
        self.prover = prover
        self.graph = prover.graph
        self.pairing = pairing
        self.before: dict[SSAValue, Node] = {}
        self.after: dict[SSAValue, Node] = {}
        self.conditions: list[Node] = []
        self.assumed: list[Node] = []
        self.accesses: list[Access] = []
        self.arrivals: dict[Node, Arrival] = {}
        self.calls = 0

    def run(self, entry: Block, path: Sequence[Edge]) -> Iterator[World]:
        blocks = [entry, *(edge.target for edge in path)]
        for step, block in enumerate(blocks):
            place, other = ("step", step, block), self.pairing.blocks[block]
            old = BlockRun(self.graph, self.before, place, not step, self.prover.choices).run(block)
            new = BlockRun(self.graph, self.after, place, not step, {}).run(other)
            self._note(block, old, new)
            if step == len(path):
                swapped = self.pairing.edge_order(block).step < 0
                for before, after in obligations(self.graph, old, new, swapped):
                    if before is not after and before.width == after.width:
                        yield from self._separate(before, after)
            elif not self._follow(path[step], old, new):
                return

    def _note(self, block: Block, old: Trace, new: Trace) -> None:
        for node, extension in old.promises.items():
            self.assumed.append(self.graph.apply(described_by(promised(extension)), node))
        calls = self.prover.analysis.calls
        for op in block.ops:
            if type(op) is mach.COPY and op.results and calls and calls.inputs(op.result):
                facts = self.prover.analysis[op.result]
                self.assumed.append(self.graph.apply(described_by(facts), self.before[op.result]))
        loads = deque(sorted((*old.loads, *new.loads), key=lambda load: load.events_before))
        for position, event in enumerate([*old.events, None]):
            while loads and loads[0].events_before == position:
                self.accesses.append(loads.popleft().access)
            if event is not None and event.access is not None and event.access.is_store:
                self.accesses.append(event.access)
        for node, arrival in (old.arrivals | new.arrivals).items():
            self.arrivals[node] = replace(arrival, calls=self.calls + arrival.calls)
        self.calls += sum(type(event.op) is mach.CALL for event in old.events)

    def _follow(self, edge: Edge, old: Trace, new: Trace) -> bool:
        if old.branch is None and len(edge.terminator.successors) > 1:
            return False
        position = self.pairing.edge_order(edge.source)[edge.position]
        if old.branch is not None and new.branch is not None:
            self.conditions.append(old.branch.along(self.graph, edge.position))
            self.conditions.append(new.branch.along(self.graph, position))
        other = terminator(self.pairing.blocks[edge.source])
        for values, target, arguments in (
            (self.before, edge.target, edge.arguments),
            (self.after, other.successors[position], other.arguments[position]),
        ):
            values.update([*zip(target.args, [values[value] for value in arguments], strict=True)])
        return True

    def _memory(self, wanted: set[Node]) -> Iterator[Expression]:
        """That each load which matters gives what the memory holds."""
        expression, memory = self.graph.expression, _MEMORY
        for access in self.accesses:
            if access.is_store or access.value in wanted:
                for offset in range(access.width // 8):
                    address = expression(access.address) + offset
                    byte = z3.Extract(8 * offset + 7, 8 * offset, expression(access.value))
                    if access.is_store:
                        memory = z3.Store(memory, address, byte)
                    else:
                        yield memory[address] == byte

    def _separate(self, before: Node, after: Node) -> Iterator[World]:
        """Worlds that follow the path and make the two nodes differ."""
        expression = self.graph.expression
        inputs = {*inputs_of([before, after, *self.conditions])}
        solver = new_solver("QF_AUFBV")
        solver.add(expression(before) != expression(after))
        solver.add(*(expression(node) == 1 for node in (*self.conditions, *self.assumed)))
        solver.add(*self._memory(inputs))
        answer = solver.check()
        if answer == z3.unknown:
            raise _TooHard
        if answer == z3.unsat:
            return
        model = solver.model()

        def number(term: Expression) -> int:
            return model.eval(term, model_completion=True).as_long()

        addresses = [
            number(expression(access.address) + offset)
            for access in self.accesses
            if access.value in inputs and not access.is_store
            for offset in range(access.width // 8)
        ]
        memory = {address: number(_MEMORY[address]) for address in addresses}
        # Zero for each register that z3 left open would make all such pointers the same.
        registers = {
            arrival: number(expression(node))
            for node, arrival in self.arrivals.items()
            if z3.is_bv_value(model.eval(expression(node)))
        }
        for seed in range(_WORLDS_EACH):
            yield World(seed, registers, memory)
