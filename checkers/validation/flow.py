"""A program's blocks in order, its loops, and the variables that are live."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cache

from .graph import Graph
from .nodes import Node
from .program import Block, Edge, Event, Program, expressions_of, variables_set_by


class Flow:
    def __init__(self, graph: Graph, program: Program) -> None:
        self.graph = graph
        self.program = program
        self.successors: dict[Block, list[Block]] = {}
        self.predecessors: dict[Block, list[Block]] = {program.entry: []}
        self.headers: set[Block] = set()
        self.blocks = self._with_loops_together(self._reverse_postorder())
        """Those that can be reached. Only an edge back to a loop's header leads to an earlier."""
        self.rank = {block: rank for rank, block in enumerate(self.blocks)}
        self.parameters: set[Node] = set()
        """The variables that edges assign."""
        self.assignments = Counter([graph.memory, graph.memory, *program.inputs])
        for block in self.blocks:
            self.assignments.update(_assigned_by(block))
            self.parameters.update(each for edge in block.edges() for each, _ in edge.moves)
        self.assignments.update([*self.parameters] * 2)
        self._variables = sorted(self.assignments, key=lambda each: each.serial)
        self._bits = {variable: number for number, variable in enumerate(self._variables)}
        self._live_in: dict[Block, int] = {}
        self._live_at_exit: dict[Block, int] = {}
        self._solve_liveness()
        self.live = cache(self._live)

    def _reverse_postorder(self) -> list[Block]:
        order: list[Block] = []
        stack = [(self.program.entry, iter(self._targets(self.program.entry)))]
        while stack:
            block, remaining = stack[-1]
            for target in remaining:
                if target not in self.successors:
                    stack.append((target, iter(self._targets(target))))
                    break
            else:
                order.append(block)
                stack.pop()
        return order[::-1]

    def _targets(self, block: Block) -> list[Block]:
        targets = self.successors[block] = [edge.target for edge in block.edges()]
        for target in targets:
            self.predecessors.setdefault(target, []).append(block)
        return targets

    def _with_loops_together(self, order: list[Block]) -> list[Block]:
        rank = {block: rank for rank, block in enumerate(order)}
        enclosing: dict[Block, list[int]] = {block: [] for block in order}
        for header in order:
            pending = [each for each in self.predecessors[header] if rank[each] >= rank[header]]
            if pending:
                self.headers.add(header)
            body = {header}
            while pending:
                if (block := pending.pop()) not in body and rank[block] > rank[header]:
                    body.add(block)
                    enclosing[block].append(rank[header])
                    pending += self.predecessors[block]
        return sorted(order, key=lambda block: (*enclosing[block], rank[block]))

    def is_join(self, block: Block) -> bool:
        return len(self.predecessors[block]) > 1 or block in self.headers

    def _mask(self, variables: Iterable[Node]) -> int:
        mask = 0
        for variable in variables:
            if (number := self._bits.get(variable)) is not None:
                mask |= 1 << number
        return mask

    def _read_by(self, expressions: Iterable[Node]) -> int:
        return self._mask(each for node in expressions for each in self.graph.variables(node))

    def _summary(self, block: Block) -> tuple[int, int]:
        """What its statements read from before it, and what they assign."""
        read: set[Node] = set()
        assigned: set[Node] = set()
        for statement in block.statements:
            for expression in expressions_of(statement):
                read.update(v for v in self.graph.variables(expression) if v not in assigned)
            assigned.update(variables_set_by(statement))
        return self._mask(read), self._mask(assigned)

    def _solve_liveness(self) -> None:
        def across(block: Block, edge: Edge) -> tuple[Block, int]:
            outputs = block.exit.outputs if isinstance(block.exit, Event) else ()
            return edge.target, ~self._mask(each[0] for each in (*edge.moves, *outputs))

        summaries = {block: self._summary(block) for block in self.blocks}
        edges = {block: [across(block, edge) for edge in block.edges()] for block in self.blocks}
        for block in self.blocks:
            moved = (value for edge in block.edges() for _, value in edge.moves)
            read = [self.graph.memory, *expressions_of(block.exit), *moved]
            self._live_at_exit[block] = self._read_by(read)
        pending = dict.fromkeys(self.blocks)
        while pending:
            block, _ = pending.popitem()
            for target, kept in edges[block]:
                self._live_at_exit[block] |= self._live_in.get(target, 0) & kept
            read, assigned = summaries[block]
            live = read | self._live_at_exit[block] & ~assigned
            if live != self._live_in.get(block):
                self._live_in[block] = live
                pending.update(dict.fromkeys(self.predecessors[block]))

    def _live(self, block: Block, is_at_exit: bool = False) -> list[Node]:
        mask = (self._live_at_exit if is_at_exit else self._live_in)[block]
        found: list[Node] = []
        while mask:
            found.append(self._variables[number := mask.bit_length() - 1])
            mask ^= 1 << number
        return found[::-1]

    def inputs(self) -> dict[Node, Node]:
        """Those of the program that it may read."""
        inputs = self.program.inputs
        return {each: inputs[each] for each in self.live(self.program.entry) if each in inputs}


def _assigned_by(block: Block) -> list[Node]:
    assigned = [variable for each in block.statements for variable in variables_set_by(each)]
    outputs = block.exit.outputs if isinstance(block.exit, Event) else ()
    return assigned + [output.variable for output in outputs]
