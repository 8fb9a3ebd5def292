"""What each function may read, write and do, with all that it calls.

A function's summary is in its own terms: globals, its parameters, and named parts of the heap.
Its own slots die with it, and are left out. Code that we cannot see may call back into the module,
so it may touch any global as well as whatever has escaped.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from xdsl.ir import BlockArgument, Operation, SSAValue

from ..dialects.interfaces import (
    ACCESS,
    BARRIER,
    CALL,
    EXIT,
    FUNCTION,
    GLOBAL,
    PURE,
    SLOT,
    Effects,
    Exit,
    Load,
    Transfer,
    effects_of,
)
from ..ir import operands_of
from .call_graph import CallGraph, Node
from .cfg import CFG
from .loops import LoopForest
from .pointers import Origin, Pointers, Unknown, arguments_of, may_be_pointer

_MOST_GLOBALS = 256


@dataclass(frozen=True)
class Partition:
    """All the memory of accesses with this `Access.partition`."""

    name: Hashable


Touched = set[Origin | Partition]
_OUTSIDE = (Unknown.ESCAPED, Unknown.GLOBALS)


@dataclass
class Footprint:
    reads: Touched = field(default_factory=set)
    writes: Touched = field(default_factory=set)
    observable: bool = False
    """It may be seen from outside, throw, or never return."""
    allocates: bool = False
    unwinds: bool = False
    """A throw or a `longjmp` may leave its function, for a caller that then reads on."""

    @property
    def effects(self) -> Effects:
        return Effects(bool(self.reads), bool(self.writes), self.observable, self.allocates)


class Program:
    """A snapshot of a module, taken whole when any of it is first needed.

    It stays true while passes move, copy and remove ops within functions. Without `summarize`,
    which is most of its cost, a call of one of its functions is taken for a call of unknown code.
    """

    def __init__(self, module: Operation, *, summarize: bool = True) -> None:
        self.module = module
        self._summarize = summarize
        self._footprints: dict[Operation, Footprint] = {}

    @cached_property
    def _snapshot(self) -> _Snapshot:
        return _Snapshot(self.module, self._summarize)

    @property
    def graph(self) -> CallGraph:
        return self._snapshot.graph

    @property
    def pointers(self) -> Pointers:
        return self._snapshot.pointers

    def effects(self, op: Operation) -> Effects:
        """Like `effects_of`, but a call has the effects of its callee."""
        return effects_of(op) if CALL[type(op)] is None else self.footprint(op).effects

    def footprint(self, op: Operation) -> Footprint:
        """What one op touches, in terms of the function around it."""
        if (known := self._footprints.get(op)) is None:
            known = self._footprints[op] = self._snapshot.footprint(op)
        return known

    def objects_touched(self, *, writes: bool) -> Touched:
        """All that the program reads, or writes. This names each object that does not escape."""
        touched: Touched = set()
        for node in self.graph.nodes.values():
            for op in node.ops:
                effects = effects_of(op)
                if op.parent is None or not (effects.writes if writes else effects.reads):
                    continue
                if (access := ACCESS[type(op)]) is not None and access.partition(op) is not None:
                    touched |= self.pointers.origins(op.operands[access.address])
                footprint = self.footprint(op)
                touched |= footprint.writes if writes else footprint.reads
        for parameter in [origin for origin in touched if type(origin) is BlockArgument]:
            touched |= self.pointers.targets(parameter)
        return touched

    def is_understood(self, callee: Node) -> bool:
        """Its body is here, or it promises not to call back."""
        facts = FUNCTION[type(callee.op)]
        return callee.is_final_function or bool(facts and facts.declared_effects(callee.op))

    def is_constant(self, name: str) -> bool:
        return self._snapshot.is_constant(name)


class _Snapshot:
    def __init__(self, module: Operation, summarize: bool) -> None:
        self.graph = CallGraph(module)
        self.pointers = Pointers(self.graph)
        self.summaries: dict[Node, Footprint] = {}
        for component in self.graph.components if summarize else ():
            if component[0].callers and component[0].is_final_function:
                self._summarise(component)

    def is_constant(self, name: str) -> bool:
        node = self.graph.nodes.get(name)
        facts = None if node is None else GLOBAL[type(node.op)]
        return node is not None and facts is not None and facts.is_constant(node.op)

    def _summarise(self, component: list[Node]) -> None:
        for node in component:
            self.summaries[node] = Footprint(observable=_may_diverge(node))
            self._absorb(self.summaries[node], (op for op in node.ops if CALL[type(op)] is None))
        pending = dict.fromkeys(component)
        members = set(component)
        while pending:
            node, _ = pending.popitem()
            if self._absorb(self.summaries[node], (call for call, _ in node.calls)):
                pending.update((caller, None) for _, caller in node.callers if caller in members)

    def _absorb(self, summary: Footprint, ops: Iterable[Operation]) -> bool:
        """Add what `ops` do to the summary of their function. Returns whether it grew."""
        before = replace(summary, reads=set(summary.reads), writes=set(summary.writes))
        reads, writes = Touched(), Touched()
        for op in ops:
            if EXIT[type(op)] is Exit.THROW:
                summary.observable = summary.unwinds = True
            if (effects := effects_of(op)) is PURE:
                continue
            if CALL[type(op)] or effects.observable or not effects.repeatable:
                part = self.footprint(op)
                reads |= part.reads
                writes |= part.writes
                summary.observable |= part.observable
                summary.allocates |= part.allocates
                summary.unwinds |= part.unwinds
        summary.reads.update(filter(self._outlives_call, reads))
        summary.writes.update(filter(self._outlives_call, writes))
        for touched in (summary.reads, summary.writes):
            if len(touched) > _MOST_GLOBALS or Unknown.GLOBALS in touched:
                names = {origin for origin in touched if type(origin) is str}
                touched ^= names
                touched.update((Unknown.GLOBALS,) if names else ())
        return before != summary

    def _outlives_call(self, origin: Origin | Partition) -> bool:
        if type(origin) is str:
            return not self.is_constant(origin)
        return not isinstance(origin, Operation)

    def footprint(self, op: Operation) -> Footprint:
        if (call := CALL[type(op)]) is not None:
            callee = self.graph.nodes.get(call.callee(op) or "")
            return self._call_footprint(op, callee)
        effects = effects_of(op)
        access = ACCESS[type(op)]
        if access is None or effects.observable:
            return self._opaque_footprint(op, effects)
        partition = access.partition(op)
        operands = [*operands_of(op)]
        touched: Touched = {*self.pointers.origins(operands[access.address])}
        if partition is not None:
            touched = {Partition(partition)}
        if isinstance(access, Load):
            return Footprint(reads=touched)
        if isinstance(access, Transfer) and access.source is not None:
            return Footprint({*self.pointers.origins(operands[access.source])}, touched)
        return Footprint(writes=touched)

    def _opaque_footprint(self, op: Operation, effects: Effects) -> Footprint:
        touched = {*_OUTSIDE, *self._reached_by(operands_of(op))}
        if op.regions:
            touched.add(Unknown.ANYTHING)
        reads, writes = (
            set(touched) if does else set() for does in (effects.reads, effects.writes)
        )
        allocates = effects.allocates and not SLOT[type(op)]
        unwinds = effects.observable and CALL[type(op)] is not None
        return Footprint(reads, writes, effects.observable, allocates, unwinds)

    def _call_footprint(self, op: Operation, callee: Node | None) -> Footprint:
        facts = None if callee is None else FUNCTION[type(callee.op)]
        if callee is None or facts is None:
            return self._opaque_footprint(op, effects_of(op))
        if callee not in self.summaries:
            if (declared := facts.declared_effects(callee.op)) is None:
                return self._opaque_footprint(op, effects_of(op))
            reached = self._reached_by(operands_of(op))
            reads, writes = (
                set(reached) if does else set() for does in (declared.reads, declared.writes)
            )
            writes.update((Unknown.WORLD,) if declared.observable else ())
            return Footprint(reads, writes, declared.observable, declared.allocates)
        if (arguments := arguments_of(op, callee)) is None:
            return self._opaque_footprint(op, BARRIER)
        summary = self.summaries[callee]
        reads, writes = (self._in_caller(t, arguments) for t in (summary.reads, summary.writes))
        return replace(summary, reads=reads, writes=writes)

    def _in_caller(self, touched: Touched, arguments: list[SSAValue]) -> Touched:
        translated: Touched = set()
        for origin in touched:
            if type(origin) is BlockArgument:
                translated |= self.pointers.origins(arguments[origin.index])
            else:
                translated.add(origin)
        return translated

    def _reached_by(self, operands: Iterable[SSAValue]) -> Touched:
        pointers = filter(may_be_pointer, operands)
        return {origin for pointer in pointers for origin in self.pointers.origins(pointer)}


def _may_diverge(node: Node) -> bool:
    facts = FUNCTION[type(node.op)]
    assert facts is not None
    body = node.op.regions[0]
    if facts.must_progress(node.op):
        return any(not loop.exit_edges for loop in LoopForest(body))
    return node.is_recursive or CFG(body).has_cycle
