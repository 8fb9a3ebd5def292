"""What each function may read, write and do, with all that it calls.

A function's summary is in its own terms: globals, its parameters, and named parts of the heap.
Its own slots die with it, and are left out. Code that we cannot see may call back into the module,
so it may touch any global as well as whatever has escaped.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cache

from xdsl.ir import BlockArgument, Operation

from ..dialects.interfaces import (
    ACCESS,
    BARRIER,
    CALL,
    EFFECTS,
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
from .call_graph import CallGraph, Node, contents_of
from .kept import cfg_of, kept
from .lazy import lazy
from .loops import loops_of
from .origins import CallSite, Origin, Origins, Unknown, call_sites, may_be_pointer
from .pointers import Pointers, passes_exactly
from .summary import Named, Summary, summary_of

_MOST_GLOBALS = 256
_THROW = Exit.THROW


@dataclass(frozen=True)
class Partition:
    """All the memory of accesses with this `Access.partition`."""

    name: Hashable


Touched = set[Origin | Partition]
_OUTSIDE = (Unknown.ESCAPED, Unknown.GLOBALS)


@dataclass(slots=True)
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
        return _effects(bool(self.reads), bool(self.writes), self.observable, self.allocates)

    def add(self, other: Footprint) -> None:
        self.reads |= other.reads
        self.writes |= other.writes
        self.observable |= other.observable
        self.allocates |= other.allocates
        self.unwinds |= other.unwinds


_effects = cache(Effects)


class Program:
    """A snapshot of a module, taken whole when any of it is first needed.

    It stays true while passes move, copy and remove ops within functions. Without `summarize`,
    which is most of its cost, a call of one of its functions is taken for a call of unknown code.
    With `lazy`, once all functions have summaries, their ops are read only when a question needs
    them, which few do. The IR must then be valid at each question.
    """

    def __init__(self, module: Operation, *, summarize: bool = True, lazy: bool = False) -> None:
        self.module = module
        self._is_lazy = lazy
        self._summarize = summarize
        self._footprints: dict[Operation, Footprint] = {}

    @lazy
    def _snapshot(self) -> _Snapshot:
        return _Snapshot(self.module, self._summarize, self._is_lazy)

    @property
    def graph(self) -> CallGraph:
        self._snapshot.graph.scan()
        return self._snapshot.graph

    def symbol(self, name: str) -> Operation | None:
        node = self._snapshot.graph.nodes.get(name)
        return None if node is None else node.op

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

    def footprint_of_callee(self, function: Node) -> Footprint | None:
        """What any call of a final function touches, in that function's terms. None if none is."""
        return self._snapshot.summaries.get(function)

    def objects_touched(self, *, writes: bool) -> Touched:
        """Among what it gives is each object that does not escape and is read, or written."""
        touched: Touched = set()
        for op in self.pointers.contained_users:
            effects = effects_of(op)
            if op.parent is None or not (effects.writes if writes else effects.reads):
                continue
            if (access := ACCESS[type(op)]) is not None and access.partition(op) is not None:
                touched |= self.pointers.origins(op.operands[access.address])
            footprint = self.footprint(op)
            touched |= footprint.writes if writes else footprint.reads
        for parameter in [origin for origin in touched if type(origin) is BlockArgument]:
            touched |= self.pointers.targets(parameter)
        for node in self._snapshot.graph.nodes.values():
            summary = summary_of(node.op)
            if summary is not None and summary.is_contained and (writes or not summary.is_unread):
                touched.add(node.name)
        return touched

    def surroundings(self, function: Operation) -> object:
        """Equal to an earlier one, if as much is known of what `function` calls and points to."""
        (graph := self._snapshot.graph).scan_ops()
        if (node := graph.node_of.get(function)) is None:
            return object()
        summaries, escapes = self._snapshot.summaries, self.pointers.escapes
        named = {
            each.name: summaries.get(each)
            or (escapes(each.name), self.is_constant(each.name), summary_of(each.op))
            for each in node.mentions
        }
        return named, [*map(escapes, node.slots)], node.is_final_function

    def is_understood(self, callee: Node) -> bool:
        """Its body is here, or it promises not to call back."""
        facts = FUNCTION[type(callee.op)]
        return callee.is_final_function or bool(facts and facts.declared_effects(callee.op))

    def is_constant(self, name: str) -> bool:
        return self._snapshot.is_constant(name)


