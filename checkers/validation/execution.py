"""Runs one block of RV64 code on symbolic values, and lists what the outside can see of it.

Stores, volatile loads, calls, writes to physical registers and unknown instructions are *events*.
What comes back from outside is named by the place and by how many events came before, so two
versions of a block see the same inputs for as long as their events agree.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace

from xdsl.ir import Block, SSAValue

from ...analysis.rv.code import is_integer
from ...analysis.rv.semantics import ACCESS_WIDTHS, MEANINGS, OUTSIDE, Meaning
from ...analysis.terms import Term
from ...dialects import mach, rv
from ...dialects.mach import DEF, Effect, Flow, Instr, Reg, Value
from .nodes import Graph, Input, Node
from .world import Arrival

_NEGATION = ~Term(1, index=0)
_ON_ENTRY = "on entry"
_OVERLAPPING = re.compile(r"x\d+_")
"""A part or a pair of integer registers, which a write under another name changes."""
_RETURNED = re.compile(r"x1[01]|f1[01]_\w")
"""What a callee may set to anything. It must keep other registers, such as `sp` and `tp`."""


class Unmodelled(Exception):
    """Why nothing can be said."""


@dataclass(frozen=True, slots=True)
class Access:
    address: Node
    width: int
    value: Node
    is_store: bool = False


@dataclass(frozen=True, slots=True)
class Event:
    op: Instr
    shape: Hashable
    """All that must be the same in the other version, besides the operands."""
    operands: tuple[Node, ...]
    access: Access | None = None


@dataclass(frozen=True, slots=True)
class Load:
    op: Instr
    events_before: int
    access: Access


@dataclass(frozen=True, slots=True)
class Branch:
    op: Instr
    taken: Node
    """One bit: whether it goes to its first successor."""

    def along(self, graph: Graph, position: int) -> Node:
        """One bit: whether it takes this edge."""
        return graph.apply(_NEGATION, self.taken) if position else self.taken


@dataclass
class Trace:
    events: list[Event] = field(default_factory=list[Event])
    loads: list[Load] = field(default_factory=list[Load])
    promises: dict[Node, rv.Extension] = field(default_factory=dict[Node, rv.Extension])
    sources: dict[Instr, list[Node]] = field(default_factory=dict[Instr, list[Node]])
    arrivals: dict[Node, Arrival] = field(default_factory=dict[Node, Arrival])
    """The registers that a run may set freely. Calls are counted from the start of the block."""
    branch: Branch | None = None


Adjust = Callable[[Instr, list[Node]], list[Node]]
"""May put equal nodes in the place of an instruction's sources."""


def name_of(op: Instr) -> str:
    return op.name.partition(".")[2]


def access_width(op: Instr) -> int | None:
    is_access = op.opcode.effect in (Effect.READ, Effect.WRITE)
    return ACCESS_WIDTHS.get(name_of(op).lstrip("f")[1]) if is_access else None


def _skeleton(op: Instr) -> Hashable:
    """An instruction without its values, and without flags that only describe liveness."""
    entries = (
        replace(entry, flags=entry.flags & (DEF | mach.IMPLICIT))
        if isinstance(entry, Reg | Value)
        else entry
        for entry in op.form.data
    )
    return op.name, op.mir_name, *entries


