"""Ranges across the whole program: of parameters, results, and the contents of objects.

Each of these is a cell, with values that flow into it and values that come out of it. A first
round assumes nothing of what comes out, and so bounds each cell. Then all cells are supposed not to
be negative, and each that this fails to prove goes back to its bound, until the rest prove each
other. That finds, say, that a table of sums modulo a prime never holds a negative number.

Each round solves again the functions whose assumptions changed. To bound that work, the functions
that assume anything are chosen smallest first, up to a budget. The rest are solved once, and what
flows out of them still counts.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate, chain
from math import gcd

from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ..dialects.interfaces import (
    ACCESS,
    CALL,
    EXIT,
    GLOBAL,
    OFFSET,
    Exit,
    Store,
    Transfer,
    effects_of,
    integer_of,
    integer_type,
    width_of,
)
from .bits import KnownBits
from .call_graph import Node
from .facts import Facts, combined
from .integers import IntegerFacts
from .origins import Origin, Unknown
from .pointers import arguments_of
from .program import Partition, Program
from .ranges import Range
from .summary import PRIVATE_SLOT, summary_of

_RETURN = Exit.RETURN
_MOST_ROUNDS = 8
_BUDGET = 5_000
"""The ops, in all, of the functions that are solved more than once."""


@dataclass(eq=False)
class _Cell:
    width: int
    initial: list[int] = field(default_factory=list)
    inflows: list[tuple[Node, SSAValue, Block | None]] = field(default_factory=list)


_Outflows = dict[SSAValue, list[_Cell]]
"""The values of one function that come out of cells, each with the cells that it may come from."""


class ProgramFacts:
    """The facts of `functions`, which are plain CFGs without unreachable blocks.

    With `wanted`, only those functions will be asked about, so only what they depend on is solved.
    """

    def __init__(
        self,
        program: Program,
        functions: Iterable[Operation],
        wanted: Iterable[Operation] | None = None,
    ) -> None:
        node_of = program.graph.node_of
        flows = _Flows(program, [node_of[op] for op in functions if op in node_of])
        self._readers = _within_budget(flows.outflows)
        if wanted is not None:
            self._readers = _feeding([node_of[op] for op in wanted if op in node_of], self._readers)
        self._cells = {
            cell: None
            for outflows in self._readers.values()
            for cells in outflows.values()
            for cell in cells
        }
        self._assumed: dict[Operation, dict[SSAValue, Facts]] = {}
        self._solved: dict[Operation, IntegerFacts] = {}
        self._outdated: set[Operation] = set()
        """Solved under assumptions that have changed since."""
        self._solve()

    def of(self, function: Operation) -> IntegerFacts:
        """They are to be asked about a value only where it is used."""
        if function not in self._solved:
            given = self._assumed.get(function)
            self._solved[function] = IntegerFacts(function.regions[0], given, at_uses=True)
        elif function in self._outdated:
            self._solved[function].suppose(self._assumed[function])
        self._outdated.discard(function)
        return self._solved[function]

    def assumed_of(self, function: Operation) -> Mapping[SSAValue, Facts]:
        """All that its facts take from the rest of the program."""
        return self._assumed.get(function, {})

    def _solve(self) -> None:
        bounds = self._inflows()
        supposed = {cell: bound.within(0, bound.high) or bound for cell, bound in bounds.items()}
        for _ in range(_MOST_ROUNDS):
            self._assume(supposed)
            found = self._inflows()
            failed = [
                cell
                for cell in found
                if found[cell].low < 0 <= supposed[cell].low > bounds[cell].low
            ]
            if not failed:
                proved = {cell: found[cell].meet(each) or each for cell, each in supposed.items()}
                self._assume(proved)
                return
            supposed.update((cell, bounds[cell]) for cell in failed)
        self._assume(bounds)

    def _assume(self, ranges: dict[_Cell, Range]) -> None:
        for node, outflows in self._readers.items():
            given = {
                value: facts
                for value, cells in outflows.items()
                if (facts := _joined([ranges[cell] for cell in cells])) is not None
            }
            if given != self._assumed.get(node.op, {}):
                self._assumed[node.op] = given
                self._outdated.add(node.op)

    def _inflows(self) -> dict[_Cell, Range]:
        """What flows into each cell, under the present assumptions."""
        found: dict[_Cell, Range] = {}
        for cell in self._cells:
            ends, full = [*cell.initial], Range.full(cell.width)
            for node, value, block in cell.inflows:
                if (number := integer_of(value)) is not None:
                    ends.append(number)
                    continue
                part = self.of(node.op).range(value, block)
                ends += (part.low, part.high)
                if part == full:
                    break  # The other functions need not be solved for this.
            found[cell] = Range(cell.width, min(ends), max(ends)) if ends else full
        return found


def _within_budget(outflows: dict[Node, _Outflows]) -> dict[Node, _Outflows]:
    readers = sorted((node for node in outflows if outflows[node]), key=lambda node: len(node.ops))
    totals = accumulate(len(node.ops) for node in readers)
    return {
        node: outflows[node]
        for node, total in zip(readers, totals, strict=True)
        if total <= _BUDGET
    }


def _feeding(wanted: list[Node], readers: dict[Node, _Outflows]) -> dict[Node, _Outflows]:
    """Those of `readers` that are wanted, or that fill a cell which one of these reads."""
    found: dict[Node, _Outflows] = {}
    seen: set[_Cell] = set()
    pending = list(wanted)
    while pending:
        if (node := pending.pop()) in found or node not in readers:
            continue
        found[node] = readers[node]
        for cell in chain.from_iterable(readers[node].values()):
            if cell not in seen:
                seen.add(cell)
                pending += (source for source, _, _ in cell.inflows)
    return found


def _joined(ranges: list[Range]) -> Facts | None:
    width = ranges[0].width
    whole = Range(width, min(each.low for each in ranges), max(each.high for each in ranges))
    return None if whole == Range.full(width) else combined(whole, KnownBits(width))


class _Flows:
    """Only a cell whose inflows are all known is listed."""

    def __init__(self, program: Program, nodes: list[Node]) -> None:
        self.program = program
        self.outflows: dict[Node, _Outflows] = {node: {} for node in nodes}
        self._steps: dict[Origin, int] = {}
        """For each object, what divides every offset into it."""
        for node in nodes:
            self._add_parameters(node)
            self._add_result(node)
        self._add_objects()

    def _add_parameters(self, node: Node) -> None:
        if node.has_unknown_callers or not all(
            caller in self.outflows and arguments_of(call, node) for call, caller in node.callers
        ):
            return
        calls = [
            (caller, arguments_of(call, node) or [], call.parent) for call, caller in node.callers
        ]
        for parameter in node.parameters:
            if width := width_of(parameter.type):
                inflows = [
                    (caller, passed[parameter.index], block) for caller, passed, block in calls
                ]
                self.outflows[node][parameter] = [_Cell(width, inflows=inflows)]

    def _add_result(self, node: Node) -> None:
        if not node.is_final_function or not node.callers:
            return
        returns = [op for op in node.ops if EXIT[type(op)] is _RETURN]
        if not returns or len(returns[0].operands) != 1:
            return
        type_ = returns[0].operands[0].type
        if width := width_of(type_):
            cell = _Cell(width, inflows=[(node, op.operands[0], op.parent) for op in returns])
            for call, caller in node.callers:
                if caller in self.outflows and list(call.result_types) == [type_]:
                    self.outflows[caller][call.results[0]] = [cell]

    def _add_objects(self) -> None:
        """An object is a cell if it is only ever accessed as an array of one integer type."""
        accesses: list[tuple[Node, Operation, SSAValue, set[Origin]]] = []
        widths: dict[Origin, int | None] = {}
        for op in self.program.pointers.contained_users:
            effects, access = effects_of(op), ACCESS[type(op)]
            if (describe := OFFSET[type(op)]) and (offset := describe(op)):
                step = gcd(offset.constant, *(scale for _, scale in offset.terms))
                self._note_step(self._objects(self.program.pointers.origins(offset.base)), step)
            if access is None or effects.observable:
                if effects.writes and not self._is_followed(op):
                    widths.update(dict.fromkeys(self._objects(self.program.footprint(op).writes)))
                continue
            pointer = op.operands[access.address]
            objects = self._objects(self.program.pointers.origins(pointer))
            if isinstance(access, Transfer):
                is_clear = access.source is None and access.byte(op) == 0
                size = access.length(op) if is_clear else None
                self._note_step(objects, size or 1)
                widths.update({} if is_clear else dict.fromkeys(objects))
                continue
            value = op.operands[access.value] if isinstance(access, Store) else op.results[0]
            node = self.program.graph.node_of.get(op.parent_op() or op)
            width = width_of(value.type) if node in self.outflows else None
            for each in objects:
                widths[each] = width if widths.get(each, width) == width else None
            if node is not None:
                accesses.append((node, op, value, objects))
        if Unknown.ANYTHING in widths:
            return
        cells = {o: cell for o, width in widths.items() if width and (cell := self._cell(o, width))}
        for node, op, value, objects in accesses:
            known = [cells[each] for each in objects if each in cells]
            if isinstance(ACCESS[type(op)], Store):
                for cell in known:
                    cell.inflows.append((node, value, op.parent))
            elif known and len(known) == len(objects):
                self.outflows[node][value] = known

    def _is_followed(self, op: Operation) -> bool:
        """A call whose callee's own accesses stand for it."""
        call = CALL[type(op)]
        callee = None if call is None else self.program.graph.nodes.get(call.callee(op) or "")
        return callee is not None and callee.is_final_function

    def _objects(self, origins: Iterable[Origin | Partition]) -> set[Origin]:
        objects: set[Origin] = set()
        for origin in origins:
            if type(origin) is BlockArgument:
                objects |= self.program.pointers.targets(origin)
            elif not isinstance(origin, Partition):
                objects.add(origin)
        return objects

    def _note_step(self, objects: set[Origin], step: int) -> None:
        for each in objects:
            self._steps[each] = gcd(self._steps.get(each, 0), step)

    def _cell(self, object_: Origin, width: int) -> _Cell | None:
        if not isinstance(object_, str | Operation) or self.program.pointers.escapes(object_):
            return None
        if width % 8 or gcd(self._steps.get(object_, 0), self._steps.get(Unknown.ANYTHING, 0)) % (
            width // 8
        ):
            return None
        if not isinstance(object_, str):
            return None if object_ is PRIVATE_SLOT else _Cell(width, [0])
        op = self.program.graph.nodes[object_].op
        if summary_of(op) is not None and not self.program.is_constant(object_):
            return None  # Functions that we may not look into store to it.
        facts = GLOBAL[type(op)]
        initial = None if facts is None else facts.initial_elements(op, integer_type(width))
        return None if initial is None else _Cell(width, [0, *initial])