class _Snapshot:
    def __init__(self, module: Operation, summarize: bool, lazy: bool) -> None:
        self.graph = CallGraph(module, scan=False)
        has_final_functions = any(node.is_final_function for node in self.graph.nodes.values())
        defer = lazy and not has_final_functions
        if has_final_functions:
            self.graph.scan()
        elif not defer:
            self.graph.scan_ops()  # Who else names a function matters only if it is final.
        self.pointers = Pointers(self.graph, defer=defer)
        self.summaries: dict[Node, Footprint] = {}
        for component in self.graph.components if summarize and has_final_functions else ():
            if component[0].callers and component[0].is_final_function:
                self._summarise(component)

    def is_constant(self, name: str) -> bool:
        node = self.graph.nodes.get(name)
        facts = None if node is None else GLOBAL[type(node.op)]
        return node is not None and facts is not None and facts.is_constant(node.op)

    def _summarise(self, component: list[Node]) -> None:
        for node in component:
            facts = FUNCTION[type(node.op)]
            assert facts is not None
            may_recur_for_ever = node.is_recursive and not facts.must_progress(node.op)
            self.summaries[node] = Footprint(observable=may_recur_for_ever)
            self._absorb(self.summaries[node], [kept(_own_footprint, node.op)])
        sites = {node: call_sites(node.op) for node in component if node.calls}
        pending = dict.fromkeys(sites)
        while pending:
            node, _ = pending.popitem()
            parts = [self._call_footprint(site) for site in sites[node] if site.effects is not PURE]
            if self._absorb(self.summaries[node], parts):
                pending.update((caller, None) for _, caller in node.callers if caller in sites)

    def _absorb(self, summary: Footprint, parts: Iterable[Footprint]) -> bool:
        """Add what some of its ops do to the summary of a function. Returns whether it grew."""
        before, added = Footprint(), Footprint()
        before.add(summary)
        for part in parts:
            added.add(part)
        added.reads = set(filter(self._outlives_call, added.reads))
        added.writes = set(filter(self._outlives_call, added.writes))
        summary.add(added)
        for touched in (summary.reads, summary.writes):
            if len(touched) > _MOST_GLOBALS or Unknown.GLOBALS in touched:
                names = {origin for origin in touched if type(origin) is str}
                touched ^= names
                touched.update((Unknown.GLOBALS,) if names else ())
        return before != summary

    def _outlives_call(self, origin: Origin | Partition) -> bool:
        if type(origin) is str:
            return not self.is_constant(origin)
        return SLOT[type(origin)] is None

    def footprint(self, op: Operation) -> Footprint:
        if CALL[type(op)] is None:
            footprint = Footprint()
            _add_plain_op(footprint, op, effects_of(op), self.pointers.tracer)
            return footprint
        return self._call_footprint(CallSite.of(op, self.pointers.tracer))

    def _call_footprint(self, site: CallSite) -> Footprint:
        callee = self.graph.nodes.get(site.callee or "")
        facts = None if callee is None else FUNCTION[type(callee.op)]
        if callee is None or facts is None:
            return _unknown_call(site, site.effects)
        if (recorded := summary_of(callee.op)) is not None:
            return _summarized_call(site, recorded)
        if (summary := self.summaries.get(callee)) is None:
            if (declared := facts.declared_effects(callee.op)) is None:
                return _unknown_call(site, site.effects)
            footprint = _touching(site.reached, declared)
            footprint.writes.update((Unknown.WORLD,) if declared.observable else ())
            return footprint
        if not passes_exactly(site, callee):
            return _unknown_call(site, BARRIER)
        reads, writes = _in_caller(summary.reads, site), _in_caller(summary.writes, site)
        return Footprint(reads, writes, summary.observable, summary.allocates, summary.unwinds)


def _in_caller(touched: Touched, site: CallSite) -> Touched:
    translated: Touched = set()
    for origin in touched:
        if type(origin) is BlockArgument:
            translated |= site.passed[origin.index]
        else:
            translated.add(origin)
    return translated


def _summarized_call(site: CallSite, callee: Summary) -> Footprint:
    if (known := callee.effects_for(len(site.passed))) is None:
        return _unknown_call(site, site.effects)

    reads, writes = _named_in_caller(known.reads, site), _named_in_caller(known.writes, site)
    return Footprint(reads, writes, known.observable, known.allocates, known.unwinds)


def _named_in_caller(named: Iterable[Named], site: CallSite) -> Touched:
    translated: Touched = set()
    for each in named:
        if isinstance(each, int):
            translated |= site.passed[each]
        else:
            translated.add(each)
    return translated


def _touching(origins: Collection[Origin], effects: Effects) -> Footprint:
    reads: Touched = {*origins} if effects.reads else set()
    writes: Touched = {*origins} if effects.writes else set()
    return Footprint(reads, writes, effects.observable, effects.allocates)


def _unknown_call(site: CallSite, effects: Effects) -> Footprint:
    footprint = _touching(site.reached.union(_OUTSIDE), effects)
    footprint.unwinds = effects.observable
    return footprint


def _add_plain_op(whole: Footprint, op: Operation, effects: Effects, origins: Origins) -> None:
    """Add what any op but a call does."""
    access, operands = ACCESS[type(op)], [*operands_of(op)]
    if access is None or effects.observable:
        reached: set[Origin] = {*_OUTSIDE, Unknown.ANYTHING} if op.regions else {*_OUTSIDE}
        reached.update(*map(origins.of, filter(may_be_pointer, operands)))
        footprint = _touching(reached, effects)
        footprint.allocates &= SLOT[type(op)] is None
        whole.add(footprint)
        return
    touched = whole.reads if isinstance(access, Load) else whole.writes
    objects = origins.of(operands[access.address])
    partition = access.partition(op)
    touched.update(objects if partition is None else (Partition(partition),))
    if isinstance(access, Transfer) and access.source is not None:
        whole.reads |= origins.of(operands[access.source])


def _own_footprint(function: Operation) -> Footprint:
    """What a function does without its calls."""
    whole, origins = Footprint(observable=_may_loop_for_ever(function)), Origins()
    for op in contents_of(function).ops:
        cls = type(op)
        if EXIT[cls] is _THROW:
            whole.observable = whole.unwinds = True
        if EFFECTS[cls] is PURE or CALL[cls] is not None:
            continue
        if (effects := effects_of(op)).observable or not effects.repeatable:
            _add_plain_op(whole, op, effects, origins)
    return whole


def _may_loop_for_ever(function: Operation) -> bool:
    facts, cfg = FUNCTION[type(function)], cfg_of(function.regions[0])
    assert facts is not None
    if facts.must_progress(function):
        return any(not loop.exit_edges for loop in loops_of(cfg))
    return cfg.has_cycle
