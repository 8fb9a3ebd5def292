"""Looks for a run, from the function's entry, on which two versions visibly differ.

A failed induction proves nothing: its invariant may just be too weak. So the shortest paths to
the doubtful blocks are run in full, with real memory, and only a difference on one of them that
rests on nothing unmodelled is reported.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count, islice

from xdsl.ir import Block, SSAValue

from ...analysis.cfg import Edge, edges_from, edges_into
from ...analysis.rv.values import promised
from ...dialects import mach
from ...dialects.mach import Instr
from ..smt import Expression, z3
from .execution import Access, BlockRun, Trace
from .nodes import Input, Node, inputs_of
from .pairing import Obligation, Pairing, obligations, terminator
from .prover import Prover, described_by, new_solver

_MOST_PATHS = 48
_MOST_STEPS = 20_000
_MOST_VISITS = 4


class _TooHard(Exception):
    """z3 gave up on a path, as it would on the longer ones."""


@dataclass(frozen=True)
class Counterexample:
    path: Sequence[str]
    inputs: Sequence[tuple[str, int]]
    op: Instr
    """Where the second version differs."""
    what: str
    before: int
    after: int


def find_counterexample(
    prover: Prover, pairing: Pairing, doubtful: Sequence[Block]
) -> Counterexample | None:
    entry = pairing.before.body.blocks[0]
    with suppress(_TooHard):
        for path in islice(_paths(entry, doubtful), _MOST_PATHS):
            if (found := _PathRun(prover, pairing).run(entry, path)) is not None:
                return found
    return None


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


def _may_store(op: Instr) -> bool:
    is_unknown = op.opcode.effect is mach.Effect.UNKNOWN
    return is_unknown and not (op.mir_name or "").startswith("ADJCALLSTACK")


class _PathRun:
    def __init__(self, prover: Prover, pairing: Pairing) -> None:
        self.prover = prover
        self.graph = prover.graph
        self.pairing = pairing
        self.before: dict[SSAValue, Node] = {}
        self.after: dict[SSAValue, Node] = {}
        self.conditions: list[Node] = []
        self.assumed: list[Node] = []
        self.accesses: list[Access | None] = []
        """In order. None stands for a call, which may change any memory."""

    def run(self, entry: Block, path: Sequence[Edge]) -> Counterexample | None:
        blocks = [entry, *(edge.target for edge in path)]
        for step, block in enumerate(blocks):
            place, other = ("step", step, block), self.pairing.blocks[block]
            old = BlockRun(self.graph, self.before, place, not step, self.prover.choices).run(block)
            new = BlockRun(self.graph, self.after, place, not step, {}).run(other)
            self._note(block, old, new)
            if step == len(path):
                swapped = self.pairing.edge_order(block).step < 0
                names = [self.pairing.names[each] for each in blocks]
                found = (
                    self._violate(o, names) for o in obligations(self.graph, old, new, swapped)
                )
                return next(filter(None, found), None)
            if not self._follow(path[step], old, new):
                return None
        return None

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
            elif event is not None and event.op.opcode.is_call:
                self.accesses.append(None)
            elif event is not None and _may_store(event.op):
                unknown = self.graph.input(Input("unknown store", is_exact=False))
                self.accesses.append(Access(unknown, 8, unknown, is_store=True))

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

    def _inputs(self, roots: list[Node]) -> list[Node]:
        """Those of `roots`, and of every store that one of their loads could read."""
        direct = {*inputs_of(roots)}
        accesses = [access for access in self.accesses if access is not None]
        while accesses and (accesses[-1].is_store or accesses[-1].value not in direct):
            accesses.pop()
        stores = (access for access in accesses if access.is_store)
        return inputs_of([*roots, *(node for s in stores for node in (s.address, s.value))])

    def _memory(self, wanted: set[Node]) -> Iterator[Expression]:
        """That each load which matters gives what the memory holds."""
        expression, versions = self.graph.expression, count()
        sorts = z3.BitVecSort(64), z3.BitVecSort(8)
        memory = z3.Array(f"memory{next(versions)}", *sorts)
        for access in self.accesses:
            if access is None:
                memory = z3.Array(f"memory{next(versions)}", *sorts)
            elif access.is_store or access.value in wanted:
                for offset in range(access.width // 8):
                    address = expression(access.address) + offset
                    byte = z3.Extract(8 * offset + 7, 8 * offset, expression(access.value))
                    if access.is_store:
                        memory = z3.Store(memory, address, byte)
                    else:
                        yield memory[address] == byte

    def _violate(self, obligation: Obligation, path: Sequence[str]) -> Counterexample | None:
        if obligation.before is obligation.after or not obligation.is_exact:
            return None
        inputs = self._inputs([obligation.before, obligation.after, *self.conditions])
        heads = [node.head for node in inputs if isinstance(node.head, Input)]
        if not all(head.is_exact for head in heads):
            return None
        expression = self.graph.expression
        solver = new_solver("QF_AUFBV")
        solver.add(expression(obligation.before) != expression(obligation.after))
        solver.add(*(expression(node) == 1 for node in (*self.conditions, *self.assumed)))
        solver.add(*self._memory({*inputs}))
        answer = solver.check()
        if answer == z3.unknown:
            raise _TooHard
        if answer == z3.unsat:
            return None
        model = solver.model()

        def number(node: Node) -> int:
            return model.eval(expression(node), model_completion=True).as_long()

        values = [
            (
                f"memory at {number(node.operands[0]):#x}" if node.operands else head.label,
                number(node),
            )
            for node, head in zip(inputs, heads, strict=True)
            if head.label
        ]
        sides = number(obligation.before), number(obligation.after)
        return Counterexample(path, values, obligation.op, obligation.what, *sides)