class BlockRun:
    def __init__(
        self,
        graph: Graph,
        values: dict[SSAValue, Node],
        place: Hashable,
        is_entry: bool,
        choices: Mapping[Instr, int],
        adjust: Adjust | None = None,
    ) -> None:
        """`choices` gives values to those `IMPLICIT_DEF`s that the other version made constants."""
        self.choices = choices
        self.graph = graph
        self.values = values
        self.place = place
        self.adjust = adjust
        self.trace = Trace()
        self._registers: dict[str | int, Node] = {}
        self._since = 0
        self._calls = 0
        self._origin = _ON_ENTRY if is_entry else None

    def run(self, block: Block) -> Trace:
        for op in block.ops:
            if type(op) is mach.LabelOp:
                continue
            if not isinstance(op, Instr):
                raise Unmodelled(f"{op.name} is no machine instruction")
            if not (op.mir_name or "").startswith("DBG_"):
                self._step(op)
        return self.trace

    def _source(self, entry: mach.Entry, field: mach.Field) -> Node:
        graph = self.graph
        if isinstance(entry, Value):
            if field not in self.values:
                raise Unmodelled("a value is used where its definition does not dominate")
            node = self.values[field]  # pyright: ignore[reportArgumentType]
            if part := "undef" if entry.flags & mach.UNDEF else entry.sub:
                return graph.input(Input(part), node)
            return node
        if rv.is_zero(entry):
            return graph.constant(0)
        if isinstance(entry, int):
            return graph.constant(entry)
        if not isinstance(entry, Reg):
            return graph.input(Input(("constant", entry)))
        return self._read(entry)

    def _read(self, register: Reg) -> Node:
        name = str(register.name)
        if register.flags & mach.UNDEF or register.sub or _OVERLAPPING.match(name):
            key = (self.place, len(self.trace.events), register.flags & mach.UNDEF, register.sub)
            return self.graph.input(Input((*key, name)))
        if name in self._registers:
            return self._registers[name]
        is_free = self._origin == _ON_ENTRY or (self._origin and _RETURNED.fullmatch(name))
        node = self.graph.input(Input((self.place, self._since, name)))
        if is_free and not register.is_virtual:
            self.trace.arrivals[node] = Arrival(name, self._calls)
        return node

    def _step(self, op: Instr) -> None:
        form = op.form
        if any(register.is_virtual and register.flags & DEF for register in form.registers):
            raise Unmodelled("it is not in SSA form")
        sources = [
            self._source(entry, field)
            for entry, field in zip(form.data, op.fields, strict=True)
            if not (isinstance(entry, Reg | Value) and entry.flags & DEF)
        ]
        if self.adjust is not None:
            sources = self.adjust(op, sources)
        self.trace.sources[op] = sources
        meaning = MEANINGS.get(name_of(op))
        flow = op.opcode.flow
        if flow is Flow.JUMP:
            return
        if flow is Flow.BRANCH and meaning is not None:
            self.trace.branch = Branch(op, self.graph.apply(meaning.seen[0], *sources))
        elif type(op) is mach.IMPLICIT_DEF and op.results:
            key = ("undefined", self.place, op.result.name_hint or op)
            undefined = self.graph.input(Input(key))
            chosen = self.choices.get(op)
            self.values[op.result] = undefined if chosen is None else self.graph.constant(chosen)
        elif self._is_plain(op):
            if (width := access_width(op)) is not None:
                self._access(op, width, meaning, sources)
            else:
                self._define(op, self._compute(op, meaning, sources))
        else:
            self._unknown(op, meaning, sources)

    def _is_plain(self, op: Instr) -> bool:
        """Whether it defines at most one register, and its opcode says all that it does."""
        opcode, form = op.opcode, op.form
        defined = len(form.result_positions) + sum(bool(r.flags & DEF) for r in form.registers)
        if opcode.flow is not Flow.NEXT or opcode.effect is Effect.UNKNOWN or form.clobbers:
            return False
        is_pinned = mach.VOLATILE in op.flags and opcode.effect is Effect.NONE
        return defined == opcode.def_count and not is_pinned

    def _compute(self, op: Instr, meaning: Meaning | None, sources: list[Node]) -> Node:
        graph = self.graph
        if type(op) is mach.COPY:
            source = op.rs1
            if op.results and isinstance(source, SSAValue) and source.type != op.result.type:
                if not (is_integer(source) and is_integer(op.result)):
                    key = ("copy", source.type, op.result.type)
                    return graph.input(Input(key), sources[0])
            arrives = isinstance(source, Reg) and source.name not in self._registers
            if arrives and (promise := rv.extension_in(op.flags)):
                self.trace.promises[sources[0]] = promise
        if meaning is not None and meaning.result is not None and -1 not in meaning.result.inputs:
            return graph.apply(meaning.result, *sources)
        seen = self._seen(meaning, sources)
        outside = graph.input(Input((op.name, len(seen))), *seen)
        return self._result(meaning, sources, outside)

    def _seen(self, meaning: Meaning | None, sources: list[Node]) -> list[Node]:
        """The parts of the sources that an instruction hands to the outside."""
        terms = meaning.seen if meaning else ()
        covered = {index for term in terms for index in term.inputs}
        parts = [
            self.graph.apply(term, *sources) for term in terms if max(term.inputs) < len(sources)
        ]
        return parts + [source for n, source in enumerate(sources) if n not in covered]

    def _result(self, meaning: Meaning | None, sources: list[Node], outside: Node) -> Node:
        if meaning is None or meaning.result is None or meaning.result is OUTSIDE:
            return outside
        return self.graph.apply(meaning.result, *sources, outside)

    def _access(self, op: Instr, width: int, meaning: Meaning | None, sources: list[Node]) -> None:
        graph, trace = self.graph, self.trace
        is_store = op.opcode.effect is Effect.WRITE
        base, offset, *_ = sources[1:] if is_store else sources  # A store's value comes first.
        address = graph.apply(MEANINGS["ld"].seen[0], base, offset)
        if is_store:
            value = self._seen(meaning, sources)[0]
            access = Access(address, width, value, is_store)
            shape = ("store", width, mach.VOLATILE in op.flags)
            trace.events.append(Event(op, shape, (value, address), access))
            return
        word = graph.input(Input((self.place, len(trace.events))), address)
        access = Access(address, width, word)
        if mach.VOLATILE in op.flags:
            trace.events.append(Event(op, ("volatile load", width), (address,), access))
        else:
            trace.loads.append(Load(op, len(trace.events), access))
        if meaning is None:
            word = graph.input(Input((op.name, 1)), word)
        self._define(op, self._result(meaning, sources, word))

    def _define(self, op: Instr, node: Node) -> None:
        if op.results:
            self.values[op.result] = node
        elif op.opcode.def_count and isinstance(register := op.form.data[0], Reg):
            if not rv.is_zero(register):
                is_whole = str(register.name).removeprefix("x").isdecimal()
                self.trace.events.append(Event(op, ("write", register.name), (node,)))
                if is_whole:
                    self._registers[register.name] = node
                else:
                    self._forget_registers(None)

    def _unknown(self, op: Instr, meaning: Meaning | None, sources: list[Node]) -> None:
        event = Event(op, _skeleton(op), tuple(self._seen(meaning, sources)))
        self.trace.events.append(event)
        for result in op.results:
            key = (self.place, len(self.trace.events), "result", result.index)
            outside = self.graph.input(Input(key))
            self.values[result] = self._result(meaning, sources, outside)
        self._calls += type(op) is mach.CALL
        if (op.mir_name or "").startswith("ADJCALLSTACK"):
            self._registers["x2"] = self.graph.input(
                Input((self.place, len(self.trace.events), "x2"))
            )
        else:
            self._forget_registers("after the call" if type(op) is mach.CALL else None)

    def _forget_registers(self, origin: str | None) -> None:
        self._registers.clear()
        self._since, self._origin = len(self.trace.events), origin
